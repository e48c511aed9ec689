package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
	"coagent8/storage/config"
)

const probeGrace = 2 * time.Second

// Probe opens a session and sends it no prompt. The protocol has no other way to
// learn the login or the models.
func (b backend) Probe(ctx context.Context, cli backends.CLI) (backends.Probe, error) {
	dir, remove, err := b.probeDir(cli)
	if err != nil {
		return backends.Probe{}, err
	}
	defer remove()
	// Any command may turn out to start opencode.
	cli.Env = cli.Env.With(passwordVariable, rand.Text())
	c, err := b.start(ctx, cli, wire.Options{Args: b.arguments, Dir: dir})
	if err != nil {
		return backends.Probe{}, err
	}
	defer c.abort(probeGrace)
	if err := c.initialize(ctx); err != nil {
		return backends.Probe{}, err
	}
	info := cmp.Or(c.agent.AgentInfo, &sdk.Implementation{})
	probe := backends.Probe{Version: cmp.Or(strings.TrimPrefix(wire.Clip(info.Version, 40), "v"), "unknown")}
	c.profile = profileNamed(info.Name)
	s, err := c.newSession(ctx, dir)
	if contract.HasCode(err, contract.AuthRequired) {
		c.profile.describe(&probe, *info)
		return probe, nil
	} else if err != nil {
		return backends.Probe{}, err
	}

	model := s.model()
	if variable := c.profile.modelVariable; len(model.values) == 0 && variable != "" && !(&launch{arguments: b.arguments}).given("--model") {
		model = choice{current: cli.Env.Get(variable), values: []string{cli.Env.Get(variable)}}
	}
	// session/set_model takes any id, and an option only its own values.
	probe.SignedIn, probe.DefaultModel, probe.OpenCatalog = true, c.profile.plainModel(model, model.current), model.option == ""
	for i, id := range model.values {
		if id != "" && !slices.Contains(model.values[:i], id) {
			// The efforts are the current model's. A turn checks them for its own.
			entry := contract.Model{ID: c.profile.plainModel(model, id), Efforts: s.effort().values}
			if entry.ID != id {
				entry.Aliases = []string{id}
			}
			probe.Models = append(probe.Models, entry)
		}
	}
	c.profile.describe(&probe, *info)
	if c.agent.AgentCapabilities.SessionCapabilities.Delete != nil {
		// If it fails, an empty session is left.
		_ = c.call(ctx, sdk.AgentMethodSessionDelete, sdk.DeleteSessionRequest{SessionId: s.ID}, nil)
	}
	c.conn.Finish(probeGrace)
	return probe, nil
}

// probeDir is empty, and the same each time if it can be: agents keep a record
// of every folder that they have seen.
func (b backend) probeDir(cli backends.CLI) (dir string, remove func(), err error) {
	if paths, err := config.Locate(cli.Env); err == nil && os.MkdirAll(paths.State("acp-probe"), 0o700) == nil {
		return paths.State("acp-probe"), func() {}, nil
	}
	if dir, err = os.MkdirTemp("", "coagent8-probe-"); err != nil {
		return "", nil, contract.Errorf(contract.ProcessError,
			"A temporary folder for %s could not be made: %v. Check the temporary directory.", b.title(), err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }, nil
}
