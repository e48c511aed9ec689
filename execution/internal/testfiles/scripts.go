package testfiles

import (
	"path"
	"slices"
	"strings"

	"coagent8/internal/project"
)

const (
	// interpreters take a script as an argument.
	interpreters = "sh bash zsh dash python py node ruby perl php lua pwsh powershell tsx ts-node bun source . call"
	// wrappers come before the program that they run.
	wrappers = "env exec time timeout nice sudo xvfb-run npx uv poetry pipenv bundle pnpm yarn run"
)

// namedScripts are the files that command lines run as programs. One that is only an
// argument, as in `ruff check app.py`, is the code under test.
func namedScripts(folder string, lines ...string) (scripts project.Patterns) {
	for _, line := range lines {
		here := folder
		for _, words := range simpleCommands(line) {
			at := slices.IndexFunc(words, func(word string) bool {
				return !strings.ContainsRune("-0123456789", rune(word[0])) && !strings.Contains(word, "=") && !among(wrappers, word)
			})
			if at < 0 {
				continue
			}
			program, rest := words[at], words[at+1:]
			if program == "cd" && len(rest) > 0 {
				here = path.Join(here, rest[0])
			} else if inner := after(rest, "-c -ec -lc"); inner != "" && strings.HasSuffix(program, "sh") {
				scripts = append(scripts, namedScripts(here, inner)...)
			} else if script := path.Join(here, scriptOf(program, rest)); script != path.Join(".", here) && script != here {
				scripts = append(scripts, script)
			}
		}
	}
	return scripts
}

func scriptOf(program string, arguments []string) string {
	name := strings.TrimSuffix(path.Base(program), ".exe")
	switch {
	case name == "go" || name == "deno":
		return firstPath(arguments[min(slices.Index(append(slices.Clip(arguments), "run"), "run")+1, len(arguments)):])
	case name == "make":
		return after(arguments, "-f --file")
	case among(interpreters, name) || among(interpreters, strings.TrimRight(name, "0123456789.")):
		if after(arguments, "-m") != "" || name == "bun" && slices.Contains(arguments, "test") {
			return "" // What follows a test runner is under test.
		}
		return firstPath(arguments)
	case strings.ContainsAny(program, "/."):
		return program
	}
	return ""
}

// firstPath passes over an option's value, such as pipefail, if a later word looks more like a file.
func firstPath(arguments []string) string {
	plain := slices.DeleteFunc(slices.Clone(arguments), func(word string) bool { return word[0] == '-' })
	if len(plain) == 0 {
		return ""
	}
	if plain[0] == arguments[0] {
		return plain[0]
	}
	return plain[max(slices.IndexFunc(plain, func(word string) bool { return strings.ContainsAny(word, "/.") }), 0)]
}

// after is the value of one of some options.
func after(words []string, options string) string {
	if at := slices.IndexFunc(words, func(word string) bool { return among(options, word) }); at >= 0 && at+1 < len(words) {
		return words[at+1]
	}
	return ""
}

// simpleCommands gives the words of each. It knows quotes, and takes a backslash for Windows's
// separator, unless it continues the line.
func simpleCommands(line string) (commands [][]string) {
	var words []string
	var word strings.Builder
	var quote rune
	for _, r := range strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", " ", `\`, "/").Replace(line) + ";" {
		ends := strings.ContainsRune(";&|()\n", r)
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || !ends && r != ' ' && r != '\t':
			word.WriteRune(r)
		default:
			if word.Len() > 0 {
				words = append(words, word.String())
				word.Reset()
			}
			if ends {
				commands, words = append(commands, words), nil
			}
		}
	}
	return commands
}
