package checking

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

const maxNamed = 5

// caveats say why checks may not show what the user's shell would, wherever they run.
func (r *Runner) caveats(ctx context.Context, subject Subject, commands Commands) (warnings []string) {
	var outside []string
	for _, file := range subject.Change.Files {
		for _, name := range []string{file.OldPath, file.Path} {
			if commands.Folder != "" && name != "" && !strings.HasPrefix(name, commands.Folder+"/") {
				outside = append(outside, workspace.Quote(name))
			}
		}
	}
	if len(outside) > 0 {
		warnings = append(warnings, fmt.Sprintf("The checks ran in %s, and may not cover what changed outside it: %s",
			workspace.Quote(commands.Folder), text.List(outside, maxNamed)))
	}
	withheld := security.Withheld(r.Env, r.Config.Checks.PassEnv)
	named, err := r.Repository.Mentions(ctx, subject.Tree, withheld)
	if err != nil && ctx.Err() == nil {
		named = withheld // They may be named.
	}
	lines := commands.Prepare + "\n" + strings.Join(commands.Checks, "\n")
	withheld = slices.DeleteFunc(slices.Clone(withheld), func(name string) bool { return !slices.Contains(named, name) && !strings.Contains(lines, name) })
	if len(withheld) > 0 {
		warnings = append(warnings, "The checks ran without "+text.List(withheld, maxNamed)+`, which you have set and the project names. `+
			`Secrets are withheld unless "checks.passEnv" in your coagent8 settings lists them.`)
	}
	return warnings
}

func unopenedWarnings(ran privateRun) (warnings []string) {
	if slices.ContainsFunc(ran.results, func(result checks.Result) bool { return result.Status != checks.Pass }) {
		return nil
	}
	for i, name := range ran.unopened {
		if i == maxNamed {
			return append(warnings, "No check opened "+text.Count(len(ran.unopened)-i, "more changed source file")+".")
		}
		warnings = append(warnings, "No check opened "+workspace.Quote(name))
	}
	return warnings
}
