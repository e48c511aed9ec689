package setup

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"

	"coagent8/internal/proc"
	"coagent8/security"
	"coagent8/skills"
	"coagent8/storage"
	"coagent8/storage/config"
)

// A host can have both the plugin and an entry, and then the entry serves: it has the
// binary's full path and the user's choices. Codex sees to that itself, since the two have
// one name. Claude Code starts both, so there the plugin's server stands aside.

// pluginServer is what Claude Code's rules call the plugin's server.
const pluginServer = "plugin_" + serverName + "_" + serverName

func (r *run) pluginIn(h host) string { return skills.Plugin(r.Env, h.id) }

// Superseded reports whether the plugin started this process in a host that starts an entry too.
func Superseded(env security.Env) bool {
	if env.Get(skills.PluginVariable) != "claude" || env.Get(sealVariable) != "" {
		return false
	}
	h := claudeHost(env)
	file, errFile := readContent(h.file)
	raw, errEntry := h.format.get(file.data)
	e, _ := judge(raw, nil, "")
	return errFile == nil && errEntry == nil && canStart(e.Command, env)
}

func canStart(command string, env security.Env) bool {
	return command != "" && (proc.IsProgram(command) || !filepath.IsAbs(command) && proc.LookPath(command, env.Get("PATH")) != "")
}

// provePlugin starts what the plugin would.
func (r *run) provePlugin(ctx context.Context, h host) error {
	e := h.base
	e.Command = proc.LookPath(serverName, r.Env.Get("PATH"))
	// npx lends PATH a folder, and a host may not start a .cmd file.
	if e.Command == "" || isManaged(e.Command) || runtime.GOOS == "windows" && !strings.EqualFold(filepath.Ext(e.Command), ".exe") {
		return errors.New("no lasting coagent8 program is on PATH")
	}
	return h.prove(ctx, e, r.Env)
}

// needsEntry reports whether this user has choices for which the plugin has no place.
func (r *run) needsEntry(h host) bool {
	for name, value := range r.pinned {
		if strings.HasPrefix(name, "COAGENT8_") && value != "" {
			return true
		}
	}
	return r.outgrowsPlugin(h)
}

// outgrowsPlugin leaves out the pinned variables, which do reach the plugin's server from this shell.
func (r *run) outgrowsPlugin(h host) bool {
	bare := *r
	bare.Env, bare.config = nil, new(config.Config)
	return h.unprompted != nil && r.request.grants() || h.filtersEnv && len(without(r.forwarded(), bare.forwarded())) > 0
}

// leaveToPlugin returns a host's row if the plugin serves it, so that it gets no entry.
func (r *run) leaveToPlugin(ctx context.Context, h host, mayAdd bool) (row Host, left bool) {
	id := r.pluginIn(h)
	if id == "" {
		return row, false
	}
	found := r.inspect(h)
	if found.err != nil {
		return row, false
	}
	if found.whose != absent {
		r.report.Notes = append(r.report.Notes, h.id+" has the plugin too. The tools come from the entry alone, and the skills from the plugin.")
		return row, false
	}
	err := r.provePlugin(ctx, h)
	if mayAdd && (err != nil || r.needsEntry(h)) {
		why := "it cannot carry your variables or approvals"
		if err != nil {
			why = sentence(err)
		}
		r.report.Notes = append(r.report.Notes, h.id+" has the plugin, but "+why+". So an entry takes the place of its server.")
		return row, false
	}
	row = Host{Client: h.id, File: h.file, State: byPlugin}
	advice := "coagent8 setup --clients=" + h.id
	if r.request.grants() {
		advice += " --allow-all-tools"
	}
	switch {
	case err != nil:
		row.State = broken
		r.report.problem("%s: the plugin's server does not start: %s. Run `%s`.", h.id, sentence(err), advice)
	case r.outgrowsPlugin(h):
		r.report.problem("%s: the plugin cannot carry your variables or approvals. Run `%s`.", h.id, advice)
	case h.rules.file != "":
		r.grantPluginRules(h, mayAdd)
	}
	return row, true
}

// grantPluginRules adds none unasked to a host that setup never touched.
func (r *run) grantPluginRules(h host, asked bool) {
	if !asked && r.request.AllowAll == nil && !storage.Exists(r.recordPath(h.rules.file)) {
		r.report.Notes = append(r.report.Notes, "`coagent8 setup --clients="+h.id+"` lets "+h.id+" consult through the plugin without asking you.")
		return
	}
	h.rules = claudeRules(h.rules.file, pluginServer, serverName)
	rules := r.foreseeRules(h, nil)
	if _, failed := r.grantRules(h, nil); !failed {
		r.explainPrompts(h, rules)
	}
}

// namePlugins says what cleanup leaves: a plugin is its host's to remove.
func (r *run) namePlugins() {
	for _, h := range r.hosts {
		id := r.pluginIn(h)
		if id == "" {
			continue
		}
		verb := map[string]string{"claude": "uninstall", "codex": "remove"}[h.id]
		r.report.Notes = append(r.report.Notes, h.id+" keeps the plugin, with its tools and skills. To remove it, run `"+
			h.id+" plugin "+verb+" "+security.Clean(id)+"`.")
	}
}
