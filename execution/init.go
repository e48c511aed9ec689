package execution

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coagent8/execution/internal/checking"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// InitRequest asks for a project's first .coagent8.json.
type InitRequest struct {
	Workspace string
	Timeout   time.Duration
	// Confirm gets what was found, and gives the user's word on it, which approves
	// those commands for good. Only the command line may set it. Without it nothing runs.
	Confirm func(ctx context.Context, preview string) bool
}

// Init finds a project's checks. If the user agrees, it tries them in a private
// checkout, writes them to a new .coagent8.json, and remembers the approval.
func (e *Engine) Init(request context.Context, caller Caller, asked InitRequest) *result.Result {
	c := &call{engine: e, caller: caller, started: time.Now()}
	life, cancel := context.WithCancel(e.life)
	c.onEnd(cancel)
	defer context.AfterFunc(request, cancel)()
	defer c.end()
	ctx, err := c.open(life, Common{Workspace: asked.Workspace, Timeout: asked.Timeout}, turnLimits)
	if err = cmp.Or(err, caller.mayWrite()); err != nil {
		return result.Failure(err)
	}
	report := newInitReport(c.workspace)
	err = c.initialize(ctx, report, asked.Confirm)
	if c.pooled.Load() {
		c.sweep()
	}
	report.outcome.Warn(slices.Concat(c.warnings, c.config.Warnings)...)
	report.outcome.DurationMS = time.Since(c.started).Milliseconds()
	return report.result().Fail(err)
}

func (c *call) initialize(ctx context.Context, report *initReport, confirm func(context.Context, string) bool) error {
	if exists(report.File) {
		report.Outcome = initExists
		return nil
	}
	found := report.take(project.Detect(c.workspace.Root, report.Folder))
	if len(found) == 0 {
		report.Outcome = initNoneFound
		return nil
	}
	// Nobody should be asked about a folder of which no checkout can be made.
	at, err := c.openSite(ctx)
	if err != nil {
		return concerning("Nothing was written", err)
	}
	if confirm == nil || !confirm(ctx, report.preview()) {
		report.Outcome = initPreviewed
		return context.Cause(ctx)
	}
	report.outcome.Checks, err = c.tryCommands(ctx, at, report.Folder, found)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return concerning("Nothing was written", err)
	}
	report.choose(found)
	if len(report.Written) == 0 {
		report.Outcome = initNoneRan
		return nil
	}
	if err := writeProjectFile(report.File, report.Written); err != nil {
		return contract.Errorf(contract.WorkspaceInvalid, "The checks could not be saved: %v. See to that, and run this again.", err)
	}
	report.Outcome = initWritten
	var needs []models.Need
	for _, command := range report.Written {
		needs = append(needs, models.Need{Kind: models.CommandNeed, Workspace: c.workspace.Root, Folder: report.Folder, Subject: command, Rememberable: true})
	}
	if err := c.engine.approvals.Record(models.Decision{Commands: needs}); err != nil {
		return contract.Errorf(contract.HistoryError,
			"%s was written, but your approval could not be remembered: %v. Check the data folder; the first review will ask again.", report.File, err)
	}
	return nil
}

// tryCommands runs commands in folder, in a private checkout of the user's present
// files. It gives one result for each, in order.
func (c *call) tryCommands(ctx context.Context, at site, folder string, commands []string) ([]checks.Result, error) {
	c.caller.report("making a private checkout")
	present, err := at.repository.Pin(ctx, "")
	if err != nil {
		return nil, err
	}
	runner := c.checker(at, "", func(line string) { c.caller.report(line) })
	// As in a delegation, which is the stricter of the two places where they will run.
	runner.Confined = true
	subject := checking.Subject{Base: present.Tree, Tree: present.Tree, OnPresent: true, BaseIsPresent: true}
	tried, err := runner.Private(ctx, subject, checking.Commands{Checks: commands, Folder: folder})
	c.warnings = slices.Concat(c.warnings, present.Warnings, at.repository.CheckoutWarnings(), tried.Warnings)
	return tried.Results, err
}

// writeProjectFile fails if there is one, even if it came during the trial.
func writeProjectFile(path string, commands []string) error {
	var content strings.Builder
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(struct {
		Checks []string `json:"checks"`
	}{commands}); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content.String())
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(path) // Half a file would stop every review.
	}
	return err
}

// exists counts a dangling link too.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// initNotice is for a result that ran no checks. It is "" if `coagent8 init` would
// not help. It only reads a few files.
func initNotice(ws workspace.Workspace) string {
	folder := project.Folder(ws.Root, ws.Dir)
	if exists(filepath.Join(ws.Root, folder, project.File)) {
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
