package project

import (
	"regexp"
	"sync"
)

// pattern is compiled at its first use, since every start of coagent8 would pay for it otherwise.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
