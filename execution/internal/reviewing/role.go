package reviewing

import (
	"context"
	"slices"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/roles"
	"coagent8/workspace"
)

// cast gives the reviewers their roles, as those were before the change.
func (f *flow) cast(ctx context.Context) error {
	if err := f.panel.Cast(f.Roles().Before(ctx, f.repo.Repository, f.snapshot), call.ReviewKind, f.request.Role); err != nil {
		return err
	}
	for _, role := range f.roles() {
		name := roles.File(role.Name)
		if slices.ContainsFunc(f.snapshot.Change.Files, func(file workspace.File) bool { return file.Path == name || file.OldPath == name }) {
			f.Warn("The change edits " + workspace.Quote(name) + ", so its reviewer has the role as it was before.")
		}
	}
	return nil
}

func (f *flow) roles() (all []roles.Role) {
	for _, member := range f.panel.Members {
		if member.Step != nil && member.Step.Role.Name != "" {
			all = append(all, member.Step.Role)
		}
	}
	return all
}
