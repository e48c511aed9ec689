package consulting

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/internal/text"
	"coagent8/workspace"
)

const preface = "You are being consulted for an independent opinion. You may read this workspace, but not change it, " +
	"and nobody can answer questions during your turn. Check claims against the code, cite file:line, say where you " +
	"disagree or are unsure, and lead with your conclusion."

var taskFocus = map[string]string{
	"architecture":   "This is a design question: weigh trade-offs, failure modes and simpler alternatives, then recommend one.",
	"debug":          "This is a debugging question: rank the likely causes by the evidence, and say how to confirm and fix the first.",
	"implementation": "This is an implementation question: give concrete steps or code, the edge cases, and how to test them.",
}

// TaskTypes lists the values of ConsultRequest.TaskType.
func TaskTypes() []string { return slices.Sorted(maps.Keys(taskFocus)) }

// prompt leaves the preface out of a follow-up, whose agent has read it.
func prompt(request ConsultRequest, where workspace.Workspace, followUp bool) (string, error) {
	if strings.TrimSpace(request.Proposal) == "" {
		return "", contract.BadArgument("The question is empty. Say what you want an opinion on.")
	}
	sections := []string{preface}
	if followUp {
		sections = []string{"A follow-up:"}
	}
	if taskType := call.Keyword(request.TaskType); taskType != "" {
		focus, ok := taskFocus[taskType]
		if !ok {
			return "", contract.BadArgument("%s", schema.NotAChoice("task type", taskType, TaskTypes()))
		}
		sections = append(sections, focus)
	}
	if folder, _ := where.Locate("."); where.Dir != where.Root {
		sections = append(sections, fmt.Sprintf("The person asking works in the subfolder %q.", folder))
	}
	sections = append(sections, request.Proposal)
	if len(request.Questions) > 0 {
		section := []string{"Answer each of these:"}
		for i, question := range request.Questions {
			section = append(section, fmt.Sprintf("%d. %s", i+1, question))
		}
		sections = append(sections, strings.Join(section, "\n"))
	}
	if len(request.ContextFiles) > 0 {
		files, err := contextFiles(request.ContextFiles, where)
		if err != nil {
			return "", err
		}
		sections = append(sections, "Read these first:\n"+strings.Join(files, "\n"))
	}
	whole := strings.Join(sections, "\n\n")
	return whole, turn.CheckPrompt(whole)
}

// contextFiles names files for the agent, and catches a wrong path before it
// costs a turn. A path may end in a place, as in retry.go:12-40.
func contextFiles(paths []string, where workspace.Workspace) ([]string, error) {
	var lines, missing []string
	for _, path := range paths {
		if found, place, ok := locate(path, where); ok {
			lines = append(lines, fmt.Sprintf("- %q", found+place))
		} else {
			missing = append(missing, fmt.Sprintf("%q", text.Clip(path, 200)))
		}
	}
	if len(missing) > 0 {
		return nil, contract.BadArgument("These context files are not in the workspace %s: %s. Correct the paths, or put their text in the question.",
			where.Root, text.List(missing, 20))
	}
	return lines, nil
}

func locate(path string, where workspace.Workspace) (found, place string, ok bool) {
	found, ok = where.Locate(path)
	if colon := strings.LastIndexByte(path, ':'); !ok && colon > 0 && strings.Trim(path[colon+1:], "0123456789-") == "" {
		found, ok = where.Locate(path[:colon])
		place = path[colon:]
	}
	return found, place, ok
}
