package agy

import (
	"slices"
	"testing"
)

func TestStructuredOutcomes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		recording, answer string
		hasFlag           bool
	}{
		{"structured", `{"ok":true}`, true},
		{"structured-null", "It is fine.", true},
		{"structured-null", "It is fine.", false},
	} {
		turn := recentTurn()
		turn.Schema = []byte(`{"type":"object"}`)
		if c.hasFlag {
			turn.Probe.Features = append(turn.Probe.Features, flagSchema)
		}
		out := replay(t, c.recording, turn)
		must(t, out.err)
		if args := out.launches[0].Args; out.Answer != c.answer || slices.Contains(args, flagSchema) != c.hasFlag {
			t.Errorf("%+v: got %q from %q", c, out.Answer, args)
		}
	}
}
