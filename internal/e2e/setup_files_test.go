package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// hostFiles has content for each kind of file. In json, KEY stands for the host's own.
type hostFiles struct{ toml, json, settings string }

func (f hostFiles) write(w *world.World) {
	for _, host := range hostNames[1:] {
		w.Write(hostFile(w, host), strings.ReplaceAll(f.json, "KEY", serversKey(host)))
	}
	w.Write(hostFile(w, "codex"), f.toml)
	w.Write(claudeSettings(w), f.settings)
}

func TestSetupAndCleanupKeepEveryByte(t *testing.T) {
	forCases(t, map[string]hostFiles{
		"empty": {},
		"comments": {
			"# mine\nmodel = 'm' # why\n\n[mcp_servers.other] # theirs\ncommand = 'x'\n# the end\n",
			"// mine\n{\n\t\"KEY\": { /* none */ },\n\t\"z\": 1.50, // why\n}\n",
			"{\"permissions\": {\"allow\": [ // none\n]}}\n",
		},
		"CRLF and BOM": {
			"\ufeffmodel = 'm'\r\n[a]\r\nb = 1\r\n",
			"\ufeff{\r\n  \"KEY\": {\r\n    \"other\": {\"command\": \"x\"}\r\n  }\r\n}\r\n",
			"\ufeff{\r\n  \"model\": \"m\"\r\n}\r\n",
		},
		"no final newline": {"model = 'm'", `{"a":"\u00e9<>"}`, `{}`},
		"quoted, and null": {"[\"mcp_servers\".'an other']\ncommand = 'x'\n", `{"KEY":null}`, `{"permissions":null}`},
		"dotted":           {"mcp_servers.other.command = 'x'\n[b]\n", `{"KEY":{}}`, `{"permissions":{"allow":["mcp__coagent8__consult"]}}`},
		"inline":           {"mcp_servers = { other = { command = 'x' } }\n", " \n", `{"permissions":{"deny":["Bash"]}}`},
	}, func(t *testing.T, files hostFiles) {
		w := world.New(t)
		files.write(w)
		roundTrip(t, w, "--allow-all-tools")
	})
}

func TestCleanupRemovesWhatOnlySetupMade(t *testing.T) {
	t.Parallel()
	roundTrip(t, world.New(t))
}

func randomHostFiles(random *rand.Rand) hostFiles {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	end := pick("\n", "\r\n")
	finish := func(content string) string {
		return pick("", "", "\ufeff") + strings.ReplaceAll(content+pick("", "\n", "\n\n"), "\n", end)
	}
	object := func(members ...string) string {
		gap := pick("", " ", "\n  ", "\n\t", " /* c */ ", " // c\n")
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		if members = members[:random.IntN(len(members)+1)]; len(members) == 0 {
			return "{" + gap + "}"
		}
		return "{" + gap + strings.Join(members, ","+gap) + pick("", ",") + pick("", "\n") + "}"
	}
	return hostFiles{
		toml: finish(pick("", "# [mcp_servers.coagent8]\n", "note = '''\n[mcp_servers.coagent8]\n'''\n") + pick(
			"", "[mcp_servers]", "mcp_servers = {}", "mcp_servers.a.command = 'x'", "mcp_servers = {a = {command = 'x'}} # c",
			"[ 'mcp_servers' . \"a.b\" ]\ncommand = 'x'", "[mcp_servers]\na = {command = 'x'}") + pick("", "\n[[list]]\nn = 1", "\n# last")),
		json:     finish(object(`"n": 1e3`, `"KEY": `+object(`"a": {"command": "x"}`, `"coagent8-old": {}`), `"projects": {"KEY": {"coagent8": {}}}`)),
		settings: finish(object(`"model": "m"`, `"permissions": `+object(`"deny": []`, `"allow": `+pick("[]", `["Read"]`, "[\n  \"Read\",\n]")))),
	}
}

