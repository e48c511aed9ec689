package roles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/execution/turn"
)

func TestRoleFiles(t *testing.T) {
	const good = "---\ndescription: Ours\nbackend: Codex\n---\nOne.\n\n---\nTwo.\n"
	want := Role{Name: "r", Path: "r.md", Description: "Ours", Backend: "codex", Text: "One.\n\n---\nTwo."}
	for _, saved := range []string{good, "\n" + good, "\ufeff" + strings.ReplaceAll(good, "\n", "\r\n"), "\xff\xfe" + strings.Join(strings.Split(good, ""), "\x00") + "\x00"} {
		if got, err := (Role{Name: "r", Path: "r.md"}).parse([]byte(saved)); got != want {
			t.Errorf("%q gives %+v, %v", saved, got, err)
		}
	}
	for saved, fault := range map[string]string{
		"Words.":                      "r.md:1: Start the file",
		"---\ndescription: d\nWords.": "r.md:1: The front matter has no end",
		"---\n---\nWords.":            "r.md:1: The front matter needs a description",
		"---\nmodel: m\ndescription: a: b\n---\nWords.": "r.md:3: The front matter is not YAML",
		"---\ndescription: d\nmodel: [m\n---\nWords.":   "r.md:3: The front matter is not YAML",
		"---\ndescription: d\nmodel: [m]\n---\nWords.":  "r.md:3: The value of model",
		"---\ndescription: d\nmodell: m\n---\nWords.":   "r.md:3: There is no key \"modell\". Did you mean model?",
		"---\nmodel: a\nmodel: b\n---\nWords.":          "r.md:3: The key model is there twice",
		"---\ndescription: d\n---\n":                    "r.md:3: There are no instructions",
	} {
		if _, err := (Role{Name: "r", Path: "r.md"}).parse([]byte(saved)); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("%q gives %v, want %s", saved, err, fault)
		}
	}
}

func TestArgumentsComeBeforeTheRole(t *testing.T) {
	role := Role{Backend: "codex", Model: "m", Effort: "high"}
	for given, want := range map[turn.Want]turn.Want{
		{}:                                {Backend: "codex", Model: "m", Effort: "high"},
		{Backend: "auto", Effort: "low"}:  {Backend: "codex", Model: "m", Effort: "low"},
		{Model: "other"}:                  {Backend: "codex", Model: "other", KeptEffort: "high"},
		{Backend: "claude"}:               {Backend: "claude", KeptEffort: "high"},
		{Backend: "codex", Resumed: true}: {Backend: "codex", Resumed: true},
	} {
		if got := role.Prefer(given); got != want {
			t.Errorf("%+v gives %+v", given, got)
		}
	}
}

func TestTheNearestRoleWins(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{File("tests"), File("secrets"), "data/roles/tests.md", "data/roles/skeptic.md"} {
		file := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte("---\ndescription: d\n---\nWords."), 0o600) != nil {
			t.Fatal("cannot write", file)
		}
	}
	listing, got := In(root, filepath.Join(root, "data")).List(), ""
	for _, role := range listing.Roles {
		got += role.Name + ":" + role.Source + " "
	}
	if got != "architect:built-in performance:built-in secrets:repository security:built-in skeptic:user tests:repository " || len(listing.Warnings) > 0 {
		t.Errorf("got %s with %q", got, listing.Warnings)
	}
}
