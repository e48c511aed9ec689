package result

// Race is how the members of a delegation's panel fared against each other.
type Race struct {
	// Winner is a member's name, or empty if no patch passed. Why gives the grounds.
	Winner string `json:"winner,omitempty"`
	Why    string `json:"why,omitempty"`
}

// winnerLine is for the footer.
func (r *Race) winnerLine() string {
	if r == nil {
		return ""
	}
	return qualified(r.Winner, r.Why)
}

// details is a paragraph of the body.
func (r *Race) details() string {
	if r == nil || r.Winner != "" {
		return ""
	}
	return "No patch passed, so there is no winner."
}
