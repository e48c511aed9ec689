// Package config finds and reads the user's configuration and a repository's
// .coagent8.json. The JSON Schemas beside it describe and validate both.
package config

// Config is one snapshot of the user's configuration, with defaults filled in.
// Treat it as read-only. Paths in it are as the user wrote them.
type Config struct {
	// DefaultBackend is what "auto" prefers, or "".
	DefaultBackend string  `json:"defaultBackend"`
	Routing        Routing `json:"routing"`
	// Backends holds only the backends that the file mentions.
	Backends   map[string]Backend `json:"backends"`
	Governance Governance         `json:"governance"`
	// AllowedChecks are command lines that may run without approval.
	AllowedChecks []string  `json:"allowedChecks"`
	Checks        Checks    `json:"checks"`
	Checkouts     Checkouts `json:"checkouts"`
	Limits        Limits    `json:"limits"`
	Scripts       Scripts   `json:"scripts"`
	// Readable are more folders that consultants and reviewers may read.
	Readable []string `json:"readable"`
	// IssueURL is where new issues are filed, or "".
	IssueURL string `json:"issueUrl"`
	// Warnings are sentences about what the file holds in vain.
	Warnings []string `json:"-"`

	// inFile has the dotted keys that the file sets.
	inFile map[string]bool
}

// Routing says how a backend is chosen.
type Routing struct {
	// Strategy is "fixed" or "smart_quota".
	Strategy string `json:"strategy"`
	// AllowedBackends is nil when all are allowed; an empty list allows none.
	AllowedBackends []string `json:"allowedBackends"`
	// Failover moves a routed turn that is rate-limited before it began to another backend.
	Failover bool `json:"failover"`
}

// Backend holds the settings of one backend.
type Backend struct {
	Executable   string `json:"executable"`
	DefaultModel string `json:"defaultModel"`
	// DefaultEffort holds for the models that have it.
	DefaultEffort string `json:"defaultEffort"`
	// PassEnv names variables that the CLI keeps although they are secrets.
	PassEnv []string `json:"passEnv"`
	// ACP is the program and arguments of an Agent Client Protocol agent.
	ACP []string `json:"acp"`
	// Skills is nil when the file says nothing of them.
	Skills *Skills `json:"skills"`
}

// Governance says which models need approval and how much may be spent.
type Governance struct {
	// AskAbovePrice is in USD per million output tokens.
	AskAbovePrice   float64 `json:"askAbovePrice"`
	PriceMultiplier float64 `json:"priceMultiplier"`
	AskForDefault   bool    `json:"askForDefault"`
	// DailyLimitUSD is nil when there is no limit.
	DailyLimitUSD *float64 `json:"dailyLimitUsd"`
	Models        Models   `json:"models"`
}

// Models lists models by rule. Allow includes the file's neverAsk, and Ask its
// alwaysAsk.
type Models struct {
	Allow []string `json:"allow"`
	Ask   []string `json:"ask"`
	Deny  []string `json:"deny"`
}

// Checks holds the settings for running checks.
type Checks struct {
	// Writable lists more folders that a confined check may write to.
	Writable []string `json:"writable"`
	// PassEnv names variables that checks and prepare keep although they are secrets.
	PassEnv []string `json:"passEnv"`
	// Baseline runs a failed check on the base too.
	Baseline bool `json:"baseline"`
	// Fence keeps a check from reading the user's version of a changed file.
	Fence bool `json:"fence"`
}

// Checkouts holds the settings for private checkouts.
type Checkouts struct {
	// Carry copies ignored files, such as dependencies, into them.
	Carry bool `json:"carry"`
	// MaxGiB bounds the size of those that are idle. Zero keeps none.
	MaxGiB float64 `json:"maxGiB"`
}

// Limits stop a turn or a check that runs away. Zero turns each off.
type Limits struct {
	// MemoryMiB caps the process tree of each turn and each check.
	MemoryMiB int `json:"memoryMiB"`
	// ToolCalls caps those of one turn.
	ToolCalls int `json:"toolCalls"`
	// Repeats is how many equal calls with equal results in a row stop a turn.
	Repeats int `json:"repeats"`
}

func defaults() *Config {
	return &Config{
		Routing:    Routing{Strategy: "fixed"},
		Backends:   map[string]Backend{},
		Governance: Governance{AskAbovePrice: 20, PriceMultiplier: 2},
		Checks:     Checks{Baseline: true, Fence: true},
		Checkouts:  Checkouts{Carry: true, MaxGiB: 10},
		Limits:     Limits{Repeats: 12},
		Scripts:    Scripts{Mode: ScriptsDisabled},
	}
}
