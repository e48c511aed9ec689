//go:build unix

package proc_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	// Linked as in the product, for their init work. A test inside package proc would make proc wait for them.
	_ "github.com/modelcontextprotocol/go-sdk/mcp"
	_ "github.com/santhosh-tekuri/jsonschema/v6"
)

// These two cost milliseconds, which every start would pay if an import here made our init wait for theirs.
func TestSupervisorTakesOverBeforeCostlyInits(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	lifeline, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer lifeline.Close()
	initTrace := func(args ...string) string {
		cmd := exec.Cmd{Path: self, Args: args, Env: []string{"GODEBUG=inittrace=1"}, ExtraFiles: []*os.File{lifeline}}
		trace, _ := cmd.CombinedOutput() // a supervisor with no command exits 2
		return string(trace)
	}
	ordinary, supervisor := initTrace(self, "-test.list=^$"), initTrace("coagent8-supervisor")
	if !strings.Contains(supervisor, "init os ") {
		t.Fatalf("no trace from the supervisor: %q", supervisor)
	}
	for _, costly := range []string{"santhosh-tekuri/jsonschema/v6 ", "go-sdk/mcp "} {
		if !strings.Contains(ordinary, costly) || strings.Contains(supervisor, costly) {
			t.Errorf("%sshould be initialized in an ordinary run only. The supervisor's trace:\n%s", costly, supervisor)
		}
	}
}