// The host's write keeps cleanup from restoring its backup, so it has to edit.
func TestSetupPropertyHoldsWhenHostsWriteInBetween(t *testing.T) {
	seeds := map[string]uint64{}
	for seed := range uint64(16) {
		seeds[fmt.Sprint("seed ", seed)] = seed
	}
	forCases(t, seeds, func(t *testing.T, seed uint64) {
		w, files := world.New(t), randomHostFiles(rand.New(rand.NewPCG(seed, 8)))
		t.Logf("%q", files)
		files.write(w)
		roundTrip(t, w)

		wanted := map[string]string{claudeSettings(w): "// later\n"}
		for _, host := range hostNames {
			wanted[hostFile(w, host)] = "// later\n"
		}
		wanted[hostFile(w, "codex")] = "# later\n"
		prepend := func(file, line string) string {
			if rest, marked := strings.CutPrefix(w.Read(file), "\ufeff"); marked {
				return "\ufeff" + line + rest
			}
			return line + w.Read(file)
		}
		after := map[string]string{}
		for file, line := range wanted {
			after[file] = prepend(file, line)
		}
		exits(t, w.Run("setup", everyHost), 0)
		for file, line := range wanted {
			w.Write(file, prepend(file, line))
		}
		exits(t, w.Run("cleanup", "--yes"), 0)
		for file, want := range after {
			equal(t, file, w.Read(file), want)
		}
	})
}

func TestSetupLeavesAloneWhatItDoesNotOwn(t *testing.T) {
	type refusal struct {
		files hostFiles
		state string
	}
	forCases(t, map[string]refusal{
		"broken":      {hostFiles{toml: "key = 'sk-secret\n", json: `{"key": "sk-secret", `}, "file left alone"},
		"wrong type":  {hostFiles{toml: "mcp_servers = 3\n", json: `{"KEY": []}`}, "file left alone"},
		"given twice": {hostFiles{toml: "a = 1\na = 2\n", json: `{"KEY": {}, "KEY": {}}`}, "file left alone"},
		"foreign": {hostFiles{
			toml: "[mcp_servers.coagent8]\ncommand = 'coagent8'\nargs = ['mcp']\n",
			json: `{"KEY": {"coagent8": {"url": "sk-secret"}}}`,
		}, "foreign"},
	}, func(t *testing.T, c refusal) {
		w := world.New(t)
		c.files.write(w)
		before := hostsState(t, w)
		for _, line := range [][]string{{"setup"}, {"repair"}, {"status"}, {"cleanup", "--yes"}} {
			output := exits(t, w.Run(line...), 1, hostFile(w, "codex"), hostFile(w, "vscode"))
			equal(t, "hosts in this state", strings.Count(output, "  "+c.state+"  "), 4)
			lacks(t, output, "sk-secret")
			equal(t, "home", hostsState(t, w), before)
		}
	})
}

func TestEditedEntriesAndSkillsAreLeftAlone(t *testing.T) {
	forEach(t, []string{"records kept", "records deleted"}, func(t *testing.T, name string) {
		w := world.New(t)
		exits(t, w.Run("setup", everyHost), 0)
		replaceIn(t, w, hostFile(w, "codex"), `env_vars = [`, `env_vars = ["MINE", `)
		replaceIn(t, w, hostFile(w, "claude"), `"4h"`, `"1h"`)
		replaceIn(t, w, hostFile(w, "agy"), `"command"`, `"disabled": true, "command"`)
		replaceIn(t, w, hostFile(w, "vscode"), `"command"`, `"cwd": "/mine", "command"`)
		skill := w.Home + "/.claude/skills/coagent8-review/SKILL.md"
		w.Write(skill, "Mine.\n"+w.Read(skill))
		edited := map[string]string{skill: w.Read(skill)}
		for _, host := range hostNames {
			edited[hostFile(w, host)] = w.Read(hostFile(w, host))
		}
		if name == "records deleted" {
			must(t, os.RemoveAll(w.Data))
		}
		for _, line := range [][]string{{"setup"}, {"repair"}, {"status"}, {"cleanup", "--yes"}} {
			output := exits(t, w.Run(line...), 1, "SKILL.md is edited")
			equal(t, "edited entries", strings.Count(output, "was edited after setup"), 4)
			for file, want := range edited {
				equal(t, file, w.Read(file), want)
			}
		}
	})
}

func TestOneBrokenFileDoesNotStopTheOtherHosts(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	w.Write(hostFile(w, "codex"), "[")
	exits(t, w.Run("setup"), 1, "file left alone", "added")
	exits(t, w.Run("status", "--clients=claude"), 0, "working")
}
