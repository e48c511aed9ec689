package call

import (
	"context"
	"path/filepath"

	"coagent8/execution/internal/checking"
	"coagent8/execution/turn"
	"coagent8/review"
	"coagent8/storage"
	"coagent8/workspace"
)

// Repo is a step's way into Git.
type Repo struct {
	*workspace.Repository
	// Scratch lasts as long as the call, and Kept as long as the session.
	Scratch, Kept string
}

// OpenRepo keeps the Git objects that we make with the session, where a later call finds them.
func (s *Step) OpenRepo(ctx context.Context) (Repo, error) { return s.openRepo(ctx, workspace.Open) }

// OpenStore opens only those objects, which outlast the user's repository.
func (s *Step) OpenStore(ctx context.Context) (Repo, error) {
	return s.openRepo(ctx, workspace.OpenStore)
}

func (s *Step) openRepo(ctx context.Context, open func(context.Context, workspace.OpenOptions) (*workspace.Repository, error)) (Repo, error) {
	scratch, err := storage.NewScratch(s.Paths.State("scratch"))
	if err != nil {
		return Repo{}, turn.NoScratch(err)
	}
	s.OnEnd(scratch.Remove)
	repo := Repo{Scratch: scratch.Dir}
	if repo.Kept, err = s.Sessions.Reserve(s.Workspace.Root, s.Handle); err != nil {
		repo.Kept = scratch.Dir // The session will fail to be saved too, and say so.
	}
	s.OnEnd(func() { s.Sessions.Unreserve(s.Workspace.Root, s.Handle) })
	repo.Repository, err = open(ctx, workspace.OpenOptions{
		Workspace: s.Workspace, Env: s.Env, Objects: filepath.Join(repo.Kept, "objects"), Temp: filepath.Join(scratch.Dir, "git"),
		// A server may have inherited a hook's variables long ago.
		FromHook: s.Caller.Client == "", MaxDiff: review.MaxDiff,
	})
	return repo, err
}

// Pin records the files that a step works on. Detached work gets those of the moment when it was asked for.
func (s *Step) Pin(ctx context.Context, repo Repo, scope string) (*workspace.Snapshot, error) {
	if s.Pinned != nil {
		return repo.Resume(ctx, *s.Pinned)
	}
	snapshot, err := repo.Pin(ctx, scope)
	if err == nil {
		s.Pinned = new(snapshot.Pinned())
	}
	return snapshot, err
}

// Checker runs the step's checks, and makes its private checkouts.
func (s *Step) Checker(repo Repo, progress func(string)) *checking.Runner {
	s.pooled.Store(true)
	runner := &checking.Runner{
		Repository: repo.Repository, Root: s.Workspace.Root, Data: s.Paths.Data, Pool: s.Pool, Scratch: repo.Scratch,
		Env: s.Env, Config: s.Config, Grace: s.Grace, Progress: progress,
	}
	if s.Job != nil {
		runner.Hold = s.Job.Hold()
	}
	return runner
}
