package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"coagent8/backends"
	"coagent8/internal/contract"
)

func opencodeProfile() profile {
	return profile{
		id: "opencode", title: "opencode", arguments: []string{"acp"}, npm: "opencode-ai",
		// It serves many vendors, and none of their keys is its own.
		variables: []string{"OPENCODE_*"},
		files:     []string{".config/opencode/opencode.json", ".config/opencode/opencode.jsonc", ".local/share/opencode/auth.json"},
		hostNames: []string{"opencode"}, hostVariable: "OPENCODE",
		instructions: []string{"AGENTS.md", "CLAUDE.md"},
		name:         "OpenCode", since: [3]int{1, 19, 0}, confine: confineOpencode, mode: "coagent8", account: opencodeAccount,
		// One of its two loaders of plugins ignores OPENCODE_DISABLE_PROJECT_CONFIG and OPENCODE_PURE.
		unstoppable: unstoppable{
			folders:  []string{".opencode/plugin", ".opencode/plugins"},
			settings: []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
			keys:     []string{"plugin", "plugins"}, pastRoot: true,
		},
		caveats: func(probe backends.Probe) []string {
			if !strings.HasPrefix(probe.DefaultModel, "opencode/") {
				return nil
			}
			return []string{"Its default model, " + probe.DefaultModel + ", is hosted by opencode's makers, who get your code. To use another, set its model."}
		},
	}
}

// opencodeSettings define a mode of our own, whose rules follow the user's and so
// outrank them. The tools that we need are read, glob, grep and edit. Denying every
// longer name covers MCP tools and paths outside the folder, and leaves the user's
// limits on reading in force. Formatters and language servers would run the
// repository's programs. A title costs a request.
const opencodeSettings = `{"formatter":false,"lsp":false,"snapshot":false,"share":"disabled","autoupdate":false,` +
	`"agent":{"title":{"disable":true},"coagent8":{"mode":"primary",` +
	`"permission":{"?????*":"deny","bash":"deny","task":"deny","lsp":"deny","edit":%q}}}}`

// passwordVariable guards the HTTP server that opencode always runs beside ACP, by
// default for anyone on the machine.
const passwordVariable = "OPENCODE_SERVER_PASSWORD" //nolint:gosec // It is a variable's name.

func confineOpencode(l *launch) error {
	const variable = "OPENCODE_CONFIG_CONTENT"
	edits := "deny"
	if l.turn.Write {
		edits = "ask"
	}
	settings, err := overlay(variable, []byte(l.Env.Get(variable)), fmt.Sprintf(opencodeSettings, edits))
	if err != nil {
		return err
	}
	l.set(variable, string(settings))
	l.set("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
	// If it finds the repository, it leaves a file in .git.
	l.set("GIT_DIR", os.DevNull)
	if !l.flagged() || l.given("--port") || l.given("--hostname") {
		l.set(passwordVariable, cmp.Or(l.Env.Get(passwordVariable), rand.Text()))
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return contract.Errorf(contract.ProcessError, "opencode needs a port on 127.0.0.1, and none could be had: %v. Check this machine's network settings.", err)
	}
	l.records = &records{address: listener.Addr().String(), password: rand.Text(), since: time.Now()}
	host, port, _ := net.SplitHostPort(l.records.address)
	l.set("OPENCODE_SERVER_USERNAME", recordsUser)
	l.set(passwordVariable, l.records.password)
	l.flags("--hostname", host, "--port", port)
	return listener.Close()
}

const (
	recordsUser     = "opencode"
	recordsPatience = 10 * time.Second
)

// records is the HTTP side of a running opencode. Over ACP it gives the usage of
// the last request only, and ends a cut answer like a whole one.
type records struct {
	address, password string
	// since is when the turn began.
	since time.Time
}

type record struct {
	Role, Finish string
	Time         struct{ Created int64 }
	Tokens       struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

func opencodeAccount(ctx context.Context, c *client, reply *backends.Reply) error {
	turn, patience := c.progress.turn, recordsPatience
	if ctx.Err() != nil || c.open != nil {
		patience = turn.Grace / 4 // It is being stopped, but what it has spent still counts.
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	usage, finish, ok := c.records.read(ctx, string(c.progress.session), turn.Dir)
	if !ok {
		reply.Warnings = append(reply.Warnings, c.title()+" did not show its record of the turn, so the usage may be too low, and a cut answer would not be noticed.")
	}
	if usage.Input+usage.Output > cmp.Or(reply.Usage, &contract.Usage{}).Input {
		reply.Usage = &usage
		turn.Report(reply.Model, reply.Usage)
	}
	if finish == "length" {
		return c.stopFailure("max_tokens")
	}
	return nil
}

// read adds up the turn's requests, and says how the last one finished.
func (r *records) read(ctx context.Context, session, dir string) (usage contract.Usage, finish string, ok bool) {
	response := r.messages(ctx, session, dir)
	if response == nil {
		return usage, "", false
	}
	defer func() { _ = response.Body.Close() }()
	decoder := json.NewDecoder(response.Body)
	if opening, _ := decoder.Token(); opening != json.Delim('[') {
		return usage, "", false
	}
	for decoder.More() {
		var message struct{ Info record }
		if decoder.Decode(&message) != nil {
			return usage, "", false
		}
		if info, t := message.Info, message.Info.Tokens; info.Role == "assistant" && info.Time.Created >= r.since.UnixMilli() {
			finish = info.Finish
			usage = usage.Plus(contract.Usage{
				Input: t.Input + t.Cache.Read + t.Cache.Write, Cached: t.Cache.Read, CacheWrite: t.Cache.Write, Output: t.Output + t.Reasoning,
			})
		}
	}
	return usage, finish, true
}

// lacks tells a conversation that is gone from one that failed to load, for which
// ACP gives the same error.
func (r *records) lacks(ctx context.Context, session, dir string) bool {
	ctx, cancel := context.WithTimeout(ctx, recordsPatience)
	defer cancel()
	response := r.messages(ctx, session, dir)
	if response == nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	var failure struct{ Name string }
	return json.NewDecoder(response.Body).Decode(&failure) == nil && failure.Name == "NotFoundError"
}

// messages gives nil if there is no response, or r is nil.
func (r *records) messages(ctx context.Context, session, dir string) *http.Response {
	if r == nil {
		return nil
	}
	address := "http://" + r.address + "/session/" + url.PathEscape(session) + "/message?directory=" + url.QueryEscape(dir)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil
	}
	request.SetBasicAuth(recordsUser, r.password)
	// A transport of its own uses no proxy, and follows no redirect.
	response, _ := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	return response
}
