package workspace

import (
	"context"
	"slices"
	"strings"

	"coagent8/internal/contract"
)

// usualDefaults are tried in order if no remote says which its default branch is.
var usualDefaults = []string{
	"refs/remotes/origin/main", "refs/remotes/origin/master", "refs/remotes/origin/trunk",
	"refs/heads/main", "refs/heads/master", "refs/heads/trunk",
}

// sinceDefault reads a bare "since". asBase is what it means if a ref has that name.
func (r *Repository) sinceDefault(ctx context.Context, asBase scope) (scope, error) {
	found, err := r.commits(ctx, asBase.from, "HEAD")
	switch {
	case err != nil || found[0].id != "":
		return asBase, err
	case found[1].id == "":
		return scope{}, r.unknownRevision("HEAD", found[1])
	}
	listed, err := r.user.run(ctx, append([]string{"for-each-ref", "--format=%(refname) %(refname:short) %(symref:short)", "refs/remotes/*/HEAD"}, usualDefaults...)...)
	if err != nil {
		return scope{}, err
	}
	names := map[string]string{}
	var heads []string
	for line := range strings.Lines(listed) {
		switch fields := strings.Fields(line); len(fields) {
		case 2:
			names[fields[0]] = fields[1]
		case 3:
			names[fields[0]], heads = fields[2], append(heads, fields[0])
		}
	}
	for _, ref := range slices.Concat([]string{"refs/remotes/origin/HEAD"}, usualDefaults, heads) {
		if name := names[ref]; name != "" {
			return parseScope("since:" + name)
		}
	}
	return scope{}, contract.BadArgument("The scope since needs a default branch, and this repository has no origin/HEAD, main, master or trunk. " +
		"Name the branch, as in since:develop, and fetch it first if the clone lacks it.")
}

// fork moves the base to where the tip left it. A local branch that is only behind its
// upstream would pass off the commits between them as part of the change.
func (r *Repository) fork(ctx context.Context, s scope, ends span) (span, error) {
	var local, ahead commit
	var upstream string
	err := together(func() (err error) {
		local, err = r.mergeBase(ctx, s, ends)
		return err
	}, func() (err error) {
		upstream, ahead, err = r.upstreamAhead(ctx, s.from, ends.base)
		return err
	})
	if ends.base = local; err != nil || ahead.id == "" {
		return ends, err
	}
	later, err := r.mergeBase(ctx, s, span{base: ahead, tip: ends.tip})
	if later != local {
		ends.base, ends.upstream = later, upstream
	}
	return ends, err
}

// upstreamAhead finds the remote branch that a local one, now at tip, could be fast-forwarded to.
func (r *Repository) upstreamAhead(ctx context.Context, branch string, tip commit) (string, commit, error) {
	ref := "refs/heads/" + strings.TrimPrefix(strings.TrimPrefix(branch, "refs/"), "heads/")
	listed, err := r.user.run(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(upstream:trackshort) %(upstream)", ref)
	rest, behind := strings.CutPrefix(strings.TrimSpace(listed), ref+" "+tip.id+" < refs/remotes/")
	if err != nil || !behind {
		return "", commit{}, err
	}
	found, err := r.commits(ctx, "refs/remotes/"+rest)
	return rest, found[0], err
}
