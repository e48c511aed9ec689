package fanout

import (
	"errors"
	"sync"
	"testing"

	"coagent8/internal/contract"
)

func TestEachPieceRunsAtOnceAndKeepsItsResult(t *testing.T) {
	failure := errors.New("it failed")
	var arrived sync.WaitGroup
	arrived.Add(3)
	results := Run([]string{"fails", "panics", "works"}, func(i int, item string) (int, error) {
		arrived.Done()
		arrived.Wait()
		switch item {
		case "fails":
			return -1, failure
		case "panics":
			panic("on purpose")
		}
		return i, nil
	})
	if results[0] != (Result[int]{-1, failure}) || !contract.HasCode(results[1].Err, contract.ProcessError) || results[2] != (Result[int]{Value: 2}) {
		t.Errorf("got %v", results)
	}
}

func TestStartRunsBesideItsCaller(t *testing.T) {
	given := make(chan int)
	wait := Start(func() (int, error) { return <-given, nil })
	given <- 7
	for range 2 {
		if got, err := wait(); got != 7 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
	}
	if _, err := Start(func() (int, error) { panic("on purpose") })(); !contract.HasCode(err, contract.ProcessError) {
		t.Errorf("a panic gave %v", err)
	}
}
