package workspace

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"coagent8/workspace/internal/relocate"
)

// maxLinkHops is where Linux too gives up on a loop.
const maxLinkHops = 40

// linkFault says why a link would lead elsewhere from the user's work tree than it
// does from here, or "". It follows other links on the way, as the system would.
func (s *survey) linkFault(name string) string {
	at, rest := path.Dir(name), []string{path.Base(name)}
	for hops := 0; len(rest) > 0 && hops <= maxLinkHops; {
		next := path.Join(at, rest[0])
		if rest = rest[1:]; next == ".." {
			return "a link that leads out of the tree"
		}
		target, err := os.Readlink(s.onDisk(next))
		switch {
		case err != nil:
			at = next
		case !filepath.IsAbs(target):
			hops, rest = hops+1, append(strings.Split(filepath.ToSlash(target), "/"), rest...)
		case s.isPrivate(filepath.Join(target, filepath.Join(rest...))):
			return "a link into the private checkout's folder"
		default:
			return ""
		}
	}
	return ""
}

// isPrivate says whether a path lies in a folder that holds the checkout, our
// objects or the call's files. It need not exist.
func (s *survey) isPrivate(target string) bool {
	for _, ours := range []string{s.Dir, s.repository.objects, s.repository.temp} {
		if within(relocate.Resolve(filepath.Dir(ours)), relocate.Resolve(target)) {
			return true
		}
	}
	return false
}
