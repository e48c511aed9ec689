package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"coagent8/skills"
	"coagent8/storage"
)

// Removal is a cleanup that has been worked out, and not yet carried out.
type Removal struct {
	// Preview lists the changes, with a digest of all that they rest on.
	Preview *Report

	installer Installer
	clients   []string
	skills    *skills.Plan
}

// PlanCleanup changes nothing. No clients means all of them.
func (i Installer) PlanCleanup(ctx context.Context, clients []string) (*Removal, error) {
	r, err := i.open(Request{Clients: clients, DryRun: true})
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, h := range r.hosts {
		ids = append(ids, h.id)
	}
	r.unregisterAll()
	plan := r.planSkills(ctx, skills.Remove, ids)
	basis := fmt.Appendf(nil, "%q %q %q", ids, r.report.Changes, r.report.Problems)
	if plan != nil {
		basis = append(basis, plan.Digest...)
	}
	r.report.Digest = digest(basis)[:16]
	return &Removal{Preview: r.report.conclude(""), installer: i, clients: ids, skills: plan}, ctx.Err()
}

// Apply judges each host's file afresh, since a person may have taken a while to say yes.
func (m *Removal) Apply(ctx context.Context) (*Report, error) {
	r, err := m.installer.open(Request{Clients: m.clients})
	if err != nil {
		return nil, err
	}
	held, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer held.Release() //nolint:errcheck // The lock ends with the process in any case.

	// Skills go first: they may lie in a folder that was made for an entry.
	if m.skills != nil {
		if err := r.skills.Apply(ctx, m.skills); err != nil {
			return nil, err
		}
		r.noteSkills(m.skills)
	} else if len(skilled(m.clients)) > 0 {
		r.report.problem("The skills could not be read, and are left alone. `coagent8 skills status` says why.")
	}
	r.unregisterAll()
	r.report.Applied = true
	return r.report.conclude(fmt.Sprintf("Restart your agents. Your settings, sessions and backups are still in %s.", r.paths.Data)), nil
}

func (r *run) unregisterAll() {
	var folders, cleared []string
	for _, h := range r.hosts {
		row, done := r.unregister(h)
		for _, file := range done {
			made, err := r.forget(file)
			if err != nil {
				r.fileProblem(h, r.recordPath(file), err)
			}
			folders = append(folders, made...)
		}
		if cleared = append(cleared, done...); row.State != notSetUp {
			r.report.Hosts = append(r.report.Hosts, row)
		}
	}
	r.nameOtherHomes(true)
	r.namePlugins()
	slices.SortFunc(folders, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, folder := range folders {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			_ = os.Remove(folder) // One that has other things in it stays.
		}
	}
	r.removeCopy(cleared)
}

// unregister also returns the files that now hold nothing of ours.
func (r *run) unregister(h host) (row Host, done []string) {
	var whose ownership
	var found entry
	remove := func(before content, rec *record) (content, error) {
		raw, err := h.format.get(before.data)
		if err != nil {
			return before, err
		}
		if found, whose = r.judge(h, raw, rec.Programs); whose != ours {
			return before, nil
		}
		data, err := h.format.remove(before.data, rec.Parents)
		return rec.undo(before, data), err
	}
	changed, err := r.revise(h.id, h.file, "remove the server", remove)
	if row, stopped := r.obstacle(h, whose, err); stopped {
		if row.State == editedEntry {
			_, done = r.withdrawRules(h, found, whose)
		}
		return row, done
	}
	withdrawn, done := r.withdrawRules(h, found, whose)
	changed, done = changed || withdrawn, append(done, h.file)
	row = Host{Client: h.id, File: h.file, State: notSetUp}
	if changed || r.request.DryRun && storage.Exists(r.recordPath(h.file)) {
		if row.State = removed; r.request.DryRun {
			row.State = toRemove
		}
	}
	if !changed && row.State == toRemove {
		r.report.Changes = append(r.report.Changes, Change{Client: h.id, Action: "forget the deleted entry", Path: r.recordPath(h.file)})
	}
	return row, done
}

// removeCopy deletes our copy of the binary once no entry outside the cleared files names it.
func (r *run) removeCopy(cleared []string) {
	isCleared := func(file string) bool { return slices.Contains(cleared, file) }
	path, programs := r.copyPath(), r.recordedPrograms(isCleared)
	for _, h := range hostsIn(r.Env) {
		if !isCleared(h.file) {
			programs = append(programs, r.inspect(h).entry.Command)
		}
	}
	if !storage.Exists(path) || slices.Contains(programs, path) {
		return
	}
	if !r.request.DryRun {
		if err := os.Remove(path); err != nil {
			r.report.problem("The copy of the binary could not be deleted: %s. Close your agents, and delete it.", sentence(err))
			return
		}
		_ = os.Remove(filepath.Dir(path)) // It stays if it has other things in it.
	}
	r.report.Changes = append(r.report.Changes, Change{Action: "delete the copy of the binary", Path: path})
}
