// Package setup registers coagent8 with the agents that call it, and takes it
// out again. It edits their files itself, and only the bytes that are ours.
package setup

import (
	"context"
	"errors"
	"slices"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/skills"
	"coagent8/storage"
	"coagent8/storage/config"
)

// Installer looks after one user's hosts.
type Installer struct {
	Env security.Env
	// Executable is the absolute path of the running binary.
	Executable string
	Backends   []backends.Traits
}

// Request says what to work on.
type Request struct {
	// Clients are hosts by name. None means those that the command concerns.
	Clients []string
	// DryRun reports the changes and makes none.
	DryRun bool
	// AllowAll lifts or restores the hosts' prompts for review, delegate and script. Nil leaves them as they are.
	AllowAll *bool
}

func (r Request) grants() bool  { return r.AllowAll != nil && *r.AllowAll }
func (r Request) revokes() bool { return r.AllowAll != nil && !*r.AllowAll }

// run is one command's work.
type run struct {
	Installer
	request Request
	// mending is set for repair and status, which add to no host unasked.
	mending bool
	paths   config.Paths
	config  *config.Config
	hosts   []host
	program program
	// pinned are the variables that this shell has for every entry.
	pinned map[string]string
	skills *skills.Manager
	report *Report
}

func (i Installer) open(request Request) (*run, error) {
	r := &run{Installer: i, request: request, report: newReport()}
	err := skills.CheckHomes(i.Env)
	if err != nil {
		return nil, err
	}
	if r.hosts, err = selectHosts(i.Env, request.Clients); err != nil {
		return nil, err
	}
	if i.Env.Home() == "" {
		return nil, contract.Errorf(contract.ConfigInvalid, "The home folder is not known, so no host can be found. Set HOME (USERPROFILE on Windows).")
	}
	if r.paths, err = config.Locate(i.Env); err != nil {
		return nil, err
	}
	r.program, r.pinned = r.locateProgram(), r.pins()
	r.skills = skills.Open(skills.Options{Env: i.Env, Paths: r.paths, BuiltIn: r.builtIn()})
	return r, nil
}

func (i Installer) builtIn() []string {
	var ids []string
	for _, traits := range i.Backends {
		ids = append(ids, traits.ID)
	}
	return ids
}

// lock keeps two of our commands from undoing each other's work.
func (r *run) lock(ctx context.Context) (*storage.Held, error) {
	held, err := storage.Lock(ctx, r.paths.State("setup.lock"))
	if err != nil && ctx.Err() == nil {
		err = contract.Errorf(contract.ConfigInvalid, "The data folder cannot be written (%v), so nothing was changed. Mend it, or set COAGENT8_DIR to another.", err)
	}
	return held, err
}

// Setup registers the server with the hosts that are named or found, and installs the skills.
func (i Installer) Setup(ctx context.Context, request Request) (*Report, error) {
	return i.install(ctx, request, false)
}

// Repair is Setup for the hosts that are named, or were set up before.
func (i Installer) Repair(ctx context.Context, request Request) (*Report, error) {
	return i.install(ctx, request, true)
}

func (i Installer) install(ctx context.Context, request Request, mending bool) (*Report, error) {
	r, err := i.open(request)
	if err != nil {
		return nil, err
	}
	if err := r.survey(mending); err != nil {
		return nil, err
	}
	r.hosts = slices.DeleteFunc(r.hosts, func(h host) bool {
		return mending && len(request.Clients) == 0 && r.inspect(h).State == notSetUp && r.pluginIn(h) == ""
	})
	if len(r.hosts) == 0 {
		return r.report.conclude(r.nothingToDo()), nil
	}
	if !request.DryRun {
		held, err := r.lock(ctx)
		if err != nil {
			return nil, err
		}
		defer held.Release() //nolint:errcheck // The lock ends with the process in any case.
	}
	if err := r.placeProgram(); err != nil {
		advice := "Install it somewhere lasting, and run setup from there."
		if storage.Exists(r.program.path) {
			// Windows does not replace a program that is running.
			advice = "Close your agents, which may be running the old copy, and try again."
		}
		return nil, contract.Errorf(contract.ConfigInvalid, "This binary is in a temporary place, and could not be copied (%v). %s", err, advice)
	}
	var served []string
	for _, h := range r.hosts {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		row := r.register(ctx, h)
		if r.report.Hosts = append(r.report.Hosts, row); !slices.Contains([]string{foreignEntry, unusable, broken}, row.State) {
			served = append(served, h.id)
		}
	}
	if plan := r.planSkills(ctx, skills.Sync, served); plan != nil && !request.DryRun {
		r.applySkills(ctx, plan)
	}
	r.countSkills(ctx, served)
	r.nameCopy()
	return r.report.conclude(r.afterInstall()), nil
}

