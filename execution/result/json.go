package result

// SchemaVersion is the version of every JSON object that commands print.
const SchemaVersion = 1

// report is a Result as programs get it: null for what is unknown, and lists
// that are never null. Its own fields hide the Result's of the same name.
// docs/result.schema.json describes it.
type report struct {
	SchemaVersion int `json:"schemaVersion"`
	*Result
	Answer   *string  `json:"answer"`
	Backend  *string  `json:"backend"`
	Model    *string  `json:"model"`
	Handle   *string  `json:"session_handle"`
	State    *State   `json:"state"`
	Notices  []string `json:"notices"`
	Warnings []string `json:"warnings"`
}

// Report returns the value that --json prints.
func (r *Result) Report() any {
	return report{
		SchemaVersion: SchemaVersion,
		Result:        r,
		Answer:        orNull(r.Answer),
		Backend:       orNull(r.Backend),
		Model:         orNull(r.Model),
		Handle:        orNull(r.Handle),
		State:         orNull(r.State),
		Notices:       append([]string{}, r.Notices...),
		Warnings:      append([]string{}, r.Warnings...),
	}
}

func orNull[T ~string](value T) *T {
	if value == "" {
		return nil
	}
	return &value
}
