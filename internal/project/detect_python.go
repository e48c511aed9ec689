package project

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
)

var (
	pythonTest    = pattern(`^(?:test_.*|.*_test|tests?)\.py$`)
	ruffSection   = pattern(`(?m)^\s*\[tool\.ruff[\].]`)
	poetrySection = pattern(`(?m)^\s*\[tool\.poetry[\].]`)
	pytestSection = pattern(`(?m)^\s*\[(?:tool[.:])?pytest[\].]`)
)

func pythonChecks(s *survey) bool {
	var settings string
	files := []string{
		"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "Pipfile", "manage.py",
		"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "conftest.py",
	}
	for _, name := range files {
		if s.has(name) {
			settings += s.read(name) + "\n"
		}
	}
	test := s.firstPythonTest()
	source := cmp.Or(s.first(files...), test)
	if source == "" {
		return false
	}
	python := s.python(settings)
	if ruffSection().MatchString(settings) || s.first("ruff.toml", ".ruff.toml") != "" {
		// The settings may have it mend what it finds.
		s.add(python+" -m ruff check --no-fix .", cmp.Or(s.first("ruff.toml", ".ruff.toml"), source), "")
	}
	pytest := strings.Contains(settings, "pytest") || s.first("pytest.ini", "conftest.py") != "" || s.nearest("tests/conftest.py") == "tests/conftest.py"
	switch folder, name := path.Split(test); {
	case s.has("manage.py") && !pytest:
		s.add(python+" manage.py test", "manage.py", "")
	case test == "" && !pytestSection().MatchString(settings):
		return false
	// Unlike pytest, an older unittest passes when it finds nothing, so the file must be one that it finds.
	case !pytest && strings.HasPrefix(name, "test") && plainPath().MatchString(test) && strings.Contains(s.read(test), "TestCase"):
		s.add(python+" -m unittest discover -s "+path.Clean(folder), test, "")
	default:
		s.add(python+" -m pytest", source, "")
	}
	return true
}

// firstPythonTest looks in the usual places, and no deeper than it is cheap to.
func (s *survey) firstPythonTest() string {
	folders := []string{"tests", "test", "."}
	for i := 0; i < len(folders); i++ {
		for _, entry := range s.list(folders[i]) {
			switch name := path.Join(folders[i], entry.Name()); {
			case !entry.IsDir() && pythonTest().MatchString(entry.Name()):
				return name
			case !entry.IsDir():
			case i < 2:
				folders = append(folders, name)
			case i == 2 && s.first("pyproject.toml", "setup.py") != "" && !strings.HasPrefix(name, "."):
				folders = append(folders, name+"/tests")
			}
		}
	}
	return ""
}

// python returns how to start the project's interpreter, with nothing activated.
func (s *survey) python(settings string) string {
	program, system := "bin/python", "python3"
	if windows {
		program, system = "Scripts/python.exe", "python"
	}
	// An environment that exists needs no tool, and no download.
	if marker := s.nearest(".venv/pyvenv.cfg", "venv/pyvenv.cfg", "env/pyvenv.cfg"); marker != "" {
		return filepath.FromSlash(path.Join(path.Dir(marker), program))
	}
	switch {
	case s.nearest("uv.lock") != "":
		return "uv run --frozen python"
	case s.has("poetry.lock") || poetrySection().MatchString(settings):
		return "poetry run python"
	}
	return system
}
