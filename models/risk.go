package models

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// NewCommandNeed is the need to run a command line in a folder of a workspace. One
// that is too risky to approve for good has a Reason, and is not Rememberable.
func NewCommandNeed(workspace, folder, command string) Need {
	reason := risk(command, path.Join(slashed(workspace), slashed(folder)))
	return Need{Kind: CommandNeed, Workspace: workspace, Folder: folder, Subject: command, Reason: reason, Rememberable: reason == ""}
}

// The parts of the patterns, which are matched against a slashed line.
const (
	// wrappers run the command that follows them.
	wrappers = `(?:(?:\w+=\S*|env|exec|command|time|nohup|nice|xargs|timeout|npx|if|then|else|do|while|until|!|-\S+|\d+\w?|\{\})\s+)*`
	// program is what comes before a program's name.
	program     = `(?:^|[;&|({\n` + "`" + `]|\s(?:-\w*c|-command|/c|-exec)\s|\beval\s)\s*` + wrappers + `(?:[^\s;&|]*/)?`
	nameEnd     = `(?:\.exe)?(?:$|[\s;&|)])`
	downloaders = `\b(?:curl|wget|fetch|iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)\b`
	shells      = `(?:(?:ba|z|da|k|a|fi|c|tc)?sh|\$shell|pwsh|powershell|cmd|iex|invoke-expression)`
	// Interpreters run their input only when they are given no program.
	interpreters = `(?:python[\d.]*|node|perl|ruby|php)`
	elevators    = `(?:sudo|doas|su|pkexec|run0|runas|gsudo)`
	piped        = downloaders + `(?:[^;&|]|>&|[^;&|\s]&[^&]|\|[^|;])*\|&?\s*(?:` + elevators + `\s+)?` + wrappers + `(?:[^\s;&|]*/)?`
)

type riskPatterns struct{ download, privilege, step *regexp.Regexp }

var risky = sync.OnceValue(func() riskPatterns {
	return riskPatterns{
		download: regexp.MustCompile(piped + `(?:` + shells + nameEnd + `|` + interpreters + `(?:\s+-(?:\s|$)|\s*(?:$|[;&|)]))` + `)|` +
			program + `(?:` + shells + `|` + interpreters + `|eval|source|\.)\s*(?:-\S+\s+|<\s+)*(?:[$<]?\(+|` + "`" + `)[^;|]{0,40}?` + downloaders),
		privilege: regexp.MustCompile(program + elevators + nameEnd + `|-verb\s+runas\b|with administrator privileges`),
		step:      regexp.MustCompile(program + `(cd|pushd|rm|rmdir|unlink|shred|rimraf|del|erase|rd|remove-item|find)(?:\.exe)?[^\S\n]([^;&|)\n]*)`),
	}
})

// slashed evens out the spellings of shells and systems.
func slashed(text string) string {
	return strings.NewReplacer(`\`, "/", `"`, "", "'", "").Replace(strings.ToLower(text))
}

// risk says why a command that runs in dir must be asked about each time, or "". It reads
// the line alone, to catch what people write: it is no defence against a disguise.
func risk(command, dir string) string {
	switch line := slashed(command); {
	case risky().download.MatchString(line):
		return "it pipes a download into a shell"
	case risky().privilege.MatchString(line):
		return "it raises privileges"
	case deletesOutside(strings.ReplaceAll(line, dir+"/", "$pwd/")):
		return "it deletes outside its folder"
	}
	return ""
}

func deletesOutside(line string) bool {
	at := "."
	for _, step := range risky().step.FindAllStringSubmatch(line, -1) {
		name, words := step[1], strings.Fields(step[2])
		if name == "find" {
			feedsRemoval := strings.Contains(line, "xargs") && slices.Contains(strings.Fields(line), "rm")
			if !slices.Contains(words, "-delete") && !slices.Contains(words, "rm") && !feedsRemoval {
				continue
			}
			// Its folders come before its tests.
			words = words[:max(slices.IndexFunc(words, func(word string) bool { return len(word) > 2 && word[0] == '-' }), min(1, len(words)))]
		}
		for _, word := range words {
			if strings.ContainsAny(word, "<>") {
				break
			}
			isSwitch := len(word) == 2 && word[0] == '/' && name != "rm" // as in rd /s /q
			switch target := locate(at, word); {
			case word[0] == '-' || isSwitch:
			case name == "cd" || name == "pushd":
				at = target
			case target == ".." || strings.HasPrefix(target, "../"):
				return true
			}
		}
	}
	return false
}

// locate gives a word's path from the command's folder. What is absolute, or starts
// with a variable, may be anywhere.
func locate(at, word string) string {
	for _, here := range []string{"$pwd", "${pwd}", "%cd%"} {
		if rest, ok := strings.CutPrefix(word, here); ok {
			word = "." + rest
		}
	}
	if strings.IndexAny(word, "/~$%`") == 0 || strings.Index(word, ":") == 1 {
		return ".."
	}
	return path.Join(at, word)
}
