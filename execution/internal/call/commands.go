package call

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/execution/internal/checking"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/storage"
	"coagent8/storage/config"
	"coagent8/workspace"
)

const (
	maxProjectBytes = 1 << 20
	// MaxChecks bounds those of one call.
	MaxChecks        = 20
	maxCommandLength = 2000
)

// CheckRequest names the checks of a call. With none, the repository's apply.
type CheckRequest struct {
	Checks []string
	// Typed says that the user gave Checks as flags, which approves them.
	Typed bool
}

// GivenCommands are the request's own, to run in the project that the caller is in.
func (c *Call) GivenCommands(r CheckRequest) (checking.Commands, error) {
	var given checking.Commands
	for _, check := range r.Checks {
		if len(check) > maxCommandLength || len(r.Checks) > MaxChecks {
			return given, contract.BadArgument("Give at most %d checks of at most %d bytes each. Put more in a script.", MaxChecks, maxCommandLength)
		}
		if check = strings.TrimSpace(check); check != "" && !slices.Contains(given.Checks, check) {
			given.Checks = append(given.Checks, check)
		}
	}
	if len(given.Checks) > 0 {
		given.Folder = project.Folder(c.Workspace.Root, c.Workspace.Dir)
	}
	if r.Typed {
		given.Typed = given.Checks
	}
	return given, nil
}

// Inherited are the commands of an earlier call, for a request that gives none. What
// the user typed is not approved for an agent that has the handle.
func Inherited(earlier checking.Commands, r CheckRequest) checking.Commands {
	if !r.Typed {
		earlier.Typed = nil
	}
	return earlier
}

// ChooseCommands completes the given ones from the project's file nearest to a folder.
// It takes that from the first of trees that has one, else from the work tree, where
// Git may be ignoring it.
func (s *Step) ChooseCommands(ctx context.Context, given checking.Commands, from string, repository *workspace.Repository, trees ...string) (checking.Commands, error) {
	chosen := given
	file, folder, err := s.loadProject(ctx, from, repository, trees)
	if err == nil {
		chosen.Tests, chosen.Protect, err = patternsOf(file, folder)
	}
	switch {
	case len(chosen.Checks) == 0:
		chosen.Checks, chosen.Folder = file.Checks, folder
	case contract.HasCode(err, contract.ConfigInvalid):
		// Otherwise the change that mends the file could not be reviewed.
		s.Warn(contract.AsError(err).Message)
		if file.Protect != nil {
			chosen.Unprotected = err
		}
		err = nil
	}
	chosen.Prepare, chosen.Project = file.Prepare, folder
	s.Warn(file.Warnings...)
	if len(chosen.Checks) == 0 {
		return checking.Commands{Protect: chosen.Protect}, err
	}
	return chosen, err
}

func patternsOf(file config.Project, folder string) (tests, protect project.Patterns, err error) {
	tests, badTests := project.NewPatterns(folder, file.Tests)
	protect, badProtect := project.NewPatterns(folder, file.Protect)
	if err = cmp.Or(badTests, badProtect); err != nil {
		err = contract.Errorf(contract.ConfigInvalid, "%s: %v. Mend its \"tests\" or \"protect\".", path.Join(folder, project.File), err)
	}
	return tests, protect, err
}

// CallerFolder is where the caller is, as a slash path from the top, which is "".
func (c *Call) CallerFolder() string {
	folder, _ := c.Workspace.Locate(".")
	if folder == "." {
		return ""
	}
	return folder
}

// Upward lists a folder, and each above it as far as the top.
func Upward(folder string) (folders []string) {
	for ; folder != "" && folder != "."; folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	return append(folders, "")
}

func (c *Call) loadProject(ctx context.Context, from string, repository *workspace.Repository, trees []string) (file config.Project, folder string, err error) {
	mend := func(err error) error {
		return contract.Errorf(contract.ConfigInvalid, "%v. Mend or remove the file.", err)
	}
	for i, tree := range trees {
		for _, folder := range Upward(from) {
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
	for _, folder := range Upward(from) {
		name := filepath.Join(c.Workspace.Root, folder, project.File)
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

// CommandNeeds lists the commands that the configuration does not already allow.
func (c *Call) CommandNeeds(chosen checking.Commands) []models.Need {
	var needs []models.Need
	add := func(command, folder string) {
		if command != "" && !slices.Contains(chosen.Typed, command) && !slices.Contains(c.Config.AllowedChecks, command) {
			needs = append(needs, models.NewCommandNeed(c.Workspace.Root, folder, command))
		}
	}
	add(chosen.Prepare, chosen.Project)
	for _, command := range chosen.Checks {
		add(command, chosen.Folder)
	}
	return needs
}

// SuggestInit is for a result that ran no checks.
func (c *Call) SuggestInit(outcome *result.Result) {
	if notice := initNotice(c.Workspace); notice != "" {
		outcome.Notice("%s", notice)
	}
}

// initNotice is "" if `coagent8 init` would not help. It only reads a few files.
func initNotice(ws workspace.Workspace) string {
	folder := project.Folder(ws.Root, ws.Dir)
	if _, err := os.Lstat(filepath.Join(ws.Root, folder, project.File)); err == nil {
		return ""
	}
	var found []string
	for _, check := range project.Detect(ws.Root, folder).Checks {
		found = append(found, "`"+check.Command+"`")
	}
	if len(found) == 0 {
		return ""
	}
	where := ""
	if folder != "" {
		where = " in " + workspace.QuoteAll([]string{folder})[0]
	}
	return "No checks ran. The user can run `coagent8 init`" + where + " to set up " + text.List(found, 3) + "."
}
