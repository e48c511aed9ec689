//go:build !windows

package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func scripts(members string) string { return `{"scripts": {` + members + `}}` }

func commandsOf(found Detected) string {
	var commands []string
	for _, check := range found.Checks {
		commands = append(commands, check.Command)
	}
	return strings.Join(commands, "; ")
}

func TestDetect(t *testing.T) {
	const goChecks, unittest = "go vet ./...; go test ./...", "class T(unittest.TestCase): pass"
	jest := scripts(`"test": "jest"`)
	for name, c := range map[string]struct {
		files                 files
		folder, want, skipped string
	}{
		"nothing": {files: files{"README.md": ""}},
		"Go":      {files: files{"go.mod": "", "Makefile": "test:\n"}, want: goChecks},
		"Go workspace": {
			files: files{"go.work": "go 1.22\nuse ./a // one\nuse (\n\t.\n\t\"./b/c\"\n\t// ./old\n\t../out\n)\n", "a/go.mod": ""},
			want:  "go vet ./a/... ./... ./b/c/...; go test ./a/... ./... ./b/c/...", skipped: `"../out"`,
		},

		"npm":          {files: files{"package.json": scripts(`"//": ["note"], "test": "jest -w 2", "lint": "eslint .", "type-check": "tsc", "start": "x"`)}, want: "npm run lint; npm run type-check; npm test"},
		"placeholder":  {files: files{"package.json": scripts(`"test": "echo \"Error: no test specified\" && exit 1"`)}, skipped: "placeholder"},
		"always green": {files: files{"package.json": scripts(`"test": "exit 0"`)}, skipped: "placeholder"},
		"echo first":   {files: files{"package.json": scripts(`"test": "echo go && mocha"`)}, want: "npm test"},
		"watch":        {files: files{"package.json": scripts(`"test": "npm run unit", "unit": "jest --watchAll"`)}, skipped: "watches"},
		"watch or CI":  {files: files{"package.json": scripts(`"test": "mocha -w", "test:ci": "mocha"`)}, want: "npm run test:ci", skipped: "watches"},
		"no watch":     {files: files{"package.json": scripts(`"test": "react-scripts test --watchAll=false"`)}, want: "npm test"},
		"React":        {files: files{"package.json": scripts(`"test": "react-scripts test"`)}, want: "npm test -- --watchAll=false"},
		"fixing lint":  {files: files{"package.json": scripts(`"lint": "eslint --fix ."`)}, skipped: "rewrites"},
		"lint in test": {files: files{"package.json": scripts(`"lint": "eslint .", "test": "npm run lint && jest"`)}, want: "npm test"},
		"circular":     {files: files{"package.json": scripts(`"test": "npm run a", "a": "npm test"`)}, want: "npm test"},
		"broken JSON":  {files: files{"package.json": `{"scripts": `}, skipped: "cannot be read"},
		"pnpm":         {files: files{"package.json": scripts(`"test": "vitest"`), "pnpm-lock.yaml": ""}, want: "pnpm test --run"},
		"Yarn":         {files: files{"package.json": scripts(`"test": "vitest run"`), "yarn.lock": ""}, want: "yarn test"},
		"named":        {files: files{"package.json": `{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}`, "package-lock.json": ""}, want: "yarn test"},
		"odd manager":  {files: files{"package.json": `{"packageManager": "sh@1", "scripts": {"test": "jest"}}`}, want: "npm test"},
		"member":       {files: files{"pnpm-lock.yaml": "", "go.mod": "", "packages/a/package.json": jest}, folder: "packages/a", want: "pnpm test"},

		"no Python tests": {files: files{"pyproject.toml": "[project]\n"}},
		"pytest":          {files: files{"setup.py": "", "tests/unit/test_a.py": ""}, want: "python3 -m pytest"},
		"in the package":  {files: files{"setup.py": "", "pkg/tests/test_a.py": ""}, want: "python3 -m pytest"},
		"unittest":        {files: files{"tests/test_a.py": unittest}, want: "python3 -m unittest discover -s tests"},
		"run by pytest":   {files: files{"requirements.txt": "pytest\n", "tests/test_a.py": unittest}, want: "python3 -m pytest"},
		"Django":          {files: files{"manage.py": ""}, want: "python3 manage.py test"},
		"venv": {
			files: files{"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]\n", ".venv/pyvenv.cfg": "", "uv.lock": ""},
			want:  ".venv/bin/python -m ruff check --no-fix .; .venv/bin/python -m pytest",
		},
		"venv above": {files: files{"venv/pyvenv.cfg": "", "api/setup.py": "", "api/test_a.py": ""}, folder: "api", want: "../venv/bin/python -m pytest"},
		"uv":         {files: files{"pyproject.toml": "", "uv.lock": "", "test_a.py": ""}, want: "uv run --frozen python -m pytest"},
		"Poetry":     {files: files{"pyproject.toml": "[tool.poetry]\n", "test_a.py": ""}, want: "poetry run python -m pytest"},

		"Cargo":           {files: files{"Cargo.toml": "[package]\nversion.workspace = true\n"}, want: "cargo test"},
		"Cargo workspace": {files: files{"Cargo.toml": "[workspace]\n", "crates/a/Cargo.toml": ""}, want: "cargo test --workspace"},
		"Maven":           {files: files{"pom.xml": ""}, want: "mvn -B test"},
		"Maven wrapper":   {files: files{"pom.xml": "", "mvnw": ""}, want: "./mvnw -B test"},
		"Gradle":          {files: files{"settings.gradle": "", "app/build.gradle": ""}, want: "gradle --no-daemon test"},
		"Gradle wrapper":  {files: files{"gradlew": "", "app/build.gradle.kts": ""}, folder: "app", want: "../gradlew --no-daemon test"},

		"Make":       {files: files{"Makefile": "all:\nlint \\\n test: all\n\ttrue\n", "web/package.json": jest}, want: "make test"},
		"Make check": {files: files{"GNUmakefile": "check::", "Makefile": "test:\n"}, want: "make check"},
		"no target":  {files: files{"Makefile": ".PHONY: test\ntest := 1\ncheck ::= 2\n# test:\nunit-test:\n\techo test: x\n"}, skipped: "no target"},

		"two stacks": {files: files{"go.mod": "", "package.json": jest, "web/package.json": jest}, want: goChecks + "; npm test"},
		"parts": {
			files: files{"go.mod": "", "apps/web/package.json": jest, "examples/package.json": jest, "sub/.git": "", "sub/package.json": jest, "a b/package.json": jest},
			want:  goChecks + "; cd apps/web && npm test", skipped: `"a b"`,
		},
	} {
		for saved, save := range map[string]func(string) string{
			"plainly":    func(content string) string { return content },
			"on Windows": func(content string) string { return "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n") },
		} {
			t.Run(name+" "+saved, func(t *testing.T) {
				contents := files{}
				for file, content := range c.files {
					contents[file] = save(content)
				}
				found := Detect(folderWith(t, contents), c.folder)
				if diff := cmp.Diff(c.want, commandsOf(found)); diff != "" {
					t.Errorf("commands (-want +got):\n%s", diff)
				}
				if skipped := strings.Join(found.Skipped, "\n"); !strings.Contains(skipped, c.skipped) || c.skipped == "" && skipped != "" {
					t.Errorf("skipped %q, want %q", skipped, c.skipped)
				}
			})
		}
	}
}

func TestDetectRunsAWrapperThatLostItsMode(t *testing.T) {
	root := folderWith(t, files{"build.gradle": "", "gradlew": ""})
	if err := os.Chmod(filepath.Join(root, "gradlew"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := commandsOf(Detect(root, "")); got != "sh gradlew --no-daemon test" {
		t.Fatalf("got %q", got)
	}
}

func TestDetectLooksNoHigherThanTheTop(t *testing.T) {
	outside := folderWith(t, files{"mvnw": "", "repo/pom.xml": ""})
	if got := commandsOf(Detect(filepath.Join(outside, "repo"), "")); got != "mvn -B test" {
		t.Fatalf("got %q", got)
	}
}
