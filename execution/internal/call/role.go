package call

import (
	"cmp"
	"strings"

	"coagent8/execution/internal/roles"
)

// Roles are those of the workspace as it is now.
func (c *Call) Roles() roles.Shelf { return roles.In(c.Workspace.Root, c.Paths.Data) }

// CutRole reads [ROLE=]backend[:model]. A model's own name may have an equals sign too.
func CutRole(member string) (role, agent string) {
	if role, agent, found := strings.Cut(member, "="); found && Keyword(role) != "" && !strings.Contains(role, ":") {
		return Keyword(role), agent
	}
	return "", member
}

// TakeRole gives a step the named role, or else that of its session. A review reads even
// that one afresh, since another kind of call may have taken it from the change.
func (s *Step) TakeRole(shelf roles.Shelf, kind, name string) (err error) {
	kept := s.Session.Role
	if name = Keyword(name); name == "" && (kind != ReviewKind || kept.Name == "") {
		s.Role = roles.Role{Name: kept.Name, Text: kept.Text}
		return nil
	}
	s.Role, err = shelf.Find(cmp.Or(name, kept.Name))
	return err
}
