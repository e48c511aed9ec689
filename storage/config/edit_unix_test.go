//go:build !windows

package config_test

import (
	"os"
	"testing"

	"coagent8/storage/config"
)

func TestAllowingKeepsALinkAndItsTargetsMode(t *testing.T) {
	target, paths := pathsWith(t, `{"governance": {"models": {"allow": null}}}`).File, pathsIn(t.TempDir())
	if err := os.Chmod(target, 0o640); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, paths.File); err != nil {
		t.Fatal(err)
	}
	if err := config.AllowModels(t.Context(), paths, builtIn, []string{"a"}); err != nil {
		t.Fatal(err)
	}
	wantContent(t, target, `{"governance": {"models": {"allow": ["a"]}}}`)
	if link, err := os.Readlink(paths.File); err != nil || link != target {
		t.Errorf("the link leads to %q (%v)", link, err)
	}
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o640 {
		t.Errorf("the target is now %v (%v)", info, err)
	}
}
