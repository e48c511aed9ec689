// Package conformance is the test suite for the backends.Backend contract.
// Every adapter runs it against its stand-in CLI and, where one can be
// installed, against the real CLI. The same assertions hold for both, which
// keeps the stand-ins honest.
package conformance

import (
	"slices"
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
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.run(t, newRig(t, subject))
		})
	}
}
