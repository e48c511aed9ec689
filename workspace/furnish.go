package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage"
	"coagent8/workspace/internal/ignored"
	"coagent8/workspace/internal/mirror"
	"coagent8/workspace/internal/relocate"
	"coagent8/workspace/internal/stamp"
)

// ownFolder lies in a checkout's home. No sibling can have its name, as it has a dot.
const ownFolder = ".coagent8"

// Purpose says who will use a checkout.
type Purpose string

// The purposes. Only checks get ignored files that may be private.
const (
	ForWorker Purpose = "work"
	ForReader Purpose = "read"
	ForChecks Purpose = "check"
)

// Furnishing describes a private checkout that stands in for the user's folder.
type Furnishing struct {
	For Purpose
	// Home is a folder that belongs to the checkout alone, and may hold an earlier one.
	// Path is the checkout's place in it: see CheckoutPath.
	Home, Path string
	// The checkout has Tree. Base decides which siblings and ignored files it gets.
	Base, Tree string
	// Snapshot, if set, is where Tree comes from, and gives it its history.
	Snapshot *Snapshot
	// Changed are the files that a build must take for new, even if the user has the same.
	Changed []string
	// Carry copies the user's ignored files. With Prepare, which is to install them,
	// only an active Python environment comes along.
	Carry   bool
	Prepare string
	// OnPresent says that Tree is built on the user's present files, as their build outputs are.
	OnPresent bool
	// Commands will run in Folder, and Env is the user's environment.
	Commands []string
	Folder   string
	Env      security.Env
	// Data is our data folder, which is never copied.
	Data string
	// KeepCaches spares what an earlier user of Home has built.
	KeepCaches bool
}

// CheckoutPath gives a checkout the last two names of the user's path, so that
// `../sibling` and `../../other/sibling` have a place beside it.
func CheckoutPath(root string) string {
	parent := filepath.Base(filepath.Dir(root))
	if !filepath.IsLocal(parent) || strings.HasPrefix(parent, ".") {
		parent = "_"
	}
	return parent + "/" + filepath.Base(root)
}

// Furnished is a checkout, and how it relates to the user's folder.
type Furnished struct {
	*Checkout
	// Unlike are the user's files, by absolute path, that differ from the checkout's.
	Unlike []string
	// Lacks names what the user's shell has and the checkout has not, ready to show.
	Lacks []string
	// Warnings name what should have been copied and could not be.
	Warnings []string

	order Furnishing
	move  relocate.Move
}

func (r *Repository) furnishedAt(order Furnishing) (*Furnished, error) {
	// Whatever else is in the home is deleted.
	if _, err := r.checkoutAt(order.Home); err != nil || !filepath.IsLocal(order.Path) {
		return nil, cmp.Or(err, error(contract.BadArgument("A private checkout cannot be at %s.", Quote(order.Path))))
	}
	if err := os.MkdirAll(filepath.Dir(order.Home), 0o700); err != nil {
		return nil, cannotFurnish(order.Home, err)
	}
	// A link in the home's own place is not followed, or what it leads to would be emptied.
	order.Home = filepath.Join(relocate.Resolve(filepath.Dir(order.Home)), filepath.Base(order.Home))
	dir := filepath.Join(order.Home, order.Path)
	return &Furnished{Checkout: &Checkout{Dir: dir, repository: r}, order: order, move: relocate.Move{From: r.root, To: dir}}, nil
}

func (f *Furnished) own(names ...string) string {
	return filepath.Join(f.order.Home, ownFolder, filepath.Join(names...))
}

// Caches is a folder for what tools build, which lasts as long as the checkout.
func (f *Furnished) Caches() string { return f.own("caches") }

func (f *Furnished) sharedBuilds() string { return filepath.Join(f.Caches(), "cargo-target") }

// Furnish makes the checkout. Of an earlier one in the same home it keeps each file
// that is right and that nobody has touched since, and nothing else but caches.
func (r *Repository) Furnish(ctx context.Context, order Furnishing) (*Furnished, error) {
	if err := r.checkTrees(order.Base, order.Tree); err != nil {
		return nil, err
	}
	for warm := true; ; warm = false {
		f, err := r.furnishedAt(order)
		if err != nil {
			return nil, err
		}
		warm = warm && isRealFolder(f.Dir)
		if err = f.furnish(ctx); err == nil || ctx.Err() != nil {
			return f, cmp.Or(context.Cause(ctx), err)
		}
		// What the last user left may be the cause, and on a full disk it is in the way.
		if _ = storage.RemoveTree(f.order.Home); !warm {
			return nil, cannotFurnish(f.order.Home, err)
		}
	}
}

