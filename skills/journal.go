package skills

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"coagent8/internal/contract"
	"coagent8/storage"
	"coagent8/storage/config"
)

// lockPatience bounds the wait for another process's change.
const lockPatience = 30 * time.Second

// journal is a whole change, saved before any of it is made. Each part can be
// repeated, so recovery is to run it again.
type journal struct {
	Choices []config.SkillsEdit `json:"choices"`
	Steps   []step              `json:"steps"`
}

// step changes one SKILL.md. An empty text stands for no file.
type step struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func (m *Manager) journalPath() string { return m.paths.State("skills-journal.json") }

// Apply carries out a plan. It gives APPLY_CONFLICT, and changes nothing, if
// anything that the plan rests on has changed.
func (m *Manager) Apply(ctx context.Context, plan *Plan) error {
	if len(plan.Changes) == 0 {
		return m.checkFresh(plan)
	}
	return m.locked(ctx, func() error {
		if err := m.checkFresh(plan); err != nil {
			return err
		}
		if err := storage.WriteRecord(m.journalPath(), plan.work, storage.WriteOptions{Durable: true}); err != nil {
			return contract.Errorf(contract.ProcessError, "No skill was changed, since the journal cannot be saved (%v). Mend that and try again.", err)
		}
		return m.finish(ctx, plan.work)
	})
}

func (m *Manager) checkFresh(plan *Plan) error {
	now, err := m.plan(plan.request)
	if err == nil && now.Digest != plan.Digest {
		return contract.Errorf(contract.ApplyConflict, "The skills have changed since the preview, so none was touched. Run the command again.")
	}
	return err
}

func (m *Manager) recoverIfInterrupted(ctx context.Context) error {
	if _, err := os.Lstat(m.journalPath()); err == nil {
		return m.locked(ctx, func() error { return nil })
	}
	return nil
}

// locked runs act under the lock, once any interrupted change is complete.
func (m *Manager) locked(ctx context.Context, act func() error) error {
	waiting, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	held, err := storage.Lock(waiting, m.paths.State("skills.lock"))
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return ctx.Err()
	case waiting.Err() != nil:
		return contract.Errorf(contract.Timeout, "Another coagent8 is still changing the skills. Try again when it has ended.")
	default:
		return contract.Errorf(contract.ProcessError, "The skills cannot be locked (%v). Mend that and try again.", err)
	}
	defer func() { _ = held.Release() }()

	var interrupted journal
	switch err := storage.ReadRecord(m.journalPath(), &interrupted); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return contract.Errorf(contract.ProcessError, "An interrupted change to the skills cannot be read (%v). Delete %s, then run `coagent8 repair`.", err, m.journalPath())
	default:
		if err := m.finish(ctx, interrupted); err != nil {
			return err
		}
	}
	return act()
}

// finish runs a journal and deletes it. One that meets an obstacle is deleted
// too, or it would block every later command. The choices are saved first, so
// Sync can do the rest.
func (m *Manager) finish(ctx context.Context, work journal) error {
	err := config.EditSkills(ctx, m.paths, m.builtIn, work.Choices)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	for i := 0; err == nil && i < len(work.Steps); i++ {
		err = work.Steps[i].run()
	}
	if removal := os.Remove(m.journalPath()); err == nil && removal != nil {
		return contract.Errorf(contract.ProcessError, "The skills were changed, but their journal remains (%v). Delete it.", removal)
	}
	return err
}

func (s step) run() error {
	folder := filepath.Dir(s.Path)
	now := inspect(filepath.Dir(folder), filepath.Base(folder))
	if now.theirs() || now.Text != s.Before && now.Text != s.After {
		return contract.Errorf(contract.ApplyConflict,
			"A change to the skills stopped at %s, which has been edited since the change began and was left alone. Run the command again for the rest.", s.Path)
	}
	removeTornWrites(folder)
	var err error
	switch {
	case now.Text == s.After:
	case s.After == "":
		err = os.Remove(s.Path)
	default:
		err = storage.Write(s.Path, []byte(s.After), storage.WriteOptions{Durable: true, UserFile: true, Mode: 0o644})
	}
	if err != nil {
		return contract.Errorf(contract.ProcessError, "A change to the skills stopped part of the way (%v). Mend that and run the command again.", err)
	}
	if s.After == "" {
		_ = os.Remove(folder) // It stays if the user keeps other files there.
	}
	return nil
}

// removeTornWrites deletes what a kill inside storage.Write leaves behind.
func removeTornWrites(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".coagent8-") && strings.HasSuffix(entry.Name(), ".tmp") {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
