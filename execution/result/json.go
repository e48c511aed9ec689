package result

import (
	"encoding/json"
	"fmt"
	"strings"
)

// schemaVersion is the version of every JSON object that commands print.
const schemaVersion = 1

// report is a Result as programs get it: null for what is unknown, and lists
// that are never null. Its own fields hide the Result's of the same name.
// docs/result.schema.json describes it.
type report struct {
	*Result
	Answer   *string   `json:"answer"`
	Backend  *string   `json:"backend"`
	Model    *string   `json:"model"`
	Handle   *string   `json:"session_handle"`
	State    *State    `json:"state"`
	Notices  []string  `json:"notices"`
	Warnings []string  `json:"warnings"`
	Pending  []string  `json:"pending,omitempty"`
	Advice   *struct{} `json:"advice,omitempty"`
}

// JSON returns the one object that --json prints.
func (r *Result) JSON() string {
	if r.Data != nil && r.Error == nil {
		// Programs can then test the same member after every command.
		return strings.TrimSuffix(Encode(r.Data), "\n}") + ",\n  \"error\": null\n}"
	}
	return Encode(r.report())
}

// Encode gives a struct as an indented JSON object that starts with the
// schemaVersion.
func Encode(object any) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(object); err != nil {
		panic(err) // Our own types always encode.
	}
	return fmt.Sprintf("{\n  \"schemaVersion\": %d,%s", schemaVersion, strings.TrimSpace(encoded.String())[1:])
}

func (r *Result) report() report {
	return report{
		Result:   r,
		Answer:   orNull(join(r.memberText(), r.Answer)),
		Backend:  orNull(r.Backend),
		Model:    orNull(r.Model),
		Handle:   orNull(r.Handle),
		State:    orNull(r.State),
		Notices:  append([]string{}, r.Notices...),
		Warnings: append([]string{}, r.Warnings...),
		Pending:  r.Pending,
	}
}

func orNull[T ~string](value T) *T {
	if value == "" {
		return nil
	}
	return &value
}