// survey reads the configuration, and drops the hosts that are neither named nor here.
func (r *run) survey(mending bool) (err error) {
	r.mending = mending
	if r.config, err = config.Load(r.paths.File, r.builtIn()); err != nil {
		return err
	}
	if mending {
		r.nameOtherHomes(false)
	}
	r.hosts = slices.DeleteFunc(r.hosts, func(h host) bool {
		return len(r.request.Clients) == 0 && !r.found(h) && !storage.Exists(r.recordPath(h.file))
	})
	return nil
}

// startError is an entry that does not serve.
type startError struct{ error }

// register gives one host its entry, proved before it is written, and its rules.
func (r *run) register(ctx context.Context, h host) Host {
	mayAdd := !r.mending || len(r.request.Clients) > 0 || storage.Exists(r.recordPath(h.file))
	if row, left := r.leaveToPlugin(ctx, h, mayAdd); left {
		return row
	}
	var whose ownership
	var old entry
	var rules ruling
	changed, err := r.revise(h.id, h.file, "register the server", func(before content, rec *record) (content, error) {
		raw, err := h.format.get(before.data)
		if err != nil {
			return before, err
		}
		if old, whose = r.judge(h, raw, rec.Programs); whose == edited || whose == foreign {
			return before, nil
		}
		rules = r.foreseeRules(h, old.rules())
		want := r.wanted(h, old, rules.ours)
		if err := h.checkLiteral(want); err != nil {
			return before, err
		}
		if !r.request.DryRun {
			if err := h.prove(ctx, want, r.Env); err != nil {
				return before, startError{err}
			}
		}
		if want.equal(old) {
			rec.known, rec.Programs = true, []string{want.Command}
			return before, nil
		}
		data, parents, err := h.format.set(before.data, want)
		if rec.Programs = []string{want.Command}; whose == absent {
			rec.begin(before, parents)
		} else {
			rec.Programs = append(rec.Programs, old.Command)
		}
		return content{data, true}, err
	})
	if row, stopped := r.obstacle(h, whose, err); stopped {
		r.nameLostCommand(h, old, whose)
		return row
	}
	granted, failed := r.grantRules(h, old.rules())
	if changed = changed || granted; !failed {
		r.explainPrompts(h, rules)
	} else if !slices.Equal(rules.ours, old.rules()) {
		r.listRules(h, old.rules())
	}
	row := Host{Client: h.id, File: h.file, State: working}
	switch {
	case r.request.DryRun && changed:
		row.State = toChange
	case r.request.DryRun:
		row.State = unchanged
	case whose == absent:
		row.State = added
	case changed:
		row.State = updated
	}
	return row
}

// listRules corrects an entry that lists rules which could not be written after all.
func (r *run) listRules(h host, rules []string) {
	_, err := r.revise(h.id, h.file, "correct the list of rules", func(before content, rec *record) (content, error) {
		raw, err := h.format.get(before.data)
		now, whose := r.judge(h, raw, rec.Programs)
		if err != nil || whose != ours {
			return before, err
		}
		data, _, err := h.format.set(before.data, r.wanted(h, now, rules))
		return content{data, true}, err
	})
	if err != nil {
		r.fileProblem(h, h.file, err)
	}
}

// obstacle reports why a host's entry was left alone, if it was.
func (r *run) obstacle(h host, whose ownership, err error) (row Host, stopped bool) {
	row = Host{Client: h.id, File: h.file}
	switch {
	case errors.As(err, new(startError)):
		row.State = broken
		r.report.problem("%s: the server does not start: %v. Reinstall coagent8, and run `coagent8 repair --clients=%s`.", h.id, err, h.id)
	case err != nil:
		row.State = unusable
		r.fileProblem(h, h.file, err)
	case whose == edited:
		row.State = editedEntry
		r.report.problem("%s: the coagent8 entry in %s was edited after setup, and is left alone. To be rid of it, or to get a fresh one from setup, delete it there.", h.id, h.file)
	case whose == foreign:
		row.State = foreignEntry
		r.report.problem("%s: %s has a coagent8 entry that setup did not write, and it is left alone. To get one from setup, delete or rename it there.", h.id, h.file)
	}
	return row, row.State != ""
}

func (r *run) fileProblem(h host, file string, err error) {
	r.report.problem("%s: %s is left alone: %s. Mend that, and run the command again.", h.id, file, sentence(err))
}
