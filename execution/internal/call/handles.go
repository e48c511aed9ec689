package call

import (
	"coagent8/execution/jobs"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

// HandleOf returns the handle that a caller means by a word.
func (s *Services) HandleOf(caller Caller, root, word string, need jobs.Need) (string, error) {
	switch word = Keyword(word); {
	case word != sessions.Last:
		return s.Jobs.Resolve(root, word)
	case caller.CommandLine:
		return s.Jobs.Last(root, need)
	}
	// Other chats work in the same folder, and an agent cannot see what they have started.
	return "", contract.Errorf(contract.SessionInvalid, `"last" is not a session handle: only the command line takes it. Copy one from a result's footer, or list the sessions.`)
}

// Resolve is HandleOf, where a word keeps its meaning for the whole call, even once that has made sessions.
func (c *Call) Resolve(word string, need jobs.Need) (handle string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if word = Keyword(word); c.Resolved[word] != "" {
		return c.Resolved[word], nil
	}
	if handle, err = c.HandleOf(c.Caller, c.Workspace.Root, word, need); err == nil {
		if c.Resolved == nil {
			c.Resolved = map[string]string{}
		}
		c.Resolved[word] = handle
	}
	return handle, err
}

// NewStep is Call.NewStep for a member of this step: a session that is listed under it.
func (s *Step) NewStep(handle string) (*Step, error) {
	member, err := s.Call.NewStep(handle)
	member.parent = s.Handle
	return member, err
}
