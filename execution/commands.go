package execution

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/execution/jobs"
	"coagent8/internal/contract"
	"coagent8/models"
	"coagent8/sessions"
	"coagent8/storage"
	"coagent8/storage/config"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

const (
	projectFile      = ".coagent8.json"
	maxProjectBytes  = 1 << 20
	maxChecks        = 20
	maxCommandLength = 2000
)

// CheckRequest names the checks of a call. With none, the repository's apply.
type CheckRequest struct {
	Checks []string
	// Typed says that the user gave Checks as flags, which approves them.
	Typed bool
}

// commands are the checks of one call, fixed when it starts.
type commands struct {
	Checks  []string `json:"checks"`
	Prepare string   `json:"prepare,omitempty"`
	// Typed are the user's own, and need no approval.
	Typed []string `json:"typed,omitempty"`
}

func (r CheckRequest) commands() (commands, error) {
	var given commands
	for _, check := range r.Checks {
		if len(check) > maxCommandLength || len(r.Checks) > maxChecks {
			return given, contract.BadArgument("Give at most %d checks of at most %d bytes each. Put more in a script.", maxChecks, maxCommandLength)
		}
		if check = strings.TrimSpace(check); check != "" && !slices.Contains(given.Checks, check) {
			given.Checks = append(given.Checks, check)
		}
	}
	if r.Typed {
		given.Typed = given.Checks
	}
	return given, nil
}

// chooseCommands completes the given ones from the project's file. It takes that
// from the first of trees that has one, else from the work tree, where Git may be
// ignoring it.
func (c *call) chooseCommands(ctx context.Context, given commands, repository *workspace.Repository, trees ...string) (commands, error) {
	chosen := given
	project, err := c.loadProject(ctx, repository, trees)
	switch {
	case len(chosen.Checks) == 0:
		chosen.Checks = project.Checks
	case contract.HasCode(err, contract.ConfigInvalid):
		// Otherwise the change that mends the file could not be reviewed.
		c.warnings, err = append(c.warnings, contract.AsError(err).Message), nil
	}
	chosen.Prepare, c.warnings = project.Prepare, append(c.warnings, project.Warnings...)
	return chosen, err
}

func (c *call) loadProject(ctx context.Context, repository *workspace.Repository, trees []string) (config.Project, error) {
	for i, tree := range trees {
		content, err := repository.ReadFile(ctx, tree, projectFile, maxProjectBytes)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case errors.Is(err, storage.ErrTooLarge):
			return config.Project{}, contract.Errorf(contract.ConfigInvalid, "%v. Mend or remove the file.", err)
		case err != nil:
			return config.Project{}, err
		}
		if i == 0 && len(trees) > 1 {
			return config.LoadProject(projectFile+" (as it is before the change)", content)
		}
		return config.LoadProject(projectFile, content)
	}
	path := filepath.Join(c.workspace.Root, projectFile)
	content, err := storage.Read(path, maxProjectBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return config.Project{}, nil
	} else if err != nil {
		return config.Project{}, contract.Errorf(contract.ConfigInvalid, "%v. Mend or remove the file.", err)
	}
	return config.LoadProject(path, content)
}

// needs lists the commands that the configuration does not already allow.
func (c *call) needs(chosen commands) []models.Need {
	var needs []models.Need
	for _, command := range append([]string{chosen.Prepare}, chosen.Checks...) {
		if command != "" && !slices.Contains(chosen.Typed, command) && !slices.Contains(c.config.AllowedChecks, command) {
			needs = append(needs, models.Need{Kind: models.CommandNeed, Workspace: c.workspace.Root, Subject: command, Rememberable: true})
		}
	}
	return needs
}

// checkOptions are for running commands in dir.
func (c *call) checkOptions(job *jobs.Job, chosen commands, dir string) checks.Options {
	return checks.Options{
		Dir: dir, Workspace: c.workspace.Root, Env: c.engine.env, Hold: job.Hold(), Grace: c.grace / 2,
		Prepare: chosen.Prepare, Commands: chosen.Checks,
		Progress: func(line string) {
			job.Note(sessions.Activity, line)
			c.progress(job, line)
		},
	}
}

func restoring(checkout *workspace.Checkout) checks.Restore {
	return func(ctx context.Context) ([]string, error) {
		names, err := checkout.Restore(ctx)
		return workspace.QuoteAll(names), err
	}
}
