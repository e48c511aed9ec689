// Package initializing is `coagent8 init`. It runs no turn and has no session, so it is no flow.
package initializing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/models"
	"coagent8/workspace/checks"
)

// Run finds a project's checks. If confirm agrees, it tries them in a private
// checkout, writes them to a new .coagent8.json, and remembers the approval.
func Run(ctx context.Context, step *call.Step, confirm func(ctx context.Context, preview string) bool) *result.Result {
	report := newInitReport(step.Workspace)
	err := initialize(ctx, step, report, confirm)
	report.outcome.Warn(slices.Concat(step.Warnings(), step.Config.Warnings)...)
	report.outcome.DurationMS = time.Since(step.Started).Milliseconds()
	return report.result().Fail(err)
}

func initialize(ctx context.Context, step *call.Step, report *initReport, confirm func(context.Context, string) bool) error {
	if exists(report.File) {
		report.Outcome = initExists
		return nil
	}
	found := report.take(project.Detect(step.Workspace.Root, report.Folder))
	if len(found) == 0 {
		report.Outcome = initNoneFound
		return nil
	}
	// Nobody should be asked about a folder of which no checkout can be made.
	at, err := step.OpenRepo(ctx)
	if err != nil {
		return call.Concerning("Nothing was written", err)
	}
	if confirm == nil || !confirm(ctx, report.preview()) {
		report.Outcome = initPreviewed
		return context.Cause(ctx)
	}
	report.outcome.Checks, err = tryCommands(ctx, step, at, report.Folder, found)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return call.Concerning("Nothing was written", err)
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
		if need := models.NewCommandNeed(step.Workspace.Root, report.Folder, command); need.Rememberable {
			needs = append(needs, need)
		} else {
			report.outcome.Warn("`" + command + "` was approved for this trial only. It is asked about each time, because " + need.Reason + ".")
		}
	}
	if err := step.Approvals.Record(models.Decision{Commands: needs}); err != nil {
		return contract.Errorf(contract.HistoryError,
			"%s was written, but your approval could not be remembered: %v. Check the data folder; the first review will ask again.", report.File, err)
	}
	return nil
}

// tryCommands runs commands in folder, in a private checkout of the user's present
// files. It gives one result for each, in order.
func tryCommands(ctx context.Context, step *call.Step, at call.Repo, folder string, commands []string) ([]checks.Result, error) {
	step.Report("making a private checkout")
	present, err := at.Pin(ctx, "")
	if err != nil {
		return nil, err
	}
	runner := step.Checker(at, step.Report)
	// As in a delegation, which is the stricter of the two places where they will run.
	runner.Confined = true
	subject := checking.Subject{Base: present.Tree, Tree: present.Tree, OnPresent: true, BaseIsPresent: true}
	tried, err := runner.Private(ctx, subject, checking.Commands{Checks: commands, Folder: folder})
	step.Warn(slices.Concat(present.Warnings, at.CheckoutWarnings(), tried.Warnings)...)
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
