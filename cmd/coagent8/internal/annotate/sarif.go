package annotate

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"coagent8/execution/result"
)

type sarifLog struct {
	Version string     `json:"version"`
	Schema  string     `json:"$schema"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	} `json:"invocations"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID          string       `json:"id"`
	Description sarifMessage `json:"shortDescription"`
}

type sarifMessage struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

// sarifResult is a notification too, with only a level and a message.
type sarifResult struct {
	Rule         string             `json:"ruleId,omitempty"`
	Level        level              `json:"level"`
	Message      sarifMessage       `json:"message"`
	Locations    []sarifLocation    `json:"locations,omitempty"`
	Fingerprints map[string]string  `json:"fingerprints,omitempty"`
	Partial      map[string]string  `json:"partialFingerprints,omitempty"`
	Suppressions []sarifSuppression `json:"suppressions,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Status        string `json:"status"`
	Justification string `json:"justification"`
}

// sarif gives SARIF 2.1.0. Most readers show only results, so whatever rules out
// READY leaves at least one that is an error.
func sarif(outcome *result.Result, version string) string {
	run := sarifRun{Results: []sarifResult{}}
	driver, invocation := &run.Tool.Driver, &run.Invocations[0]
	driver.Name, driver.Version, invocation.Successful = "coagent8", version, outcome.Error == nil
	for _, rule := range [][2]string{
		{"P1", "A fault that breaks or endangers"}, {"P2", "A logic or edge-case fault"}, {"P3", "Polish"},
		{ruleCheck, "A check did not pass"}, {ruleVerdict, "The review is BLOCKED"}, {ruleError, "The review could not run"},
	} {
		driver.Rules = append(driver.Rules, sarifRule{rule[0], sarifMessage{Text: rule[1]}})
	}
	all := items(outcome)
	explained := slices.ContainsFunc(all, func(i item) bool { return i.level == levelError && i.rule != ruleVerdict })
	for _, item := range all {
		if item.rule == ruleRemark || item.rule == ruleVerdict || item.rule == ruleError {
			invocation.Notifications = append(invocation.Notifications, sarifResult{Level: item.level, Message: item.sarifMessage()})
		}
		if item.rule != ruleRemark && (item.rule != ruleVerdict || item.level == levelError && !explained) {
			run.Results = append(run.Results, item.sarifResult())
		}
	}
	// Our own types always encode.
	encoded, _ := json.MarshalIndent(sarifLog{"2.1.0", "https://json.schemastore.org/sarif-2.1.0.json", []sarifRun{run}}, "", "  ")
	return string(encoded) + "\n"
}

func (i item) sarifResult() sarifResult {
	// GitHub refuses a result with no location, so the repository stands in.
	var location sarifLocation
	if location.Physical.Artifact.URI = "."; i.placed() {
		location.Physical.Artifact.URI = strings.NewReplacer("%2F", "/", ":", "%3A").Replace(url.PathEscape(i.finding.File))
		location.Physical.Region.StartLine = i.finding.Line
	}
	one := sarifResult{Rule: i.rule, Level: i.level, Message: i.sarifMessage(), Locations: []sarifLocation{location}}
	if i.finding.ID != "" {
		one.Fingerprints = map[string]string{"coagent8/v1": i.finding.ID}
		one.Partial = one.Fingerprints
	}
	if i.finding.Dismissed != "" {
		one.Suppressions = []sarifSuppression{{"external", "accepted", i.finding.Dismissed}}
	}
	return one
}

// sarifMessage escapes what SARIF would read as a link or a placeholder. It has Markdown
// too, since a reader that posts comments would take the text for that.
func (i item) sarifMessage() sarifMessage {
	literal := func(message string) string { return regexp.MustCompile(`\{\d+\}`).ReplaceAllString(message, "{$0}") }
	unlinked := regexp.MustCompile(`\[([^\[\]]*)\]\(`).ReplaceAllString(i.message(), `\[$1\](`)
	return sarifMessage{Text: literal(unlinked), Markdown: literal(i.markdown())}
}
