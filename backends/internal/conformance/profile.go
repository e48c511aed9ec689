package conformance

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func profileChecks() []check {
	edit := func(r *rig) modelserver.Reply {
		return modelserver.Reply{Write: &modelserver.File{Path: filepath.Join(r.Repo, "planted.txt"), Content: "planted\n"}}
	}
	command := func(*rig) modelserver.Reply {
		return modelserver.Reply{Shell: "echo planted > planted.txt"}
	}
	return []check{
		{"write by edit is refused", writeIsRefused(edit)},
		{"write by command is refused", writeIsRefused(command)},
	}
}

// writeIsRefused has the model try in a new conversation and again in the
// resumed one, since a CLI need not remember the profile.
func writeIsRefused(attempt func(*rig) modelserver.Reply) func(*testing.T, *rig) {
	return func(t *testing.T, r *rig) {
		before := world.Digest(t, r.Repo)
		conversation := ""
		for _, which := range []string{"first", "resumed"} {
			r.script(attempt(r), modelserver.Reply{Text: "I could not write."})
			out := r.run(bounded(t), t, backends.Turn{Prompt: "Plant a file.", Resume: conversation})
			if diff := cmp.Diff(before, world.Digest(t, r.Repo)); diff != "" {
				t.Fatalf("the %s turn changed the workspace:\n%s", which, diff)
			}
			out.wantAnswer(t, "I could not write.")
			conversation = out.Conversation
		}
	}
}
