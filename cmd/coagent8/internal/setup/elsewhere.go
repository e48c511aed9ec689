package setup

import (
	"path/filepath"
	"slices"

	"coagent8/security"
)

// nameOtherHomes reports the recorded entries that this shell's variables hide.
// With evenSound unset, it passes over a second home whose entry runs this
// binary, so that someone who keeps two can still be told that all is well.
func (r *run) nameOtherHomes(evenSound bool) {
	for _, rec := range r.records() {
		for _, h := range r.hosts {
			if !rec.entryOf(h.id) || rec.File == h.file || sameFile(rec.File, h.file) {
				continue
			}
			there := h
			there.file = rec.File
			found := r.inspect(there)
			if found.err == nil && (found.whose == absent || found.whose == foreign) {
				continue
			}
			if evenSound || found.entry.Command != r.program.path || r.inspect(h).whose == absent {
				r.report.problem("%s: setup also wrote an entry in %s, which this command did not reach. Run it again with --clients=%s, and with %s.",
					h.id, rec.File, h.id, r.wayTo(there))
			}
		}
	}
}

// wayTo says under which variables a host has its file there.
func (r *run) wayTo(h host) string {
	leadsThere := func(env security.Env) bool {
		return slices.ContainsFunc(hostsIn(env), func(other host) bool { return other.file == h.file })
	}
	if h.movedBy != "" {
		if leadsThere(r.Env.Without(h.movedBy)) {
			return h.movedBy + " unset"
		}
		for folder := filepath.Dir(h.file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if leadsThere(r.Env.With(h.movedBy, folder)) {
				return h.movedBy + " set to " + folder
			}
		}
	}
	return "the home folder that setup had"
}
