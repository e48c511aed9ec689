package hooks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"coagent8/execution"
	"coagent8/internal/proc"
	"coagent8/storage"
)

// Commit waits for its review in a file of its own, so that adding one needs no lock.
type Commit struct {
	Hash string `json:"commit"`
	Root string `json:"workspace"`
	// Problem says why no review of it started.
	Problem string `json:"problem,omitempty"`

	file string
}

// The folders of a repository's commits.
const (
	waiting = "waiting"
	missed  = "missed"
)

// Enqueue has HEAD reviewed after the commits before it, by a process that command leads to
// Drain. It returns nothing during a rebase.
func (r *Repo) Enqueue(ctx context.Context, command []string) (hash string, err error) {
	for _, name := range []string{"rebase-merge", "rebase-apply"} {
		if _, err := os.Stat(filepath.Join(r.GitDir, name)); err == nil {
			return "", nil
		}
	}
	if hash, err = r.Git(ctx, "rev-parse", "--verify", "HEAD"); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%020d-%s.json", time.Now().UnixNano(), hash)
	if err := storage.WriteRecord(r.state(waiting, name), Commit{Hash: hash, Root: r.Root}, storage.WriteOptions{}); err != nil {
		return "", err
	}
	child, err := proc.Detach(command, r.env, r.state("coagent8"))
	if err != nil {
		return "", errors.Join(err, storage.Remove(r.state(waiting, name)))
	}
	child.Release()
	return hash, nil
}

// Drain reviews the waiting commits one after another, unless another process is doing so.
func (r *Repo) Drain(ctx context.Context, engine *execution.Engine) error {
	// It looks again after the release, for a commit whose own process found the lock taken.
	for ctx.Err() == nil && len(r.Waiting()) > 0 {
		held, err := storage.TryLock(r.state("queue.lock"))
		if err != nil {
			return err
		}
		if queue := r.Waiting(); len(queue) > 0 {
			err = r.review(ctx, engine, queue[0])
		}
		if err := errors.Join(err, held.Release()); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// review takes a commit off the queue only once its session, or its problem, is stored.
func (r *Repo) review(ctx context.Context, engine *execution.Engine, commit Commit) error {
	limited, cancel := context.WithTimeout(ctx, Timeout+time.Minute)
	defer cancel()
	outcome := engine.Review(limited, execution.Caller{}, execution.ReviewRequest{
		Common: execution.Common{Workspace: commit.Root, Timeout: Timeout, Detached: true}, Scope: "commit:" + commit.Hash,
	})
	if outcome.Error != nil {
		commit.Problem = Trouble(outcome.Error)
		if err := storage.WriteRecord(r.state(missed, filepath.Base(commit.file)), commit, storage.WriteOptions{}); err != nil {
			return err
		}
	}
	if err := storage.Remove(commit.file); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if outcome.Error == nil && outcome.Handle != "" {
		engine.AwaitEnd(limited, commit.Root, outcome.Handle)
	}
	return nil
}

// Waiting lists the commits whose review has not started, the oldest first.
func (r *Repo) Waiting() []Commit { return r.commits(waiting) }

// Missed lists the commits whose review could not start.
func (r *Repo) Missed() []Commit { return r.commits(missed) }

// Forget takes commits off their list.
func Forget(commits []Commit) {
	for _, commit := range commits {
		_ = storage.Remove(commit.file) // It is then only named once more.
	}
}

// Advice tells the user of a commit that was missed.
func (c Commit) Advice() string {
	return fmt.Sprintf("Commit %.12s was not reviewed. %s To review it: coagent8 review commit:%.12s", c.Hash, c.Problem, c.Hash)
}

func (r *Repo) commits(folder string) []Commit {
	all := []Commit{}
	files, _ := os.ReadDir(r.state(folder)) // No folder means no commits.
	for _, file := range files {
		commit := Commit{file: r.state(folder, file.Name())}
		if filepath.Ext(commit.file) == ".json" && storage.ReadRecord(commit.file, &commit) == nil {
			all = append(all, commit)
		}
	}
	return all
}
