package execution

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/execution/internal/checking"
	"coagent8/execution/jobs"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/models"
	"coagent8/sessions"
	"coagent8/storage"
	"coagent8/storage/config"
	"coagent8/workspace"
)

const (
	projectFile      = project.File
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

// commands are to run in the project that the caller is in.
func (r CheckRequest) commands(where workspace.Workspace) (checking.Commands, error) {
	var given checking.Commands
	for _, check := range r.Checks {
		if len(check) > maxCommandLength || len(r.Checks) > maxChecks {
			return given, contract.BadArgument("Give at most %d checks of at most %d bytes each. Put more in a script.", maxChecks, maxCommandLength)
		}
		if check = strings.TrimSpace(check); check != "" && !slices.Contains(given.Checks, check) {
			given.Checks = append(given.Checks, check)
		}
	}
	if len(given.Checks) > 0 {
		given.Folder = project.Folder(where.Root, where.Dir)
	}
	if r.Typed {
		given.Typed = given.Checks
	}
	return given, nil
}

// chooseCommands completes the given ones from the project's file nearest to a folder.
// It takes that from the first of trees that has one, else from the work tree, where
// Git may be ignoring it.
func (c *call) chooseCommands(ctx context.Context, given checking.Commands, from string, repository *workspace.Repository, trees ...string) (checking.Commands, error) {
	chosen := given
	file, folder, err := c.loadProject(ctx, from, repository, trees)
	switch {
	case len(chosen.Checks) == 0:
		chosen.Checks, chosen.Folder = file.Checks, folder
	case contract.HasCode(err, contract.ConfigInvalid):
		// Otherwise the change that mends the file could not be reviewed.
		c.warnings, err = append(c.warnings, contract.AsError(err).Message), nil
	}
	chosen.Prepare, chosen.Project, c.warnings = file.Prepare, folder, append(c.warnings, file.Warnings...)
	if len(chosen.Checks) == 0 {
		return checking.Commands{}, err
	}
	return chosen, err
}

// callerFolder is where the caller is, as a slash path from the top, which is "".
func (c *call) callerFolder() string {
	folder, _ := c.workspace.Locate(".")
	if folder == "." {
		return ""
	}
	return folder
}

// upward lists a folder, and each above it as far as the top.
func upward(folder string) (folders []string) {
	for ; folder != "" && folder != "."; folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	return append(folders, "")
}

func (c *call) loadProject(ctx context.Context, from string, repository *workspace.Repository, trees []string) (file config.Project, folder string, err error) {
	mend := func(err error) error {
		return contract.Errorf(contract.ConfigInvalid, "%v. Mend or remove the file.", err)
	}
	for i, tree := range trees {
		for _, folder := range upward(from) {
			name := path.Join(folder, project.File)
			content, err := repository.ReadFile(ctx, tree, name, maxProjectBytes)
			switch {
			case errors.Is(err, fs.ErrNotExist):
				continue
			case errors.Is(err, storage.ErrTooLarge):
				return file, folder, mend(err)
			case err != nil:
				return file, folder, err
			case i == 0 && len(trees) > 1:
				name += " (as it is before the change)"
			}
			file, err = config.LoadProject(name, content)
			return file, folder, err
		}
	}
	for _, folder := range upward(from) {
		name := filepath.Join(c.workspace.Root, folder, project.File)
		content, err := storage.Read(name, maxProjectBytes)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return file, folder, mend(err)
		}
		file, err = config.LoadProject(name, content)
		return file, folder, err
	}
	return file, "", nil
}

// needs lists the commands that the configuration does not already allow.
func (c *call) needs(chosen checking.Commands) []models.Need {
	var needs []models.Need
	add := func(command, folder string) {
		if command != "" && !slices.Contains(chosen.Typed, command) && !slices.Contains(c.config.AllowedChecks, command) {
			needs = append(needs, models.Need{Kind: models.CommandNeed, Workspace: c.workspace.Root, Folder: folder, Subject: command, Rememberable: true})
		}
	}
	add(chosen.Prepare, chosen.Project)
	for _, command := range chosen.Checks {
		add(command, chosen.Folder)
	}
	return needs
}

// checker runs this call's checks, and makes its private checkouts.
func (c *call) checker(at site, hold string, progress func(string)) *checking.Runner {
	c.pooled.Store(true)
	return &checking.Runner{
		Repository: at.repository, Root: c.workspace.Root, Data: c.engine.paths.Data, Pool: c.engine.pool, Scratch: at.scratch,
		Env: c.engine.env, Config: c.config, Hold: hold, Grace: c.grace, Progress: progress,
	}
}

// announce reports a command that starts, and adds it to the history.
func (c *call) announce(job *jobs.Job, line string) {
	job.Note(sessions.Activity, line)
	c.progress(job, line)
}
