package mcp

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
)

// declared lists the members of an interface in the declarations for editors, with those that it extends.
func declared(name string) (members []string) {
	found := regexp.MustCompile(`(?s)interface ` + name + `(?: extends (\w+))? \{(.*?)\n  \}`).FindStringSubmatch(execution.ScriptTypes())
	if found == nil {
		return nil
	}
	if found[1] != "" {
		members = declared(found[1])
	}
	for _, member := range regexp.MustCompile(`(?m)^ +(\w+)\??:`).FindAllStringSubmatch(found[2], -1) {
		members = append(members, member[1])
	}
	slices.Sort(members)
	return members
}

func TestScriptTypesNameEveryArgument(t *testing.T) {
	for _, tool := range scriptTools() {
		if tool.name == "issue" {
			continue // The box does not offer it.
		}
		got := declared(strings.ToUpper(tool.name[:1]) + tool.name[1:] + "Arguments")
		if diff := cmp.Diff(slices.Sorted(maps.Keys(tool.properties)), got); diff != "" {
			t.Errorf("coagent8.d.ts, %s:\n%s", tool.name, diff)
		}
	}
}

// When max-wait passes, the result `running` waits for the host, which may still say yes.
func TestScriptsQuestionOutlastsItsRunningResult(t *testing.T) {
	x := &exchange{server: new(server), questions: make(chan *question), returned: make(chan struct{}), cancel: func() { t.Error("the script was cancelled") }}
	go func() {
		asked := <-x.questions
		close(x.returned)
		parked, _ := x.server.parked.LoadAndDelete(asked.token)
		parked.(*question).answer <- &sdk.ElicitResult{Action: "accept"}
	}()
	if answer, err := x.parkPart(t.Context(), new(sdk.ElicitParams), time.Hour); answer == nil || err != nil {
		t.Errorf("the open question gave %v, %v", answer, err)
	}
	if _, err := x.parkPart(t.Context(), new(sdk.ElicitParams), time.Hour); !errors.Is(err, errUnanswered) {
		t.Errorf("a later question gave %v", err)
	}
}
