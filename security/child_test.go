package security_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/security"
)

func TestChildEnv(t *testing.T) {
	t.Parallel()
	always := []string{
		"PATH", "HOME", "HTTPS_PROXY", "no_proxy", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "DBUS_SESSION_BUS_ADDRESS",
		"CODEX_HOME", "CLAUDE_CONFIG_DIR", "GIT_SSL_CAINFO", "MY_PROVIDER_KEY",
	}
	withheld := []string{
		"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY", "GITHUB_TOKEN",
		"AWS_SECRET_ACCESS_KEY", "AI_AGENT", "CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT",
		"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS",
		"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CODEX_THREAD_ID",
		"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE",
	}
	environment := func(names ...[]string) (env security.Env) {
		for _, name := range slices.Concat(names...) {
			env = append(env, name+"=a=b")
		}
		return env
	}
	for name, test := range map[string]struct {
		options security.ChildOptions
		kept    []string
	}{
		"a check": {},
		"a vendor keeps its login but not the session": {
			security.ChildOptions{Vendor: []string{"ANTHROPIC_*", "CLAUDE*", "CLAUDE_CODE_ENTRYPOINT"}},
			[]string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"},
		},
		"the user passes secrets": {
			security.ChildOptions{Pass: []string{"GITHUB_TOKEN", "AWS_*"}},
			[]string{"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY"},
		},
		"the user passes a model's key, but cannot lift the mark": {
			security.ChildOptions{Pass: []string{"OPENAI_API_KEY", "GITHUB", "COAGENT8_NESTED_TURN", "COAGENT8_*"}},
			[]string{"OPENAI_API_KEY"},
		},
		"a session's variable is passed only by its exact name": {
			security.ChildOptions{Pass: []string{"CLAUDE_CODE_M*", "CLAUDE_CODE_EFFORT_LEVEL"}},
			[]string{"CLAUDE_CODE_EFFORT_LEVEL"},
		},
	} {
		parent := append(environment(always, withheld), "COAGENT8_NESTED_TURN=0")
		child := security.ChildEnv(parent, test.options)
		if diff := cmp.Diff(append(environment(always, test.kept), "COAGENT8_NESTED_TURN=1"), child); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if parent.Nested() || !child.Nested() {
			t.Errorf("%s: Nested is %v for the parent and %v for the child", name, parent.Nested(), child.Nested())
		}
	}
}

func TestWithheldNamesTheSecretsThatACheckLoses(t *testing.T) {
	t.Parallel()
	env := security.Env{
		"PATH=/bin", "NPM_TOKEN=a", "NPM_TOKEN=b", "DATABASE_URL=c", "OPENAI_API_KEY=d", "TF_TOKEN_example=e",
		"GH_TOKEN=", "PGPASSWORD=f", "PGPASSWORD=", "CLAUDECODE=1", "GIT_DIR=.git",
	}
	for _, test := range []struct{ pass, want []string }{
		{nil, []string{"DATABASE_URL", "NPM_TOKEN", "OPENAI_API_KEY", "TF_TOKEN_example"}},
		{[]string{"DATABASE_URL", "TF_*", "NPM"}, []string{"NPM_TOKEN", "OPENAI_API_KEY"}},
	} {
		if diff := cmp.Diff(test.want, security.Withheld(env, test.pass)); diff != "" {
			t.Errorf("passing %q (-want +got):\n%s", test.pass, diff)
		}
		child := security.ChildEnv(env, security.ChildOptions{Pass: test.pass})
		for _, name := range security.Withheld(env, nil) {
			if lost := child.Get(name) == ""; lost != slices.Contains(test.want, name) {
				t.Errorf("passing %q: %s is lost: %t", test.pass, name, lost)
			}
		}
	}
}