func cannotFurnish(home string, err error) error {
	_, ours := errors.AsType[*fs.PathError](err)
	switch message := strings.ToLower(err.Error()); {
	case errors.Is(err, syscall.ENOSPC), strings.Contains(message, "no space left"), strings.Contains(message, "quota exceeded"),
		strings.Contains(message, "not enough space"):
		return contract.Errorf(contract.WorkspaceInvalid, "The disk is too full for a private checkout in %s. Your files are untouched. "+
			`Free some space, or set "checkouts.carry" to false so that ignored files are not copied.`, Quote(home))
	case ours:
		return contract.Errorf(contract.WorkspaceInvalid, "A private checkout could not be made (%v). Your files are untouched. "+
			"Check the free space and permissions of the data folder.", err)
	default:
		return err
	}
}

func (f *Furnished) furnish(ctx context.Context) error {
	r, order := f.repository, f.order
	w := &writer{Furnished: f, ledger: stamp.Load(f.own("ledger"))}
	var user present
	var base listing
	err := together(func() error { return w.begin(ctx) }, func() (err error) {
		w.files, base, err = r.listBoth(ctx, order.Tree, order.Base)
		return err
	}, func() (err error) {
		user, err = r.surveyPresent(ctx, order.Tree)
		return err
	})
	if err != nil {
		return err
	}
	var plan ignored.Plan
	var unlinked []ignored.Left
	err = together(func() (err error) {
		plan, err = f.planCopies(ctx, user, w.files, base)
		return err
	}, func() (err error) {
		unlinked, err = f.linkSiblings(ctx, w.files, base)
		return err
	})
	if err != nil {
		return err
	}
	for _, left := range slices.Concat(unlinked, plan.Left) {
		f.Lacks = append(f.Lacks, Quote(left.Name)+" ("+left.Reason+")")
	}
	smudged, err := w.write(ctx, plan.Entries, user.suspects)
	if err != nil {
		return err
	}
	err = together(func() error {
		return f.copyIn(ctx, plan.Entries, mirror.Options{Ledger: w.ledger, Renew: w.timed})
	}, func() error {
		// The new times would otherwise have every later Git read every file.
		_, err := f.control(f.Dir).run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
		return err
	})
	if err != nil {
		return err
	}
	if err := w.ledger.Save(); err != nil {
		return err
	}
	return f.seal(ctx, smudged)
}

func (r *Repository) listBoth(ctx context.Context, tree, base string) (files, former listing, err error) {
	if files, err = r.bare.listTree(ctx, tree); err != nil || base == tree {
		return files, files, err
	}
	former, err = r.bare.listTree(ctx, base)
	return files, former, err
}

// Reopen is OpenCheckout for a checkout that Furnish has made. It leaves what is
// there, and adds what the user has installed since.
func (r *Repository) Reopen(ctx context.Context, order Furnishing) (*Furnished, error) {
	f, err := r.furnishedAt(order)
	if err != nil {
		return nil, err
	}
	if f.Checkout, err = r.OpenCheckout(ctx, f.Dir); err != nil {
		return nil, err
	}
	files, base, err := r.listBoth(ctx, order.Tree, order.Base)
	if err != nil {
		return nil, err
	}
	user, err := r.surveyPresent(ctx, order.Tree)
	if err != nil {
		return nil, err
	}
	plan, err := f.planCopies(ctx, user, files, base)
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(plan.Entries, func(entry mirror.Entry) bool { return stateOf(f.Dir, entry.Name) != fileState{} })
	return f, f.addCopies(ctx, missing)
}

// holdsHome says that the user's folder is so wide that their own tools and
// settings are in it. Those must stay where they are.
func (f *Furnished) holdsHome() bool { return within(f.move.From, f.order.Env.Home()) }

// Env is the user's environment, with whatever led to their folder leading to the checkout.
func (f *Furnished) Env() security.Env {
	env := f.order.Env
	if !f.holdsHome() {
		env = f.move.Env(env, func(name string) bool {
			return stateOf(f.Dir, name) == fileState{} && stateOf(f.move.From, name) != fileState{}
		})
	}
	return f.move.Python(relocate.PrivateBuilds(env, f.sharedBuilds()), f.order.Commands)
}

// Redirect points a command line at the checkout wherever it names the user's
// folder. ok is false if that would take other quoting.
func (f *Furnished) Redirect(command string) (moved string, ok bool) {
	if f.holdsHome() {
		return command, true
	}
	return f.move.Command(command, f.order.Env.Home())
}
