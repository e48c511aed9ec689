package workspace

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
)

// notCode matches prose, and what only a CI service runs. A name there says
// nothing about what a check needs.
var notCode = []string{
	"*.md", "*.mdx", "*.markdown", "*.rst", "*.adoc", "*.asciidoc", "*.org",
	"README", "CHANGELOG", "CHANGES", "HISTORY", "NEWS", "CONTRIBUTING", "INSTALL",
	".github/workflows/**", ".github/actions/**", ".github/*.y*ml", ".gitea/workflows/**", ".forgejo/workflows/**",
	".circleci/**", ".buildkite/**", ".woodpecker/**", ".gitlab/**", ".gitlab-ci.yml", ".travis.yml", ".drone.yml",
	"azure-pipelines*.y*ml", "bitbucket-pipelines.yml", "*appveyor.yml", "Jenkinsfile",
}

// Mentions returns those of names that occur as whole words in a tree's code or
// tool configuration, in the order given.
func (r *Repository) Mentions(ctx context.Context, tree string, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := []string{"grep", "-I", "-z", "--only-matching", "--word-regexp", "--fixed-strings"}
	for _, name := range names {
		args = append(args, "-e", name)
	}
	args = append(args, tree, "--")
	for _, pattern := range notCode {
		args = append(args, ":(exclude,glob,icase)**/"+pattern)
	}
	found := map[string]bool{}
	// The bare context knows no remote, so it cannot fetch.
	err := r.bare.stream(ctx, nil, func(output *bufio.Reader) error {
		for slices.ContainsFunc(names, func(name string) bool { return !found[name] }) {
			file, _ := output.ReadString(0) // The next read fails in the same way.
			name, err := output.ReadString('\n')
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return err
			}
			if !isPlainProse(strings.TrimSuffix(strings.TrimPrefix(file, tree+":"), "\x00")) {
				found[strings.TrimSuffix(name, "\n")] = true
			}
		}
		return nil
	}, args...)
	// Exit 1 means no match, in the files that a partial clone has.
	if failure, ok := errors.AsType[*gitFailure](err); err != nil && (!ok || failure.exit.Code != 1) {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !found[name] }), nil
}

// isPlainProse tells a text file from the few that tools read.
func isPlainProse(file string) bool {
	file = strings.ToLower(file)
	return strings.HasSuffix(file, ".txt") && !slices.ContainsFunc([]string{"cmakelists", "requirements", "constraints"},
		func(tool string) bool { return strings.Contains(file, tool) })
}
