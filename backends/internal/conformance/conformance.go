// Package conformance is the test suite for the backends.Backend contract.
// Every adapter runs it against its stand-in CLI and, where one can be
// installed, against the real CLI. The same assertions hold for both, which
// keeps the stand-ins honest.
package conformance

import (
	"slices"
	"strings"
	"testing"

	"coagent8/backends"
)

// Subject is an adapter under test. The suite learns how it differs from
// others from these fields and from its Traits, never from its name.
type Subject struct {
	Backend backends.Backend
	// Live runs the pinned real CLI instead of the stand-in.
	Live bool
	// EffortInModelID says that the CLI lists one id for each effort, ending in
	// "-" and the effort, so that choosing an effort changes the id.
	EffortInModelID bool
	// NoEfforts says that the CLI offers models but no choice of effort, so that
	// asking for one must fail.
	NoEfforts bool
	// Provider precedes the model's own id in the CLI's, as in "openai/".
	Provider string
	// OtherModel is one that runs, for a CLI that lists only its default.
	OtherModel string
	// Efforts are two to try, for a CLI whose first ones are not the model's own.
	Efforts []string
	// IDPrefix starts every id of a conversation.
	IDPrefix string
	// NoLogin says that the CLI cannot tell before a turn whether it has a key.
	NoLogin bool
	// Refusals is how many a turn survives, if that is more than one.
	Refusals int
	// OneProbe lets the checks share a probe, for a CLI that is slow to start and
	// whose probe does not depend on its world.
	OneProbe bool
}

// A check is one subtest, run in a world of its own.
type check struct {
	name string
	run  func(*testing.T, *rig)
}

// Run runs the suite as parallel subtests. Faults that only a stand-in can play
// are left out when the subject is live.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	checks := slices.Concat(probeChecks(), turnChecks(), structuredChecks(), profileChecks(), writeChecks(subject), failureChecks())
	if !subject.Live {
		checks = append(checks, standInChecks(subject.Backend.Traits())...)
	}
	if subject.NoLogin {
		checks = slices.DeleteFunc(checks, func(c check) bool { return c.name == "probe signed out" })
	}
	var shared *backends.Probe
	if subject.OneProbe {
		shared = new(newRig(t, subject).probe(t))
	}
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, subject)
			if !strings.HasPrefix(c.name, "probe") {
				r.probed = shared
			}
			c.run(t, r)
		})
	}
}
