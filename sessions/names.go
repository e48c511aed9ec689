package sessions

import (
	"regexp"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
)

const (
	// Last stands for a workspace's newest session, on the command line.
	Last = "last"

	fewestDigits = 6
	shortDigits  = 8
	maxNameBytes = 40
	// namePrefix starts an empty file in a session's folder, so that a search for a name reads no record.
	namePrefix = "name-"
)

// Short is as much of a handle as a person needs to type.
func Short(handle string) string {
	return text.Head(strings.TrimPrefix(handle, handlePrefix), shortDigits)
}

// Shorten makes each handle in a sentence Short. One in a path, or after a `=`, stays whole.
func Shorten(sentence string) string {
	return regexp.MustCompile(`(^|[ (])`+handlePrefix+`([0-9a-f]{8})[0-9a-f]{16}\b`).ReplaceAllString(sentence, "$1$2")
}

func only(word, letters string) bool { return strings.Trim(word, letters) == "" }

func startsHandle(digits string) bool {
	return len(digits) >= fewestDigits && only(digits, "0123456789abcdef")
}

// CheckName refuses a name that could be taken for anything else. Case does not count.
func CheckName(name string) error {
	var fault string
	switch lower := strings.ToLower(name); {
	case lower == "" || len(name) > maxNameBytes || !only(lower, "abcdefghijklmnopqrstuvwxyz0123456789-_") || only(lower[:1], "-_") || len(lower) != len(name):
		fault = "a name has up to 40 letters, digits, - and _, and starts with a letter or digit"
	case lower == Last:
		fault = "that word stands for the newest session"
	case startsHandle(lower) || only(lower, "0123456789") || strings.HasPrefix(lower, handlePrefix):
		fault = "it could be the start of a handle"
	case security.Clean(name) != name:
		fault = "it looks like a secret"
	default:
		return nil
	}
	return contract.BadArgument("%q cannot name a session: %s. Give one such as fix-retry.", text.Clip(name, 80), fault)
}

// Rename gives the session a name that CheckName accepts.
func (l *Lease) Rename(name string) error {
	if err := touch(l.file(namePrefix + strings.ToLower(name))); err != nil {
		return err
	}
	l.Record.Name = name
	return l.Save()
}

// Match returns at least one handle that a word in lower case may mean: itself if it is
// whole, else those that its digits start, else those with that name. Only digits that
// start none of this workspace's are looked for in others, for Open to say where that is.
func (s *Store) Match(workspace, word string) ([]string, error) {
	malformed := checkHandle(word)
	if malformed == nil {
		return []string{word}, nil
	}
	digits := strings.TrimPrefix(word, handlePrefix)
	byDigits := startsHandle(digits) && len(digits) <= handleDigits
	if !byDigits && CheckName(word) != nil {
		return nil, malformed
	}
	here, err := s.onShelf(s.shelf(workspace))
	if err != nil {
		return nil, err
	}
	var found []string
	if !byDigits {
		if found = named(here, word); found == nil {
			return nil, contract.Errorf(contract.SessionInvalid,
				"%q is not a session handle, 6 or more of its first digits, or the name of one of this workspace's sessions. List the sessions.", word)
		}
	} else if found = startedBy(here, digits); found == nil {
		everywhere, _ := s.onEveryShelf() // With none, the session is simply unknown.
		if found = startedBy(everywhere, digits); found == nil {
			return nil, unknown(word)
		}
	}
	return found, nil
}

func startedBy(all []Session, digits string) (handles []string) {
	for _, session := range all {
		if strings.HasPrefix(session.Handle[len(handlePrefix):], digits) && exists(session.file(recordFile)) {
			handles = append(handles, session.Handle)
		}
	}
	return handles
}

// named leaves out closed sessions if any other has the name, so that closing frees it.
func named(all []Session, name string) []string {
	var open, closed []string
	for _, session := range latestFirst(slices.DeleteFunc(all, func(s Session) bool { return !exists(s.file(namePrefix + name)) })) {
		switch record, err := session.record(); {
		case err == nil && !strings.EqualFold(record.Name, name):
		case record.Closed:
			closed = append(closed, session.Handle)
		default:
			open = append(open, session.Handle)
		}
	}
	if open == nil {
		return closed
	}
	return open
}
