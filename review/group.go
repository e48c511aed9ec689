package review

import (
	"cmp"
	"slices"
	"strings"
)

// nearby is how many lines apart two reviewers may point at the same thing.
const nearby = 2

// Group is what reviewers found at one place. Outside a panel, it is one finding.
type Group struct {
	// Finding is the gravest.
	Finding
	// RaisedBy names the panel members, one for Finding and one for each of Also.
	RaisedBy []string  `json:"raised_by,omitempty"`
	Also     []Finding `json:"also,omitempty"`
}

// Groups merges the opinions' findings with no model's help. Places on which more
// members agree come first, then the gravest.
func Groups(opinions []Opinion) []Group {
	var members []string
	for _, opinion := range opinions {
		if !slices.Contains(members, opinion.Member) {
			members = append(members, opinion.Member)
		}
	}
	groups := []Group{}
	for _, member := range members {
		own := slices.DeleteFunc(slices.Clone(opinions), func(o Opinion) bool { return o.Member != member })
		others := len(groups)
		for _, finding := range Merge(own) {
			at := nearest(groups[:others], member, finding)
			if at < 0 {
				at, groups = len(groups), append(groups, Group{Finding: finding})
			}
			groups[at].add(member, finding)
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(len(b.Also), len(a.Also)), compareFindings(a.Finding, b.Finding))
	})
	return groups
}

// nearest never joins two findings of one member, who meant them as two. Nor does it
// let a dismissed or idle finding stand for one that is not.
func nearest(groups []Group, member string, finding Finding) int {
	best, least := -1, nearby+1
	for i, group := range groups {
		distance := max(group.Line-finding.Line, finding.Line-group.Line)
		alike := (group.Line == 0) == (finding.Line == 0) && (group.Dismissed == "") == (finding.Dismissed == "") && group.Idle() == finding.Idle()
		if group.File == finding.File && alike && distance < least && !slices.Contains(group.RaisedBy, member) {
			best, least = i, distance
		}
	}
	return best
}

func (g *Group) add(member string, finding Finding) {
	switch {
	case member == "":
	case len(g.RaisedBy) == 0:
		g.RaisedBy = []string{member}
	case finding.Severity < g.Severity:
		g.RaisedBy, g.Also, g.Finding = slices.Insert(g.RaisedBy, 0, member), slices.Insert(g.Also, 0, g.Finding), finding
	default:
		g.RaisedBy, g.Also = append(g.RaisedBy, member), append(g.Also, finding)
	}
}

func (g Group) String() string {
	if len(g.RaisedBy) == 0 {
		return g.Finding.String()
	}
	lines := append([]string{g.place() + " (raised by " + strings.Join(g.RaisedBy, ", ") + ")"}, g.account("")...)
	for i, other := range g.Also[:min(len(g.Also), len(g.RaisedBy)-1)] {
		if other != g.Finding {
			lines = append(lines, other.account(g.RaisedBy[i+1]+" ("+other.Severity+"): ")...)
		}
	}
	return strings.Join(lines, "\n")
}
