package doctor

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/security"
	"coagent8/storage/config"
)

// Installation is coagent8's own side of the health report.
type Installation struct {
	Version string
	Git     Git
	Env     security.Env
	Paths   config.Paths
	Config  *config.Config
	// ConfigFault is why Config holds only the defaults.
	ConfigFault error
	Checkouts   Checkouts
}

// Checkouts are the private ones that are kept for the next call.
type Checkouts struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

func (c Checkouts) text() string {
	if c.Count == 0 {
		return "none kept"
	}
	return fmt.Sprintf("%d kept, %.1f MiB", c.Count, float64(c.Bytes)/(1<<20))
}

type health struct {
	overview
	Version   string          `json:"version"`
	Platform  string          `json:"platform"`
	Backends  []backendHealth `json:"backends"`
	Git       Git             `json:"git"`
	Data      place           `json:"data_folder"`
	Checkouts Checkouts       `json:"checkouts"`
	Config    place           `json:"configuration"`
	Settings  []setting       `json:"settings"`
}

type backendHealth struct {
	condition
	Path    *string `json:"path"`
	Version *string `json:"version"`
	// SignedIn is nil if the CLI could not be asked.
	SignedIn  *bool           `json:"signed_in"`
	Billing   *string         `json:"billing"`
	Quota     *contract.Quota `json:"quota"`
	CoolUntil *time.Time      `json:"cooling_until"`
	// ReadOnly is "enforced" or "observed".
	ReadOnly     string  `json:"read_only"`
	DefaultModel *string `json:"default_model"`
	// Advice is on what would stop a call that names no model.
	Advice *string   `json:"advice"`
	Can    abilities `json:"can"`
}

// Health reports what is ready, and the next step for what is not.
func Health(found Findings, installed Installation, form Form) *result.Result {
	return present(healthOf(found, installed), form)
}

func healthOf(found Findings, installed Installation) health {
	return health{
		overview: found.overview(), Version: installed.Version, Platform: platform,
		Backends: each(found.Statuses, func(s turn.Status) backendHealth { return backendHealthOf(s, installed.Git) }),
		Git:      installed.Git, Data: installed.dataFolder(), Checkouts: installed.Checkouts,
		Config: installed.configFile(), Settings: installed.settings(found.Statuses),
	}
}

const platform = runtime.GOOS + "/" + runtime.GOARCH

func backendHealthOf(s turn.Status, git Git) backendHealth {
	b := backendHealth{
		condition: assess(s), Path: orNull(name(s.Path)), Version: orNull(name(s.Probe.Version)), Billing: orNull(name(string(s.Probe.Billing))),
		Quota: s.Quota, ReadOnly: "observed", DefaultModel: orNull(name(s.Policy.Default)), Can: abilitiesOf(s, git),
	}
	if s.Fault == nil || contract.HasCode(s.Fault, contract.AuthRequired) {
		b.SignedIn = &s.Probe.SignedIn
	}
	if !s.CoolUntil.IsZero() {
		b.CoolUntil = &s.CoolUntil
	}
	if s.Traits.Enforced {
		b.ReadOnly = "enforced"
	}
	if usual := modelOf(s, contract.Model{ID: s.Policy.Default}); b.Ready && usual.Access == models.Deny {
		b.Advice = new(sentence(fmt.Sprintf("Its default model is denied: %s. Set backends.%s.defaultModel to one that `coagent8 models` shows as running.", *usual.Reason, b.ID)))
	}
	return b
}

func (h health) head() overview { return h.overview }

func (h health) within(most int) report {
	h.overview, h.Backends = h.shortened(most), first(h.Backends, backendsPerEntry*most)
	chosen := slices.DeleteFunc(slices.Clone(h.Settings), func(s setting) bool { return s.Source == fromDefault })
	h.Settings = first(chosen, most)
	return h
}

func (h health) text() string {
	var ready, steps, able []string
	rows := [][]string{{"BACKEND", "STATE", "VERSION", "SIGN-IN", "QUOTA", "READ-ONLY", "PATH"}}
	for _, b := range h.Backends {
		rows = append(rows, []string{b.ID, b.State, orDash(b.Version), b.signIn(), b.quota(), b.ReadOnly, orDash(b.Path)})
		if steps = append(steps, b.nextSteps()...); b.Advice != nil {
			steps = append(steps, b.ID+": "+*b.Advice)
		}
		if b.Can.Consult {
			able = append(able, b.ID+": "+b.Can.line())
		}
		if b.Ready {
			ready = append(ready, b.ID)
		}
	}
	for _, step := range []*string{h.Git.Advice, h.Data.Advice} {
		if step != nil {
			steps = append(steps, *step)
		}
	}
	verdict := "Nothing is ready."
	if h.Ready {
		verdict = "Ready: " + cmp.Or(strings.Join(ready, ", "), "yes") + "."
	}
	return paragraphs(verdict, h.blockersText(), table(rows), bullets("What each can do:", able), bullets("Next steps:", steps), text.Table([][]string{
		{"Version", "coagent8 " + h.Version + " (" + h.Platform + ")"},
		{"Git", h.Git.text()},
		{"Data folder", h.Data.text()},
		{"Checkouts", h.Checkouts.text()},
		{"Configuration", h.Config.text()},
		{"Prices", h.Prices},
	}), table(slices.Insert(each(h.Settings, setting.row), 0, []string{"SETTING", "FROM", "VALUE"})))
}

// table gives nothing for a heading alone.
func table(rows [][]string) string {
	if len(rows) < 2 {
		return ""
	}
	return text.Table(rows)
}

func (b backendHealth) signIn() string {
	switch {
	case b.SignedIn == nil:
		return "-"
	case !*b.SignedIn:
		return "no"
	case b.Billing == nil:
		return "yes"
	}
	return strings.ReplaceAll(*b.Billing, "api_key", "API key")
}

func (b backendHealth) quota() string {
	if b.Quota == nil {
		return "-"
	}
	left := fmt.Sprintf("%.0f%% left", 100*b.Quota.Remaining)
	if b.Quota.ResetAt.IsZero() {
		return left
	}
	return left + ", resets in " + text.Age(time.Until(b.Quota.ResetAt)+time.Minute)
}
