package checks

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/security"
	"coagent8/workspace/internal/relocate"
)

const (
	noteUnconfined = "It ran unconfined: limiting its writes takes Landlock, on Linux 6.2 or later."
	noteDenied     = `It may write only to the checkout, $TMPDIR and the usual build caches. ` +
		`If it needs another folder, add that to "checks.writable" in your coagent8 settings.`
)

// Confinement limits where commands may write, on a system that can: to
// Options.Dir, Temp, Writable, harmless devices and the usual build caches.
// Reading, the network, and a file's mode and times are not limited.
type Confinement struct {
	// Temp is a private temporary folder. Run makes it and points TMPDIR and
	// the like at it; the caller removes it.
	Temp string
	// Writable is the user's checks.writable, as written. A missing path is
	// made as a folder.
	Writable []string
	// Protected are folders that no build cache may be, hold or lie in.
	Protected []string
}

// limits is a Confinement worked out for one Run. The zero value limits nothing.
type limits struct {
	// writable is empty where the system cannot confine.
	writable []string
	warnings []string
}

// runConfined is run under options.Confine. enforce is whether the system can.
func runConfined(ctx context.Context, options Options, enforce bool) []Result {
	var results []Result
	if err := options.confine(enforce); err != nil {
		results = unstarted(options, "Its temporary folder could not be made: "+err.Error())
	} else {
		results = run(ctx, options)
	}
	for i := range results {
		result := &results[i]
		result.Confined = new(enforce)
		switch {
		case !enforce && result.Status == NotRun:
			result.AddNote("It would have run unconfined.")
		case !enforce:
			result.AddNote(noteUnconfined)
		case result.Status == Fail && !result.Unfixable && mentionsDenial(result.Output):
			result.AddNote(noteDenied)
		}
		for _, warning := range options.limits.warnings {
			result.AddNote(security.Clean(warning))
		}
	}
	return results
}

func unstarted(options Options, reason string) []Result {
	if len(options.Commands) == 0 {
		return unprepared(notRun(options.Prepare, reason), nil)
	}
	results := make([]Result, len(options.Commands))
	for i, command := range options.Commands {
		results[i] = notRun(command, reason)
	}
	return results
}

// confine makes the folders that commands need, and sets Env and limits.
func (o *Options) confine(enforce bool) error {
	temp := o.Confine.Temp
	if err := os.MkdirAll(temp, 0o700); err != nil {
		return err
	}
	for _, name := range []string{"TMPDIR", "TMP", "TEMP", "GOTMPDIR"} {
		o.Env = o.Env.With(name, temp)
	}
	if !enforce {
		return nil
	}
	paths := []string{o.Dir, temp}
	for _, written := range o.Confine.Writable {
		if path, problem := writablePath(o.Env, written); problem == "" {
			paths = append(paths, path)
		} else {
			o.limits.warnings = append(o.limits.warnings, fmt.Sprintf("%q in checks.writable was ignored: %s.", written, problem))
		}
	}
	needs := surveyNeeds(*o)
	paths = append(paths, defaultWritable(*o, needs)...)
	o.limits.writable = outermost(paths)
	if needs.any(gradleSigns + " " + mavenSigns) {
		// Java ignores TMPDIR, and a Gradle daemon that already runs is not confined.
		o.Env = withOption(o.Env, "JAVA_TOOL_OPTIONS", `-Djava.io.tmpdir="`+temp+`"`)
		o.Env = withOption(o.Env, "GRADLE_OPTS", "-Dorg.gradle.daemon=false")
	}
	return nil
}

func withOption(env security.Env, name, option string) security.Env {
	return env.With(name, strings.TrimSpace(env.Get(name)+" "+option))
}

func writablePath(env security.Env, written string) (path, problem string) {
	path = env.ExpandHome(written)
	if !filepath.IsAbs(path) {
		return "", "it is relative, so start it with / or ~/"
	}
	if _, err := os.Stat(path); err != nil {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return "", err.Error()
		}
	}
	return path, ""
}

// defaultWritable lists the devices and the build caches that are safe to open.
func defaultWritable(options Options, needs needs) []string {
	paths := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"}
	env := options.Env
	protected := resolveAll(options.Confine.Protected)
	personal := resolveAll([]string{env.Home(), configHome(env)})
	programs := resolveAll(filepath.SplitList(env.Get("PATH")))
	for _, cache := range append(buildCaches(env), cache{paths: []string{"/dev/shm"}}) {
		for _, path := range cache.paths {
			if !filepath.IsAbs(path) {
				continue
			}
			target := resolve(path)
			holds := func(folder string) bool { return within(folder, target) }
			overlaps := func(folder string) bool { return holds(folder) || within(target, folder) }
			if slices.ContainsFunc(protected, overlaps) || slices.ContainsFunc(personal, holds) || slices.Contains(programs, target) {
				continue
			}
			if needs.any(cache.signs) {
				_ = os.MkdirAll(path, 0o700) // The tool will say so if it misses the folder.
			}
			paths = append(paths, path)
		}
	}
	return paths
}

// outermost leaves out each path that is reached through another one. It needs
// no rule of its own, and a command could swap it for a link to anywhere.
func outermost(paths []string) []string {
	targets := make([]string, len(paths))
	for i, path := range paths {
		targets[i] = resolve(path)
	}
	var kept []string
	for i, path := range paths {
		if !reachedThrough(filepath.Clean(path), targets) {
			kept = append(kept, targets[i])
		}
	}
	return kept
}

func reachedThrough(path string, folders []string) bool {
	parent := filepath.Dir(path)
	if parent == path {
		return false
	}
	target := resolve(parent)
	return slices.ContainsFunc(folders, func(folder string) bool { return within(target, folder) }) || reachedThrough(parent, folders)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string { return relocate.Resolve(filepath.Clean(path)) }

func resolveAll(paths []string) []string {
	var targets []string
	for _, path := range paths {
		if filepath.IsAbs(path) {
			targets = append(targets, resolve(path))
		}
	}
	return targets
}

// within reports whether path is folder or lies in it.
func within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func mentionsDenial(output string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc([]string{"permission denied", "eacces", "accessdeniedexception"},
		func(phrase string) bool { return strings.Contains(output, phrase) })
}

// AddNote appends a sentence, which must be safe to show.
func (r *Result) AddNote(sentence string) {
	if sentence == "" {
		return
	}
	if r.Note != "" {
		sentence = strings.TrimSuffix(r.Note, ".") + ". " + sentence
	}
	r.Note = sentence
}
