package codex

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"coagent8/internal/contract"
)

// oldestVersion is the first release that the profile is known to hold
// in. That a denied path confines allow rules cannot be confirmed on the wire,
// so an older Codex could accept the profile and still write.
const oldestVersion = "0.160.1"

type initializeParams struct {
	ClientInfo struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"clientInfo"`
	Capabilities struct {
		OptOut []string `json:"optOutNotificationMethods"`
	} `json:"capabilities"`
}

func unwantedNotifications() []string {
	return []string{
		"thread/started", "thread/status/changed", "thread/goal/cleared", "thread/settings/updated",
		"turn/diff/updated", "turn/plan/updated", "item/plan/delta",
		"item/commandExecution/outputDelta", "item/commandExecution/terminalInteraction",
		"item/fileChange/outputDelta", "item/fileChange/patchUpdated",
		"item/reasoning/summaryTextDelta", "item/reasoning/summaryPartAdded", "item/reasoning/textDelta",
		"remoteControl/status/changed", "serverRequest/resolved", "skills/changed", "app/list/updated",
		"warning", "deprecationNotice",
	}
}

// version awaits the greeting's reply, and refuses a Codex that is too old.
func (c *client) version(ctx context.Context) (string, error) {
	var hello struct {
		// UserAgent begins "CLIENT/VERSION ", with Codex's own version.
		UserAgent string `json:"userAgent"`
	}
	if err := c.await(ctx, c.hello, &hello); err != nil {
		return "", err
	}
	_, rest, _ := strings.Cut(hello.UserAgent, "/")
	version, _, _ := strings.Cut(rest, " ")
	return version, checkVersion(version)
}

// explainStart recognises a Codex that exited because it is too old to have an
// app-server, or rejects our command line. Otherwise it returns nil.
func (c *client) explainStart(version string) error {
	if err := checkVersion(version); version != "" && err != nil {
		return err
	}
	for line := range strings.Lines(c.Stderr()) {
		for _, rejection := range []string{"unexpected argument", "unrecognized subcommand", "invalid value"} {
			if strings.HasPrefix(line, "error: "+rejection) {
				return contract.Errorf(contract.CLIUnsupported,
					"Codex %s rejects the way in which coagent8 starts it. Update both programs, and report it if that does not help.%s",
					cmp.Or(version, "of this version"), quote(line))
			}
		}
	}
	return nil
}

func checkVersion(version string) error {
	switch numbers := versionNumbers(version); {
	case numbers == nil:
		return contract.Errorf(contract.CLIUnsupported, "Codex did not say which version it is. %s", updateHint)
	case slices.Compare(numbers, versionNumbers(oldestVersion)) < 0:
		return contract.Errorf(contract.CLIUnsupported,
			"Codex %s is too old: coagent8 needs %s or later to keep it read-only. %s", version, oldestVersion, updateHint)
	}
	return nil
}

func versionNumbers(version string) []int {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return nil
	}
	return []int{major, minor, patch}
}

// askSettings names no directory, so no repository's layer is in the reply.
func (c *client) askSettings() *call {
	return c.request("config/read", struct {
		IncludeLayers bool `json:"includeLayers"`
	}{true})
}

func (c *client) settings(ctx context.Context, asked *call) (settings, error) {
	var reply struct {
		Config settings `json:"config"`
		Layers []layer  `json:"layers"`
	}
	err := c.await(ctx, asked, &reply)
	reply.Config.layers = reply.Layers
	return reply.Config, err
}
