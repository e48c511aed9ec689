// Package fanout runs several pieces of work at once, and keeps each one's result.
package fanout

import (
	"sync"

	"coagent8/internal/contract"
)

// Result is what one piece gave. A panic is its error.
type Result[T any] struct {
	Value T
	Err   error
}

// Run does the work for each item, and returns when all have ended, with the results
// in the items' order. One that fails does not stop the others.
func Run[Item, T any](items []Item, work func(i int, item Item) (T, error)) []Result[T] {
	results := make([]Result[T], len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() {
			defer contract.Recover(&results[i].Err)
			results[i].Value, results[i].Err = work(i, item)
		})
	}
	group.Wait()
	return results
}

// Start does one piece of work beside the caller's. wait may be called more than once.
func Start[T any](work func() (T, error)) (wait func() (T, error)) {
	var result Result[T]
	var group sync.WaitGroup
	group.Go(func() {
		defer contract.Recover(&result.Err)
		result.Value, result.Err = work()
	})
	return func() (T, error) {
		group.Wait()
		return result.Value, result.Err
	}
}
