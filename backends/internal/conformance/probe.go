package conformance

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func probeChecks() []check {
	return []check{
		{"traits", traitsAreComplete},
		{"probe", probeDescribesTheCLI},
		{"probe signed out", signedOutIsAnAnswer},
		{"probe cancelled", cancelledProbeReturnsTheCause},
	}
}

func traitsAreComplete(t *testing.T, r *rig) {
	traits := r.traits
	if slices.Contains([]string{traits.ID, traits.Title, traits.Command, traits.InstallHint, traits.LoginHint}, "") {
		t.Errorf("a name or hint is empty: %+v", traits)
	}
	if traits.Variables == nil || traits.ConfigFiles == nil {
		t.Fatal("Variables and ConfigFiles must be set")
	}
	for _, file := range traits.ConfigFiles(r.Env) {
		if !filepath.IsAbs(file) {
			t.Errorf("configuration file %q would be looked for in the working directory", file)
		}
	}
}

func probeDescribesTheCLI(t *testing.T, r *rig) {
	before := world.Digest(t, r.Repo)
	probe := r.probe(t)
	if !regexp.MustCompile(`^\d+\.\d+\.\d+`).MatchString(probe.Version) {
		t.Errorf("Version = %q, want a bare version number", probe.Version)
	}
	if !probe.SignedIn {
		t.Error("SignedIn = false")
	}
	if len(probe.Models) == 0 {
		t.Error("the catalog is empty")
	}
	seen := map[string]bool{}
	for _, model := range probe.Models {
		for _, name := range append([]string{model.ID}, model.Aliases...) {
			if name == "" || seen[name] {
				t.Errorf("model name %q is empty or listed twice", name)
			}
			seen[name] = true
		}
	}
	r.wantNoModelCall(t)
	if diff := cmp.Diff(before, world.Digest(t, r.Repo)); diff != "" {
		t.Errorf("the probe changed the workspace:\n%s", diff)
	}
}

func signedOutIsAnAnswer(t *testing.T, r *rig) {
	r.Configure(r.traits.Command, modelserver.StandIn{SignedOut: true})
	r.cli.Env = r.Env
	if probe := r.probe(t); probe.SignedIn || probe.Version == "" {
		t.Errorf("SignedIn = %v and Version = %q, want false and a version", probe.SignedIn, probe.Version)
	}
	r.wantNoModelCall(t)
}

func cancelledProbeReturnsTheCause(t *testing.T, r *rig) {
	ctx, stop := context.WithCancelCause(t.Context())
	stop(errStopped)
	if _, err := r.Backend.Probe(ctx, r.cli); !errors.Is(err, errStopped) {
		t.Errorf("Probe returned %v, want the context's cause", err)
	}
}
