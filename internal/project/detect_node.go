package project

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"coagent8/internal/jsonc"
)

type packageFile struct {
	// Scripts may hold lists, which people use as comments.
	Scripts        map[string]json.RawMessage `json:"scripts"`
	PackageManager string                     `json:"packageManager"`
}

func (s *survey) packageFile(name string) (file packageFile, ok bool) {
	document, err := jsonc.Parse([]byte(s.read(name)))
	return file, err == nil && json.Unmarshal(document.Get(), &file) == nil
}

func (p packageFile) script(name string) (script string) {
	_ = json.Unmarshal(p.Scripts[name], &script) // What is no string is no script.
	return strings.TrimSpace(script)
}

var runsScript = pattern(`\b(?:npm|pnpm|yarn|bun) +(?:run +)?([\w:.-]+)`)

// expanded is a script followed by all the others that it runs.
func (p packageFile) expanded(name string) (names, scripts []string) {
	names = []string{name}
	for i := 0; i < len(names); i++ {
		script := p.script(names[i])
		scripts = append(scripts, script)
		next := []string{"pre" + names[i], "post" + names[i]}
		for _, call := range runsScript().FindAllStringSubmatch(script, -1) {
			next = append(next, call[1])
		}
		for _, name := range next {
			if p.script(name) != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, scripts
}

var (
	placeholder = pattern(`^(?:(?:echo\b(?:"[^"]*"|'[^']*'|[^&|;"'])*|exit \d+|true|:)\s*(?:&&|;|$)\s*)+$`)
	watches     = pattern(`(?:^|\s)--watch(?:All)?(?:=true)?(?:\s|$)|\b(?:nodemon|vitest (?:watch|dev)|cypress open)\b|\b(?:tsc|mocha|vitest|ava)\b[^&|;]* -w\b`)
	rewrites    = pattern(`\s--(?:fix|write|apply|updateSnapshot)(?:\s|$)|\b(?:jest|vitest)\b[^&|;]* -u\b`)
	runsOnce    = pattern(`\bvitest run\b|--run\b|--no-watch|--watch(?:All)?[= ]false|--single-run|\bCI=(?:true|1)`)
	// onceFlags are for the runners that watch by default. A flag reaches only a
	// script's last command.
	onceFlags = map[string]func() *regexp.Regexp{
		"--run":            pattern(`(?:^|\s)vitest(?:\s[^&|;]*)?$`),
		"--watchAll=false": pattern(`\b(?:react-scripts|craco|react-app-rewired) test\b[^&|;]*$`),
		"--watch=false":    pattern(`\bng test\b[^&|;]*$`),
		"--single-run":     pattern(`\bkarma start\b[^&|;]*$`),
	}
)

// unfit says why a script will not do as a check, or "".
func (p packageFile) unfit(name string) string {
	_, scripts := p.expanded(name)
	switch {
	case !slices.ContainsFunc(scripts, func(script string) bool { return !placeholder().MatchString(script) }):
		return "is only a placeholder"
	case slices.ContainsFunc(scripts, func(script string) bool { return watches().MatchString(script) && !runsOnce().MatchString(script) }):
		return "watches for changes, and would never end"
	case slices.ContainsFunc(scripts, rewrites().MatchString):
		return "rewrites files"
	}
	return ""
}

func nodeChecks(s *survey) bool {
	if !s.has("package.json") {
		return false
	}
	file, ok := s.packageFile("package.json")
	if !ok {
		s.skip("%s cannot be read as a package's JSON. Mend it, and run this again.", s.name("package.json"))
		return false
	}
	test := s.fitScript(file, "test", "test:ci", "test:run", "test:once", "test:unit")
	covered, _ := file.expanded(test)
	for _, names := range [][]string{{"lint", "lint:check", "lint:ci"}, {"typecheck", "type-check", "check-types", "test:types"}} {
		if name := s.fitScript(file, names...); name != "" && !slices.Contains(covered, name) {
			s.addScript(file, name)
		}
	}
	if test != "" {
		s.addScript(file, test)
	}
	return test != ""
}

// fitScript returns the first of the scripts that will do, or "".
func (s *survey) fitScript(file packageFile, names ...string) string {
	for _, name := range names {
		if file.script(name) == "" {
			continue
		}
		reason := file.unfit(name)
		if reason == "" {
			return name
		}
		s.skip("The script %q in %s %s.", name, s.name("package.json"), reason)
	}
	return ""
}

func (s *survey) addScript(file packageFile, name string) {
	script, manager := file.script(name), s.packageManager(file)
	command := manager + " run " + name
	// `bun test` is Bun's own runner, not the script.
	if name == "test" && manager != "bun" {
		command = manager + " test"
	}
	for _, flag := range slices.Sorted(maps.Keys(onceFlags)) {
		if onceFlags[flag]().MatchString(script) && !runsOnce().MatchString(script) {
			if manager == "npm" {
				command += " --"
			}
			command += " " + flag
		}
	}
	s.add(command, "package.json", script)
}

var lockOwners = map[string]string{"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}

// packageManager looks above the folder too, since a workspace has one lock file.
func (s *survey) packageManager(file packageFile) string {
	lock := s.nearest("pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json")
	top, _ := s.packageFile(path.Join(path.Dir(lock), "package.json"))
	named, _, _ := strings.Cut(cmp.Or(file.PackageManager, top.PackageManager), "@")
	if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, named) {
		return named
	}
	return cmp.Or(lockOwners[path.Base(lock)], "npm")
}
