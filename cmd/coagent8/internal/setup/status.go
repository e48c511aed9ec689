package setup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"coagent8/internal/proc"
	"coagent8/skills"
)

// inspection is a host's row, with the entry if that is ours.
type inspection struct {
	Host
	entry entry
	whose ownership
	err   error
}

// inspect only reads. Its State is set for a host that has no entry.
func (r *run) inspect(h host) inspection {
	found := inspection{Host: Host{Client: h.id, File: h.file}}
	file, errFile := readContent(h.file)
	rec, errRecord := r.loadRecord(h.file)
	raw, errEntry := h.format.get(file.data)
	if found.err = errors.Join(errFile, errRecord, errEntry); found.err != nil {
		return found
	}
	if found.entry, found.whose = r.judge(h, raw, rec.Programs); found.whose == absent {
		if found.State = notSetUp; rec.known {
			found.State = missing
		}
	}
	return found
}

// Status starts each entry of ours, and says what repair would mend. It changes nothing.
func (i Installer) Status(ctx context.Context, clients []string) (*Report, error) {
	r, err := i.open(Request{Clients: clients, DryRun: true})
	if err != nil {
		return nil, err
	}
	if err := r.survey(true); err != nil {
		return nil, err
	}
	var served []string
	for _, h := range r.hosts {
		row := r.check(ctx, h)
		if r.report.Hosts = append(r.report.Hosts, row); !slices.Contains([]string{notSetUp, foreignEntry, unusable}, row.State) {
			served = append(served, h.id)
		}
	}
	r.planSkills(ctx, skills.Sync, served)
	r.countSkills(ctx, served)
	return r.report.conclude(r.afterStatus(len(served))), ctx.Err()
}

func (r *run) check(ctx context.Context, h host) Host {
	if row, left := r.leaveToPlugin(ctx, h, false); left {
		return row
	}
	found := r.inspect(h)
	if row, stopped := r.obstacle(h, found.whose, found.err); stopped {
		r.nameLostCommand(h, found.entry, found.whose)
		return row
	}
	if names := r.filledIn(h.references, found.entry.Env); len(names) > 0 {
		r.report.problem("%s: %s holds the values of %s, where setup wrote their names. Run `coagent8 repair`.", h.id, h.file, strings.Join(names, ", "))
	}
	row := found.Host
	if found.whose == absent {
		if row.State == missing {
			r.report.problem("%s: the entry has gone from %s. Run `coagent8 repair`, or `coagent8 cleanup --clients=%s` if you meant that.", h.id, h.file, h.id)
		}
		return row
	}
	if err := h.prove(ctx, found.entry, r.Env); err != nil {
		row.State = broken
		r.report.problem("%s: the server does not start: %s. Run `coagent8 repair`.", h.id, sentence(err))
		return row
	}
	// An entry that serves is not at fault for naming another copy of the binary or of the data.
	asFound := *r
	asFound.program.path, asFound.Env = found.entry.Command, r.Env.Without("COAGENT8_*", "coagent8_*")
	asFound.pinned = nil
	rules := r.foreseeRules(h, found.entry.rules())
	if row.State = working; !asFound.wanted(h, found.entry, rules.ours).equal(found.entry) {
		row.State = outdated
		r.report.Changes = append(r.report.Changes, Change{Client: h.id, Action: "register the server", Path: h.file})
	}
	if changed, _ := r.grantRules(h, found.entry.rules()); changed {
		row.State = outdated
	}
	return row
}

// nameLostCommand reports an edited entry that cannot start, since repair will not mend it.
func (r *run) nameLostCommand(h host, e entry, whose ownership) {
	if whose != edited || e.Command == "" || canStart(e.Command, r.Env) {
		return
	}
	advice := "Put " + r.program.path + " in its place."
	if !proc.IsProgram(r.program.path) {
		advice = "Run `coagent8 repair` to copy this binary to " + r.program.path + ", and put that in its place."
	}
	r.report.problem("%s: that entry's command, %s, is missing, so the server cannot start. %s", h.id, e.Command, advice)
}
