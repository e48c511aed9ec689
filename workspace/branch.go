package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
)

// CommitOnBranch commits the change from base to tree on a new branch off HEAD, in
// the user's name. What else base holds stays out of it. The work tree, the index
// and HEAD stay as they are, and no hook runs.
func (r *Repository) CommitOnBranch(ctx context.Context, base, tree, name, message string) (commit string, err error) {
	if err := r.checkTrees(base, tree); err != nil {
		return "", err
	}
	if strings.TrimSpace(message) == "" || strings.Contains(message, "\x00") {
		return "", contract.BadArgument("A commit needs a message of plain text.")
	}
	if err := r.checkNewBranch(ctx, name); err != nil {
		return "", err
	}
	found, err := r.commits(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	head := found[0]
	merged, updates, err := r.fitOnto(ctx, base, tree, cmp.Or(head.tree, r.emptyTree()))
	if err != nil {
		return "", err
	}
	author := r.user
	author.env = slices.Concat(author.env, r.identity)
	if commit, err = author.commit(ctx, merged, head.id, message); err != nil {
		return "", err
	}
	pointers, err := r.pointersAmong(ctx, filesToWrite(updates))
	for _, p := range pointers {
		err = cmp.Or(err, p.copyBetween(r.ownLFS(), r.usersLFS()))
	}
	if err != nil {
		return "", err
	}
	theirs := author
	theirs.env = theirs.env.Without("GIT_OBJECT_DIRECTORY")
	revisions := commit + "\n"
	if head.id != "" {
		revisions += "^" + head.id + "\n"
	}
	err = r.user.stream(ctx, strings.NewReader(revisions), func(pack *bufio.Reader) error {
		_, err := theirs.execute(ctx, proc.RunOptions{Stdin: pack}, []string{"unpack-objects", "-q"})
		return err
	}, "pack-objects", "--quiet", "--revs", "--window=0", "--stdout")
	if err != nil {
		return "", err
	}
	// The empty old value refuses a branch that has appeared meanwhile.
	if _, err := theirs.run(ctx, "update-ref", "-m", "coagent8: apply", branchPrefix+name, commit, ""); err != nil {
		return "", err
	}
	return commit, nil
}

func (r *Repository) checkNewBranch(ctx context.Context, name string) error {
	invalid := contract.BadArgument("%q is not a valid name for a branch. Choose one such as fix/retry.", name)
	if name == "HEAD" || name == "@" || strings.HasPrefix(name, "-") || strings.Contains(name, "\x00") {
		return invalid
	}
	// With --branch, Git would expand @{-1}.
	if _, err := r.user.run(ctx, "check-ref-format", branchPrefix+name); matchedNothing(err) {
		return invalid
	} else if err != nil {
		return err
	}
	branches, err := r.user.run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", branchPrefix)
	if err != nil {
		return err
	}
	// Before the first commit, the present branch is in no list.
	present, err := r.headName(ctx)
	if err != nil {
		return err
	}
	for other := range strings.SplitSeq(branches+present, "\n") {
		if strings.HasPrefix(other+"/", name+"/") || strings.HasPrefix(name, other+"/") {
			return contract.BadArgument("The branch %q exists already. Choose another name.", other)
		}
	}
	return nil
}

// fitOnto returns the tree head with the change made to it.
func (r *Repository) fitOnto(ctx context.Context, base, tree, head string) (string, []update, error) {
	result, err := r.merge(ctx, base, head, tree)
	switch {
	case err != nil:
		return "", nil, err
	case len(result.conflicts) > 0:
		return "", nil, contract.Errorf(contract.ApplyConflict, "No branch was made. The patch does not fit HEAD: %s. "+
			"If it builds on uncommitted work, commit that first, or apply the patch to the work tree.", listPaths(result.paths()))
	case result.tree == head:
		return "", nil, contract.Errorf(contract.ApplyConflict, "No branch was made. The patch changes nothing in HEAD, so there is nothing to commit.")
	}
	updates, err := r.listUpdates(ctx, head, result.tree)
	return result.tree, updates, err
}

func (g git) commit(ctx context.Context, tree, parent, message string) (string, error) {
	args := []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	id, err := g.execute(ctx, proc.RunOptions{Stdin: strings.NewReader(strings.TrimSpace(message) + "\n")}, args)
	if failure, ok := errors.AsType[*gitFailure](err); ok && strings.Contains(failure.stderr, "ident") {
		return "", contract.Errorf(contract.WorkspaceInvalid, "No branch was made. Git does not know who you are. "+
			"Run `git config --global user.name NAME` and `git config --global user.email ADDRESS`, then try again.")
	}
	return strings.TrimSpace(id), err
}
