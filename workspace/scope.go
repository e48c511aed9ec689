package workspace

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"coagent8/internal/contract"
	"coagent8/internal/text"
)

const (
	maxScope  = 1024
	scopeHelp = "Use uncommitted, staged, commit:REV, A..B, A...B, base:REF or since:REF."
)

type scopeKind string

const (
	scopeUncommitted scopeKind = "uncommitted"
	scopeStaged      scopeKind = "staged"
	scopeCommit      scopeKind = "commit"
	scopeRange       scopeKind = "range"
	scopeBase        scopeKind = "base"
	scopeSince       scopeKind = "since"
)

// endsInWorkTree says that the change holds what is not committed or staged.
func (k scopeKind) endsInWorkTree() bool { return k == scopeUncommitted || k == scopeSince }

// scope says which change is meant. A commit has only to.
type scope struct {
	kind     scopeKind
	from, to string
	// forked starts the change at the merge base of from and to.
	forked bool
}

// String gives the canonical form, which parses to the same scope.
func (s scope) String() string {
	switch s.kind {
	case scopeCommit:
		return "commit:" + s.to
	case scopeBase, scopeSince:
		return string(s.kind) + ":" + s.from
	case scopeRange:
		return "range:" + s.from + s.dots() + s.to
	default:
		return string(s.kind)
	}
}

func (s scope) dots() string {
	if s.forked {
		return "..."
	}
	return ".."
}

func parseScope(given string) (scope, error) {
	given = strings.TrimSpace(given)
	parsed, revisions := splitScope(given)
	shown := text.Clip(given, 100)
	for _, revision := range revisions {
		if strings.HasPrefix(revision, "-") {
			return scope{}, contract.BadArgument("The scope %q names a revision that looks like an option. %s", shown, scopeHelp)
		}
		if !wellFormed(revision) {
			return scope{}, contract.BadArgument("The scope %q is malformed. %s", shown, scopeHelp)
		}
	}
	return parsed, nil
}

// splitScope also returns the revisions, which are yet to be checked.
func splitScope(given string) (scope, []string) {
	switch strings.ToLower(given) {
	case "", "uncommitted", "working", "all":
		return scope{kind: scopeUncommitted}, nil
	case "staged", "cached", "index":
		return scope{kind: scopeStaged}, nil
	}
	prefix, rest, prefixed := strings.Cut(given, ":")
	if !prefixed {
		prefix, rest = impliedPrefix(given), given
	}
	switch strings.ToLower(prefix) {
	case "commit":
		return scope{kind: scopeCommit, to: upperHead(rest)}, []string{rest}
	case "base", "branch":
		return scope{kind: scopeBase, from: upperHead(rest), to: "HEAD", forked: true}, []string{rest}
	case "since":
		return scope{kind: scopeSince, from: upperHead(rest), to: "HEAD", forked: true}, []string{rest}
	case "range":
		from, to, dotted := strings.Cut(rest, "..")
		to, forked := strings.CutPrefix(to, ".")
		if dotted && from+to != "" {
			from, to = upperHead(cmp.Or(from, "HEAD")), upperHead(cmp.Or(to, "HEAD"))
			return scope{kind: scopeRange, from: from, to: to, forked: forked}, []string{from, to}
		}
	}
	if strings.HasPrefix(given, "-") {
		return scope{}, []string{given}
	}
	return scope{}, []string{""}
}

// impliedPrefix takes a hash for a base too: only resolving tells it from a branch.
func impliedPrefix(given string) string {
	name := refName(given)
	switch {
	case strings.Contains(given, ".."):
		return "range"
	case strings.EqualFold(name, "HEAD"), name == "@":
		return "commit"
	default:
		return "base"
	}
}

// refName is a revision less its steps to an ancestor.
func refName(revision string) string {
	if end := strings.IndexAny(revision, "~^"); end >= 0 {
		return revision[:end]
	}
	return revision
}

func upperHead(revision string) string {
	if name := refName(revision); strings.EqualFold(name, "HEAD") {
		return "HEAD" + revision[len(name):]
	}
	return revision
}

// wellFormed refuses what Git would take for something other than one commit:
// a range, an exclusion, a path or a search.
func wellFormed(revision string) bool {
	return revision != "" && len(revision) <= maxScope && utf8.ValidString(revision) &&
		revision == strings.Trim(strings.TrimSpace(revision), ".") && revision[0] != '^' &&
		!strings.Contains(revision, "..") && !strings.Contains(revision, ":") && !strings.ContainsFunc(revision, unicode.IsControl)
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }
