package proc

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// Shell returns a Spec in which the system's shell runs commandLine. The caller fills in Dir and Env.
func Shell(commandLine string) Spec {
	return Spec{Path: shellPath(), Args: append(shellFlags(), commandLine)}
}

// shellFlags skip the user's AutoRun commands, and make cmd.exe strip just the outer quotes from the line.
func shellFlags() []string { return []string{"/d", "/s", "/c"} }

func shellPath() string {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		system = `C:\Windows\System32`
	}
	return filepath.Join(system, "cmd.exe")
}

func isAbs(path string) bool { return filepath.IsAbs(path) }

// batchUnsafe is what cmd.exe may act on even between quotes, once a batch file expands its path or arguments.
const batchUnsafe = "&|<>^%!\"\r\n"

var errBatchUnsafe = errors.New(`a batch file cannot be run safely when its path or an argument holds a line break or one of & | < > ^ % ! " ( )`)

// commandLine returns the program and the line for CreateProcess. cmd.exe does not follow the usual quoting rules,
// so its line is passed as written.
func commandLine(spec Spec) (program, line string, err error) {
	flags := shellFlags()
	throughShell := func(shell, line string) string {
		return windows.EscapeArg(shell) + " " + strings.Join(flags, " ") + ` "` + line + `"`
	}
	// Windows disregards dots and spaces at the end of a name.
	name := strings.ToLower(strings.TrimRight(filepath.Base(spec.Path), ". "))
	switch extension := filepath.Ext(name); {
	case name == "cmd.exe" && len(spec.Args) == len(flags)+1 && slices.Equal(spec.Args[:len(flags)], flags):
		return spec.Path, throughShell(spec.Path, spec.Args[len(flags)]), nil
	case extension == ".cmd" || extension == ".bat":
		if line, err = batchLine(spec); err != nil {
			return "", "", err
		}
		shell := shellPath()
		return shell, throughShell(shell, line), nil
	default:
		return spec.Path, windows.ComposeCommandLine(append([]string{spec.Path}, spec.Args...)), nil
	}
}

func batchLine(spec Spec) (string, error) {
	// The path is always quoted, so it may hold parentheses, as "Program Files (x86)" does.
	if strings.ContainsAny(spec.Path, batchUnsafe) || strings.ContainsAny(strings.Join(spec.Args, ""), batchUnsafe+"()") {
		return "", errBatchUnsafe
	}
	// cmd.exe itself would start, and report a missing file only in its output.
	path, err := windows.UTF16PtrFromString(spec.Path)
	if err != nil {
		return "", err
	}
	if _, err := windows.GetFileAttributes(path); err != nil {
		return "", err
	}
	words := []string{`"` + filepath.Clean(spec.Path) + `"`}
	for _, arg := range spec.Args {
		words = append(words, windows.EscapeArg(arg))
	}
	return strings.Join(words, " "), nil
}

// environmentBlock lays out env as CreateProcess wants it: sorted by name, with two NULs at the end even if empty.
func environmentBlock(env []string) []uint16 {
	sorted := slices.SortedFunc(slices.Values(env), func(a, b string) int { return cmp.Compare(envName(a), envName(b)) })
	return utf16.Encode([]rune(strings.Join(sorted, "\x00") + "\x00\x00"))
}
