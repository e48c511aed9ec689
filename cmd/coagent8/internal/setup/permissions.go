package setup

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"coagent8/internal/jsonc"
)

// permissions are the rules that spare a host's prompts, where it keeps them
// apart from its servers.
type permissions struct {
	file string
	// usual are always added, and powerful only on request.
	usual, powerful []string
	// alike have the effect of powerful, and are never ours.
	alike []string
	// dormant are powerful under the server's other name, and are revoked with them.
	dormant []string
}

func allowPath() []string { return []string{"permissions", "allow"} }

func readRules(data []byte) (*jsonc.Document, []string, error) {
	document, err := jsonc.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	var rules []string
	if raw := document.Get(allowPath()...); raw != nil && json.Unmarshal(raw, &rules) != nil {
		return nil, nil, errors.New("permissions.allow is not a list of strings")
	}
	return document, rules, nil
}

// owned returns the rules that we added. Without a record, only those count
// that our sealed entry lists.
func owned(rec *record, present, sealed []string) []string {
	if rec.known {
		return slices.Clone(rec.Rules)
	}
	return among(sealed, present)
}

// grant adds our rules. One that the user has taken out stays out, unless asked for again.
func (p permissions) grant(request Request, sealed []string) revision {
	return func(before content, rec *record) (content, error) {
		document, present, err := readRules(before.data)
		if err != nil {
			return before, err
		}
		if rec.Rules = owned(rec, present, sealed); len(rec.Rules) == 0 {
			rec.begin(before, depthIn(document, allowPath()...))
		} else {
			rec.known = true
		}
		add := without(p.usual, rec.Rules)
		if request.grants() {
			add = slices.Concat(p.usual, p.powerful)
		}
		add = without(add, present)
		for _, rule := range add {
			if err := document.Append(allowPath(), rule); err != nil {
				return before, err
			}
		}
		rec.Rules = append(without(rec.Rules, add), add...)
		var drop []string
		if request.revokes() {
			revoked := slices.Concat(p.powerful, p.dormant)
			drop = among(among(revoked, rec.Rules), present)
			rec.Rules = without(rec.Rules, revoked)
		}
		if len(add)+len(drop) == 0 {
			return before, nil
		}
		data, err := dropRules(document, present, drop, rec.Parents)
		if err == nil && len(rec.Rules) == 0 {
			return rec.undo(before, data), nil
		}
		return content{data, true}, err
	}
}

// withdraw removes the rules that we added.
func (p permissions) withdraw(sealed []string) revision {
	return func(before content, rec *record) (content, error) {
		if !rec.known && len(sealed) == 0 {
			return before, nil
		}
		document, present, err := readRules(before.data)
		drop := among(owned(rec, present, sealed), present)
		if err != nil || len(drop) == 0 {
			return before, err
		}
		data, err := dropRules(document, present, drop, rec.Parents)
		return rec.undo(before, data), err
	}
}

func dropRules(document *jsonc.Document, present, drop []string, parents int) ([]byte, error) {
	for n, rule := range slices.Backward(present) {
		if slices.Contains(drop, rule) {
			if err := document.Remove(append(allowPath(), strconv.Itoa(n))...); err != nil {
				return nil, err
			}
		}
	}
	return prune(document, parents, allowPath()...)
}

func among(rules, set []string) []string { return without(rules, without(rules, set)) }

func without(rules, set []string) []string {
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return slices.Contains(set, rule) })
}
