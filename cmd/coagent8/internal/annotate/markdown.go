package annotate

import (
	"strings"

	"coagent8/execution/result"
	"coagent8/internal/text"
)

const (
	// maxComment is within GitHub's 65,536 characters.
	maxComment = 60_000
	maxBody    = 8_000
	// width is where prose is wrapped, since a code block scrolls instead.
	width = 100
)

// markdown gives a comment for a pull request.
func markdown(outcome *result.Result, _ string) string {
	comment, all := "## coagent8 review\n", items(outcome)
	for n, item := range all {
		section := "\n" + item.markdown()
		if len(comment)+len(section) > maxComment {
			comment += "\n" + text.Count(len(all)-n, "more item") + " did not fit."
			if outcome.Handle != "" {
				comment += " For all, run `coagent8 session result " + outcome.Handle + "`."
			}
			return comment + "\n"
		}
		comment += section
	}
	return comment
}

// markdown puts the body in a code block. No escaping would do: GitHub finds mentions
// and links in the text that it has already rendered.
func (i item) markdown() string {
	title := "**" + i.title + "**\n"
	if i.body == "" {
		return title
	}
	body := text.Clip(i.body, maxBody)
	if i.rule != ruleCheck {
		body = wrap(body)
	}
	fence := "```"
	for strings.Contains(body, fence) {
		fence += "```"
	}
	return title + "\n" + fence + "text\n" + body + "\n" + fence + "\n"
}

// wrap turns a space into a line break where a line has grown too long.
func wrap(prose string) string {
	wrapped, start, space := []byte(prose), 0, -1
	for at, c := range wrapped {
		switch {
		case c == '\n':
			start = at + 1
		case c == ' ':
			space = at
		case at-start >= width && space > start:
			wrapped[space], start = '\n', space+1
		}
	}
	return string(wrapped)
}
