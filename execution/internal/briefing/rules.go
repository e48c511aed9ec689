package briefing

import (
	"path"
	"slices"
	"strings"

	"coagent8/internal/jsonc"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
	"coagent8/workspace"
)

const (
	maxRules = 32 << 10
	// minStart is the least that is worth giving of a file that does not fit.
	minStart = 1 << 10
	// maxHops bounds a chain of links and imports, and maxImports those of one file.
	maxHops    = 5
	maxImports = 50
)

type files = map[string]workspace.RuleFile

// lead is a file to read. It is shown under the name of the link that led to it, if one did.
type lead struct {
	name, shown string
	ignored     bool
}

// collect reads the named files and what they link to or import, and gives each text once.
// It calls read once for each hop that leads to a new name.
func collect(names []string, read func(names []string) (files, error)) (review.Rules, error) {
	var leads []lead
	for _, name := range names {
		leads = append(leads, lead{name: name, shown: name})
	}
	var rules []review.Rule
	known, shown := map[string]*workspace.RuleFile{}, map[string]bool{}
	for hop := 0; hop <= maxHops && len(leads) > 0; hop++ {
		if err := readNew(known, leads, read); err != nil {
			return review.Rules{}, err
		}
		var next []lead
		for _, at := range leads {
			file := known[at.name]
			ignored := at.ignored || file.Ignored
			if file.Link != "" {
				next = append(next, lead{file.Link, at.shown, ignored})
				continue
			}
			content := plain(jsonc.FromUTF16(file.Content))
			if content == "" || shown[at.shown] {
				continue
			}
			shown[at.shown] = true
			i := slices.IndexFunc(rules, func(rule review.Rule) bool { return rule.Text == content })
			if i < 0 {
				i, rules = len(rules), append(rules, review.Rule{Text: content})
			}
			rules[i].Paths, rules[i].Ignored = append(rules[i].Paths, at.shown), rules[i].Ignored || ignored
			for _, name := range imports(content) {
				name = path.Join(path.Dir(at.name), name)
				next = append(next, lead{name: name, shown: name})
			}
		}
		leads = next
	}
	return fit(rules), nil
}

// readNew leaves an empty file in known for each name that does not exist.
func readNew(known map[string]*workspace.RuleFile, leads []lead, read func([]string) (files, error)) error {
	var names []string
	for _, at := range leads {
		if known[at.name] == nil {
			known[at.name], names = new(workspace.RuleFile), append(names, at.name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	found, err := read(names)
	for name, file := range found {
		known[name] = &file
	}
	return err
}

// plain undoes what editors do on saving, and redacts.
func plain(saved string) string {
	saved = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(saved, "\ufeff"))
	return strings.TrimSpace(security.Clean(saved))
}

// imports finds each @path of a document that is not in code. Other words with an @
// are people and packages.
func imports(content string) (names []string) {
	fenced := false
	for line := range strings.Lines(content) {
		if start := strings.TrimSpace(line); strings.HasPrefix(start, "```") || strings.HasPrefix(start, "~~~") {
			fenced = !fenced
		}
		for i, span := range strings.Split(line, "`") {
			for word := range strings.FieldsSeq(span) {
				name, marked := strings.CutPrefix(strings.TrimRight(word, ".,;:)"), "@")
				if marked && !fenced && i%2 == 0 && !path.IsAbs(name) && !strings.HasPrefix(name, "~") &&
					slices.Contains([]string{".md", ".mdc", ".markdown", ".rst", ".txt"}, strings.ToLower(path.Ext(name))) {
					names = append(names, name)
				}
			}
		}
	}
	return names[:min(len(names), maxImports)]
}

// fit gives whole files in their order while there is room, so that a long one does not
// push out the rest. What room is left goes to the start of the first that did not fit.
func fit(all []review.Rule) (rules review.Rules) {
	room := maxRules
	var left []review.Rule
	for _, rule := range all {
		if len(rule.Text) > room {
			left, rules.Named = append(left, rule), append(rules.Named, rule.Paths...)
			continue
		}
		room -= len(rule.Text)
		rules.Given = append(rules.Given, rule)
	}
	if len(left) > 0 && room >= minStart {
		left[0].Text = text.Clip(left[0].Text, room)
		rules.Given = append(rules.Given, left[0])
	}
	return rules
}
