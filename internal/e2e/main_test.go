// Real CLIs and Wine are too heavy to run more at once.
//go:build !live && !stress && !windows

package e2e

import (
	"flag"
	"runtime"
	"strconv"
	"testing"
)

// testsPerCore keeps the cores busy while some tests wait out a real timeout. Many
// more would starve those whose work must fit into one.
const testsPerCore = 3

func TestMain(m *testing.M) {
	// Run parses the command line, so -parallel still has the last word.
	if err := flag.Set("test.parallel", strconv.Itoa(testsPerCore*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	m.Run()
}
