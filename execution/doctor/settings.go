package doctor

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"coagent8/execution/turn"
	"coagent8/internal/text"
)

// Where a setting can come from.
const (
	fromDefault     = "default"
	fromFile        = "file"
	fromEnvironment = "environment"
)

type setting struct {
	Key string `json:"key"`
	// Value is for reading: a long one is cut, and credentials are left out.
	Value  string `json:"value"`
	Source string `json:"source"`
}

func (s setting) row() []string { return []string{s.Key, s.Source, s.Value} }

func (i Installation) settings(statuses []turn.Status) []setting {
	all := []setting{}
	variable := func(key, value string) {
		if value != "" {
			all = append(all, setting{Key: key, Value: name(onlyHost(value)), Source: fromEnvironment})
		}
	}
	for _, own := range []string{"DIR", "CONFIG", "PRICES_URL", "HISTORY", "DEBUG"} {
		variable("COAGENT8_"+own, i.Env.Own(own))
	}
	for _, status := range statuses {
		if key := status.Traits.PathVariable; key != "" {
			variable(key, i.Env.Get(key))
		}
	}
	for _, given := range i.Config.Settings() {
		value, source := given.Value, fromDefault
		if given.FromFile {
			source = fromFile
		}
		switch {
		case strings.HasSuffix(given.Key, ".acp"):
			value = withoutArguments(value)
		case given.Key == "issueUrl":
			value = withoutQuery(value)
		}
		all = append(all, setting{Key: name(given.Key), Value: sentence(value), Source: source})
	}
	return all
}

// withoutQuery hides the part of a URL that may hold a token of any shape.
func withoutQuery(value string) string {
	if start, _, found := strings.Cut(value, "?"); found && strings.Contains(start, "://") {
		return start + "?..."
	}
	return value
}

// onlyHost is for a URL that is fetched, any other part of which may be a key.
func onlyHost(value string) string {
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		return address.Scheme + "://" + address.Host + "/..."
	}
	return withoutQuery(value)
}

// withoutArguments hides a command's arguments, for the same reason.
func withoutArguments(list string) string {
	var command []string
	if json.Unmarshal([]byte(list), &command) != nil || len(command) == 0 {
		return "not shown"
	}
	return command[0] + " with " + text.Count(len(command)-1, "argument")
}

// place is a file or folder of ours.
type place struct {
	Path *string `json:"path"`
	// State is "in use", "absent" or "unusable".
	State  string  `json:"state"`
	Advice *string `json:"advice,omitempty"`
}

func (p place) text() string { return orDash(p.Path) + " (" + p.State + ")" }

func (i Installation) dataFolder() place {
	folder := place{Path: orNull(name(i.Paths.Data)), State: "in use"}
	switch info, err := os.Stat(i.Paths.Data); {
	case errors.Is(err, fs.ErrNotExist):
		folder.State = "absent"
	case err != nil || !info.IsDir():
		folder.State = "unusable"
		folder.Advice = new("The data folder cannot be opened, so sessions and usage cannot be saved. Mend it, or set COAGENT8_DIR to another.")
	}
	return folder
}

func (i Installation) configFile() place {
	file := place{Path: orNull(name(i.Paths.File)), State: "in use"}
	if _, err := os.Stat(i.Paths.File); i.ConfigFault != nil {
		file.State = "unusable"
	} else if err != nil {
		file.State = "absent"
	}
	return file
}
