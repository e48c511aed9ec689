package workspace

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"coagent8/internal/contract"
)

const shortestHash = 4

// commit is a resolved revision. The zero value is one that does not exist.
type commit struct {
	id, tree string
	// hasParent holds even at the edge of a shallow clone, where the parent is absent.
	hasParent bool
}

func (c commit) short() string {
	if c.id == "" {
		return "unborn"
	}
	return c.id[:7]
}

// commits resolves revisions in one process. They travel as input, so none can
// be taken for an option.
func (r *Repository) commits(ctx context.Context, revisions ...string) ([]commit, error) {
	names, found := make([]string, len(revisions)), make([]commit, len(revisions))
	for i, revision := range revisions {
		names[i] = revision + "^{commit}"
	}
	err := r.user.readObjects(ctx, names, func(i int, id, kind string, content io.Reader) error {
		if kind != "commit" {
			return nil
		}
		lines := bufio.NewReader(content)
		tree, _ := lines.ReadString('\n')
		next, _ := lines.Peek(len("parent "))
		found[i] = commit{id, strings.TrimSpace(strings.TrimPrefix(tree, "tree ")), string(next) == "parent "}
		return nil
	})
	return found, err
}

// readScope parses a scope. A bare name in hex is a commit if it resolves as a
// hash, and a base if it resolves as a branch or a tag. So is a bare "since".
func (r *Repository) readScope(ctx context.Context, given string) (scope, error) {
	parsed, err := parseScope(given)
	if strings.EqualFold(strings.TrimSpace(given), string(scopeSince)) {
		return r.sinceDefault(ctx, parsed)
	}
	name := refName(parsed.from)
	if err != nil || parsed.kind != scopeBase || strings.Contains(given, ":") || name == "" || !isHex(strings.ToLower(name)) {
		return parsed, err
	}
	// Unpeeled, since the hash may be that of a tag.
	err = r.user.readObjects(ctx, []string{name}, func(_ int, id, _ string, _ io.Reader) error {
		if len(name) >= shortestHash && strings.HasPrefix(id, strings.ToLower(name)) {
			parsed = scope{kind: scopeCommit, to: parsed.from}
		}
		return nil
	})
	return parsed, err
}

// span is the two ends of a change between commits.
type span struct {
	head, base, tip commit
	// upstream names the branch that stood in for the scope's base, if one did.
	upstream string
}

func (r *Repository) resolve(ctx context.Context, s scope) (span, error) {
	from := s.from
	if s.kind == scopeCommit {
		from = s.to + "^{commit}^"
	}
	found, err := r.commits(ctx, "HEAD", from, s.to)
	// Git dies of some revisions, such as @{upstream} where there is none.
	if failure, ok := errors.AsType[*gitFailure](err); ok && strings.Contains(s.String(), "@{") {
		return span{}, contract.BadArgument("The scope %q names an unknown revision (%s). %s", s, Quote(strings.TrimSpace(failure.stderr)), scopeHelp)
	}
	if err != nil {
		return span{}, err
	}
	ends := span{head: found[0], base: found[1], tip: found[2]}
	switch {
	case ends.tip.id == "":
		return span{}, r.unknownRevision(s.to, ends.head)
	case s.kind == scopeCommit && !ends.tip.hasParent:
		ends.base.tree = r.emptyTree()
	case s.kind == scopeCommit && ends.base.id == "":
		return span{}, contract.Errorf(contract.WorkspaceInvalid,
			"The parent of %s is not in this shallow clone, so its change is unknown. Run `git fetch --deepen=1`.", ends.tip.short())
	case ends.base.id == "":
		return span{}, r.unknownRevision(s.from, ends.head)
	case s.kind == scopeBase, s.kind == scopeSince:
		return r.fork(ctx, s, ends)
	case s.forked:
		ends.base, err = r.mergeBase(ctx, s, ends)
	}
	return ends, err
}

func (r *Repository) mergeBase(ctx context.Context, s scope, ends span) (commit, error) {
	id, err := r.user.line(ctx, "merge-base", ends.base.id, ends.tip.id)
	if failure, ok := errors.AsType[*gitFailure](err); ok && failure.exit.Code == 1 {
		if r.isShallow() {
			return commit{}, contract.Errorf(contract.WorkspaceInvalid,
				"%q and %q have no common ancestor in this shallow clone. Run `git fetch --unshallow`.", s.from, s.to)
		}
		return commit{}, contract.BadArgument("%q and %q have no common ancestor. To compare them directly, use A..B.", s.from, s.to)
	}
	if err != nil || id == ends.base.id {
		return ends.base, err
	}
	found, err := r.commits(ctx, id)
	return found[0], err
}

func (r *Repository) unknownRevision(revision string, head commit) error {
	advice := scopeHelp
	if head.id == "" && refName(revision) == "HEAD" {
		advice = "There is no commit yet: use uncommitted or staged."
	} else if r.isShallow() {
		advice = "This clone is shallow, so it may need fetching. " + advice
	}
	return contract.BadArgument("The revision %q is unknown: it names no single commit in this repository. %s", revision, advice)
}

func (l layout) isShallow() bool {
	_, err := os.Stat(l.shallow)
	return err == nil
}

func (l layout) emptyTree() string {
	object := []byte("tree 0\x00")
	if l.objectFormat == "sha256" {
		return fmt.Sprintf("%x", sha256.Sum256(object))
	}
	return fmt.Sprintf("%x", sha1.Sum(object))
}
