package setup

import (
	"slices"
	"strings"

	"coagent8/storage"
)

const setRules = "set which tools need no prompt"

// ruling is a host's rules once the request is carried out: all, and those that we added.
type ruling struct{ all, ours []string }

// foreseeRules writes nothing. sealed are the rules that our entry lists.
func (r *run) foreseeRules(h host, sealed []string) ruling {
	if h.rules.file == "" {
		return ruling{}
	}
	trial := *r
	trial.request.DryRun, trial.report = true, newReport()
	var foreseen ruling
	_, err := trial.revise(h.id, h.rules.file, setRules, func(before content, rec *record) (content, error) {
		after, err := h.rules.grant(r.request, sealed)(before, rec)
		if err == nil {
			foreseen.ours = rec.Rules
			_, foreseen.all, err = readRules(after.data)
		}
		return after, err
	})
	if err != nil {
		return ruling{ours: sealed} // grantRules meets the same fault, and reports it.
	}
	return foreseen
}

func (r *run) grantRules(h host, sealed []string) (changed, failed bool) {
	if h.rules.file == "" || len(h.rules.usual)+len(sealed) == 0 && r.request.AllowAll == nil {
		return false, false
	}
	changed, err := r.revise(h.id, h.rules.file, setRules, h.rules.grant(r.request, sealed))
	if err != nil {
		r.fileProblem(h, h.rules.file, err)
	}
	return changed, err != nil
}

// explainPrompts says where a host will ask less, or more, than the user expects.
func (r *run) explainPrompts(h host, rules ruling) {
	lifting := among(rules.all, slices.Concat(h.rules.powerful, h.rules.alike))
	switch {
	case r.request.revokes() && len(lifting) > 0:
		r.report.problem("%s: %s still lifts a prompt with %s, which setup did not add. To be asked again, delete that from permissions.allow.",
			h.id, h.rules.file, strings.Join(lifting, ", "))
	case h.note != "" && !r.mending:
		r.report.Notes = append(r.report.Notes, h.note)
	case h.rules.file != "" && len(h.rules.usual)+len(lifting) == 0 && !r.mending:
		r.report.Notes = append(r.report.Notes, h.id+" asks before every call, and without a terminal it cannot call coagent8. No rule for a single tool is known.\n"+
			"`coagent8 setup --clients="+h.id+" --allow-all-tools` allows them all, review and delegate included.")
	}
}

// withdrawRules returns the rules' file if it now holds none that are known to be ours.
func (r *run) withdrawRules(h host, e entry, whose ownership) (changed bool, done []string) {
	if h.rules.file == "" {
		return false, nil
	}
	var sealed []string
	if whose == ours {
		sealed = e.rules()
	} else if !storage.Exists(r.recordPath(h.rules.file)) {
		r.nameRules(h, e.rules())
	}
	changed, err := r.revise(h.id, h.rules.file, "remove the tools' rules", h.rules.withdraw(sealed))
	if err != nil {
		r.fileProblem(h, h.rules.file, err)
		return false, nil
	}
	return changed, []string{h.rules.file}
}

// nameRules reports rules for which only an edited entry vouches.
func (r *run) nameRules(h host, listed []string) {
	file, err := readContent(h.rules.file)
	if err != nil {
		return
	}
	if _, present, err := readRules(file.data); err == nil && len(among(present, listed)) > 0 {
		r.report.problem("%s: %s keeps %s, since no record shows that setup added them. Delete them from permissions.allow if you no longer want them.",
			h.id, h.rules.file, strings.Join(among(present, listed), ", "))
	}
}
