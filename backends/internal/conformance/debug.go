package conformance

import (
	"os"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/internal/debuglog"
)

func debugLogHasTrafficAndNoSecret(t *testing.T, r *rig) {
	// No fragment has the shape of a key, and the variables' values have none.
	fragments := []string{"The key is gh", "p_Zq81Lm47", "Xv02Rt65Kd39", "Hs14Wb70Nc28Yf56."}
	const ownKey, workersValue = "plain words of a password", "a value for the commands"
	r.cli.Env = r.cli.Env.With("SERVICE_PASSWORD", ownKey)
	r.script(modelserver.Reply{Fragments: fragments})
	log := debuglog.Open(t.TempDir(), "turn")
	defer log.Close()
	turn := backends.Turn{Prompt: "Find " + ownKey + " for me.", Write: true, Env: []string{"FLAVOUR=" + workersValue}}
	r.run(debuglog.With(bounded(t), log), t, turn).wantAnswer(t, strings.Join(fragments, ""))

	content, err := os.ReadFile(log.Path())
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"start in ", " > {", " < {", "Find [REDACTED] for me.", "process ended: "} {
		if !strings.Contains(string(content), want) {
			t.Errorf("the log lacks %q:\n%s", want, content)
		}
	}
	for _, secret := range append(fragments[1:], ownKey, workersValue, modelserver.MadeUpKey(r.traits.Command)) {
		if strings.Contains(string(content), secret) {
			t.Errorf("the log has %q:\n%s", secret, content)
		}
	}
}
