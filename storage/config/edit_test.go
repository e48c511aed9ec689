package config_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/storage/config"
)

func pathsIn(folder string) config.Paths {
	return config.Paths{Data: folder, File: filepath.Join(folder, "config.json")}
}

func pathsWith(t *testing.T, content string) config.Paths {
	t.Helper()
	paths := pathsIn(t.TempDir())
	if err := os.WriteFile(paths.File, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return paths
}

func wantContent(t *testing.T, file, want string) {
	t.Helper()
	if got, err := os.ReadFile(file); err != nil || string(got) != want {
		t.Errorf("the file holds %.300q (%v), want %.300q", got, err, want)
	}
}

func TestAllowingKeepsTheRestOfTheFile(t *testing.T) {
	const layout = "// Mine, é\n{\n\t\"governance\": {\n\t\t\"models\": {\n\t\t\t\"neverAsk\": [\"b\"],\n\t\t\t\"allow\": [\n\t\t\t\t\"a\"%s\n\t\t\t],\n\t\t},\n\t},\n\t\"later\": 1.0\n}"
	for name, save := range map[string]func(string) string{
		"plain":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":           func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"UTF-16":       func(s string) string { return inUTF16("\ufeff"+s, binary.LittleEndian) },
	} {
		paths := pathsWith(t, save(fmt.Sprintf(layout, " // cheap")))
		if err := config.AllowModels(t.Context(), paths, builtIn, []string{"a", "b", "c", "c"}); err != nil {
			t.Fatal(name, err)
		}
		wantContent(t, paths.File, save(fmt.Sprintf(layout, ", // cheap\n\t\t\t\t\"c\"")))
	}
}

func TestAllowingCreatesAMissingFile(t *testing.T) {
	paths := pathsIn(filepath.Join(t.TempDir(), "new"))
	if err := config.AllowModels(t.Context(), paths, builtIn, []string{"a", "b"}); err != nil {
		t.Fatal(err)
	}
	wantContent(t, paths.File, "{\n  \"governance\": {\n    \"models\": {\n      \"allow\": [\n        \"a\",\n        \"b\"\n      ]\n    }\n  }\n}\n")
}

func TestAllowingNeverOverwritesAFaultyFileOrMakesOne(t *testing.T) {
	for content, id := range map[string]string{
		`{"governance": {`: "a", `{"governance": {"dailyLimit": 1}}`: "a", `{"schemaVersion": 2}`: "a",
		"{}" + strings.Repeat(" ", 1<<20): "a", "{}": "",
	} {
		paths := pathsWith(t, content)
		if err := config.AllowModels(t.Context(), paths, builtIn, []string{id}); !contract.HasCode(err, contract.ConfigInvalid) {
			t.Errorf("%.40q: %v", content, err)
		}
		wantContent(t, paths.File, content)
	}
}

func TestProcessesEditingAtOnceLoseNothing(t *testing.T) {
	const processes, editsEach = 3, 10
	if folder := os.Getenv("TEST_EDIT_FOLDER"); folder != "" {
		for i := range editsEach {
			if err := config.AllowModels(t.Context(), pathsIn(folder), builtIn, []string{fmt.Sprintf("m-%d-%d", os.Getpid(), i)}); err != nil {
				t.Fatal(err)
			}
		}
		return
	}
	paths := pathsWith(t, "{\n  // Mine\n}\n")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	for range processes {
		editor := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
		editor.Env, editor.Stderr = append(os.Environ(), "TEST_EDIT_FOLDER="+paths.Data), os.Stderr
		go func() { done <- editor.Run() }()
	}
	for range processes {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
	content, _ := os.ReadFile(paths.File)
	loaded, err := config.Load(paths.File, builtIn)
	if err != nil || len(loaded.Governance.Models.Allow) != processes*editsEach || !strings.HasPrefix(string(content), "{\n  // Mine\n") {
		t.Errorf("%v:\n%s", err, content)
	}
}
