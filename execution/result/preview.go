package result

// Preview is what a dry run found. Answer says the same in words.
type Preview struct {
	DiffBytes int  `json:"diff_bytes"`
	InPlace   bool `json:"in_place"`
	// Omitted files are left out on purpose. Unread ones make coverage partial.
	Omitted   []string   `json:"omitted"`
	Unread    []string   `json:"unread"`
	Prepare   string     `json:"prepare,omitempty"`
	Checks    []string   `json:"checks"`
	Reviewers []Estimate `json:"reviewers,omitempty"`
	Proving   *Proving   `json:"proving,omitempty"`
	// Approvals are what the user would be asked.
	Approvals []string `json:"approvals"`
}

// Proving is what prove could add to a review.
type Proving struct {
	Provers []string `json:"provers"`
	Prepare string   `json:"prepare,omitempty"`
	// MostTurns is for the whole review.
	MostTurns int `json:"most_turns"`
}

// Estimate is a guess at one reviewer's share.
type Estimate struct {
	Backend string   `json:"backend"`
	Model   string   `json:"model,omitempty"`
	Turns   int      `json:"turns"`
	CostUSD *float64 `json:"list_price_usd"`
}
