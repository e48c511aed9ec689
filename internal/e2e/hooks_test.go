//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const gitCommit = "git -c user.name=Test -c user.email=test@example.invalid -c maintenance.auto=false commit --quiet --message=Next "

func installHooks(t *testing.T, w *world.World, names ...string) {
	t.Helper()
	exits(t, w.Run(append([]string{"hooks", "install", "--yes"}, names...)...), 0, "Done.")
}

func TestHooksUninstallRestoresEveryByte(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	writeScript(t, w, w.Repo+"/.git/hooks/many", "#!/bin/sh\n")
	must(t, os.Symlink("many", w.Repo+"/.git/hooks/pre-commit"))
	w.Write(".git/hooks/post-commit", "#!/usr/bin/perl\r\nexit 1;\r\n")
	w.Write(".git/info/exclude", "no-line-end")
	w.Write(".claude/settings.local.json", "\ufeff{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"theirs\"}]}]}\r\n}")
	before := world.Digest(t, w.Repo)

	preview := exits(t, w.Run("hooks", "install", "pre-commit", "post-commit", "stop"), 1, "Nothing was changed.", "/hooks")
	equal(t, "repository", world.Digest(t, w.Repo), before)
	_, line, _ := strings.Cut(preview, "run:\n  coagent8 ")
	exits(t, w.Run(strings.Fields(line)...), 0, "Done.")
	exits(t, w.Run("hooks", "install", "pre-commit", "post-commit", "stop"), 0, "Nothing was changed.")
	equal(t, "installed hooks", strings.Count(exits(t, w.Run("hooks", "status", "--json"), 0), `"installed"`), 4)
	equal(t, "untracked files", w.Git("--no-optional-locks", "status", "--short"), "")
	contains(t, w.Read(".claude/settings.local.json"), "theirs", "--client=claude")
	exits(t, w.Shell(".git/hooks/pre-commit"), 0)

	exits(t, w.Run("hooks", "uninstall", "--yes", "pre-commit", "post-commit", "stop"), 0, "Done.")
	equal(t, "repository", world.Digest(t, w.Repo), before)

	installHooks(t, w, "stop")
	w.Write(".codex/hooks.json", strings.Replace(w.Read(".codex/hooks.json"), "{", `{"description": "mine",`, 1))
	exits(t, w.Run("hooks", "uninstall", "--yes", "stop"), 0)
	equal(t, "settings", strings.Join(strings.Fields(w.Read(".codex/hooks.json")), ""), `{"description":"mine"}`)
}

func TestHooksLeaveSharedFilesAlone(t *testing.T) {
	type story struct{ prepare, hook, want string }
	forCases(t, map[string]story{
		"husky":                {"mkdir .husky", "pre-commit", ".husky/pre-commit, then run `npm run prepare`:\n  coagent8 hooks run pre-commit"},
		"husky 8 in a package": {"git config core.hooksPath web/.husky", "pre-commit", "web/.husky/pre-commit, then"},
		"husky elsewhere":      {"mkdir -p ci/_; touch ci/_/h; echo '*' >ci/_/.gitignore; git config core.hooksPath ci/_", "pre-commit", "ci/pre-commit, then"},
		"husky's remains":      {"mkdir -p .husky/_; touch lefthook.yml", "pre-commit", "lefthook manages"},
		"lefthook":             {"touch lefthook.yml", "post-commit", "{interactive: false, run: coagent8 hooks run post-commit}"},
		"lefthook in TOML":     {"touch .lefthook.toml", "pre-commit", "\n  [pre-commit.commands.coagent8]\n  run = \"coagent8 hooks run pre-commit\"\n  interactive = true"},
		"lefthook in JSON":     {"echo {} >lefthook.json", "pre-commit", `{"run": "coagent8 hooks run pre-commit", "interactive": true}`},
		"simple-git-hooks":     {`echo '{"simple-git-hooks": {}}' >package.json`, "pre-commit", `"pre-commit": "coagent8 hooks run pre-commit"`},
		"pre-commit":           {"touch .pre-commit-config.yaml", "pre-commit", "entry: coagent8 hooks run pre-commit"},
		"lefthook, only local": {"touch lefthook-local.yml", "pre-commit", "lefthook-local.yml (if"},
		"lefthook in husky's":  {"mkdir -p .husky/_; touch lefthook.yml; echo lefthook run >.husky/_/pre-commit; git config core.hooksPath .husky/_", "pre-commit", "lefthook manages"},
		"pre-commit's shim":    {"mkdir -p .git/hooks; echo 'ARGS=(hook-impl --config=ci/hooks.yaml --hook-type=pre-commit)' >.git/hooks/pre-commit", "pre-commit", "then run `pre-commit install -t pre-commit -c 'ci/hooks.yaml'`"},
		"global folder":        {"git config --global core.hooksPath ~/hooks", "pre-commit", "in this one only"},
		"tracked folder":       {"mkdir h; touch h/x; git add h; git config core.hooksPath h", "pre-commit", "is tracked"},
		"unignored folder":     {"git config core.hooksPath h", "pre-commit", "could be committed"},
		"linked hooks":         {"mkdir -p .git/hooks; touch .git/hooks/pre-commit; ln -s pre-commit .git/hooks/post-commit", "pre-commit post-commit", "are one file"},
		"tracked settings":     {"mkdir .codex; echo {} >.codex/hooks.json; git add .codex", "stop --clients=codex", "hooks run stop --client=codex"},
	}, func(t *testing.T, c story) {
		w := world.New(t)
		exits(t, w.Shell(c.prepare), 0)
		before := world.Digest(t, w.Repo)
		exits(t, w.Run(strings.Fields("hooks install --yes "+c.hook)...), 1, c.want, "Nothing was changed.")
		equal(t, "repository", world.Digest(t, w.Repo), before)
	})
}

func TestAHookIsAddedByHandOnlyIfGitRunsIt(t *testing.T) {
	const line, hook = "coagent8 hooks run pre-commit", ".git/hooks/pre-commit"
	const husky, global = "mkdir -p .husky/_; echo '" + line + "' >.husky/pre-commit", "git config --global core.hooksPath ~/hooks; mkdir ~/hooks"
	write := func(path, content string) string { return "; echo '" + content + "' >>" + path + "; chmod +x " + path }
	forRepository := func(path string) string {
		return write("~/hooks/pre-commit", `[ ! "$(git rev-parse --git-common-dir)" -ef '\'`+path+`\'' ] || `+line)
	}
	activate := "; git config core.hooksPath .husky/_" + write(".husky/_/pre-commit", `. "${0%/*}/h"`)
	type story struct {
		before, says string
		code         int
		mend         string
	}
	forCases(t, map[string]story{
		"husky is not set up":   {husky, "Run `npm run prepare`", 1, activate},
		"husky beside another":  {husky + "; touch .pre-commit-config.yaml", "Run `npm run prepare`", 1, activate},
		"husky's remains":       {husky + "; touch lefthook.yml" + write(hook, "lefthook run"), "add by hand", 0, write("lefthook.yml", line)},
		"a hook that was moved": {"touch .pre-commit-config.yaml" + write(hook, "hook-impl"), "add by hand", 0, write(hook+".legacy", line)},
		"husky 8":               {husky + "; git config core.hooksPath .husky", "Make it executable", 1, write(".husky/pre-commit", "")},
		"a local file":          {"touch lefthook.yml" + write(hook, "lefthook run"), "add by hand", 0, write("lefthook-local.yml", line)},
		"a comment":             {husky + activate + "; echo ' # " + line + "' >.husky/pre-commit", "add by hand", 0, write(".husky/pre-commit", line)},
		"lefthook is not there": {"true" + write("lefthook.yml", line) + write(hook, "true"), "Run `lefthook install`", 1, write(hook, "lefthook run")},
		"an old copy":           {"true" + write(".simple-git-hooks.json", line) + write(hook, "SKIP_SIMPLE_GIT_HOOKS"), "Run `npx simple-git-hooks`", 1, write(hook, line)},
		"beside a manager":      {"touch lefthook.yml", "add by hand", 0, write(hook, line)},
		"not executable":        {"echo '" + line + "' >" + hook, "Make it executable", 1, write(hook, "")},
		"another repository's":  {global + forRepository("/elsewhere/.git"), "add by hand", 0, forRepository(`"$(pwd -P)"/.git`)},
	}, func(t *testing.T, c story) {
		w := world.New(t)
		exits(t, w.Shell("mkdir -p .git/hooks; "+c.before), 0)
		lacks(t, exits(t, w.Run("hooks", "status"), c.code, c.says), "added by hand")
		exits(t, w.Shell("true"+c.mend), 0)
		exits(t, w.Run("hooks", "status"), 0, "added by hand")
	})
}

func TestHooksUninstallFindsWhatAManagerMoved(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const hook, theirs = ".git/hooks/pre-commit", "#!/bin/sh\n# coagent8 review staged\n"
	writeScript(t, w, w.Repo+"/"+hook, theirs)
	installHooks(t, w, "pre-commit")
	// What `pre-commit install` does.
	exits(t, w.Shell("touch .pre-commit-config.yaml; mv "+hook+" "+hook+".legacy; echo hook-impl >"+hook), 0)
	exits(t, w.Run("hooks", "status"), 1, "Make it executable")
	exits(t, w.Shell("chmod +x "+hook), 0)
	contains(t, exits(t, w.Run("hooks", "status", "--json"), 0), `"installed"`)
	exits(t, w.Run("hooks", "uninstall", "--yes", "pre-commit"), 0, "Done.")
	equal(t, "hooks", []string{w.Read(hook), w.Read(hook + ".legacy")}, []string{"hook-impl\n", theirs})

	// simple-git-hooks leaves its copy when the line goes from its own file.
	exits(t, w.Shell("rm .pre-commit-config.yaml; echo {} >.simple-git-hooks.json; echo coagent8 hooks run pre-commit >"+hook), 0)
	lacks(t, exits(t, w.Run("hooks", "uninstall", "--yes", "pre-commit"), 1, hook), "simple-git-hooks.json")
}

func TestHooksUninstallNamesWhatItLeaves(t *testing.T) {
	const hook = ".git/hooks/pre-commit"
	const framework = "; touch .pre-commit-config.yaml; echo hook-impl >" + hook + "; chmod +x " + hook
	forCases(t, map[string][2]string{
		"a second review":          {"mv " + hook + " " + hook + ".legacy; echo coagent8 hooks run pre-commit >.pre-commit-config.yaml", ".pre-commit-config.yaml"},
		"a hook that we set aside": {"rm " + hook, "hooks.before-coagent8/pre-commit"},
	}, func(t *testing.T, c [2]string) {
		w := world.New(t)
		writeScript(t, w, w.Repo+"/"+hook, "#!/bin/sh\n")
		installHooks(t, w, "pre-commit")
		exits(t, w.Shell(c[0]+framework), 0)
		exits(t, w.Run("hooks", "uninstall", "--yes", "pre-commit"), 1, c[1])
	})
}

func TestPreCommitHook(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	linked, folder := filepath.Join(w.Home, "linked"), filepath.Join(w.Repo, ".git", "own hooks")
	w.Git("worktree", "add", "--quiet", linked)
	w.Git("config", "core.hooksPath", folder+"/")
	w.Write(folder+"/pre-commit.d/lint", "exit $REFUSE\n")
	writeScript(t, w, folder+"/pre-commit", "#!/bin/sh\necho theirs ran\nexec sh \"$0.d/lint\"\n")
	exits(t, w.Shell("cp "+world.Binary(t)+" ~/coagent8 && ~/coagent8 hooks install pre-commit --yes"), 0)
	commit := func(variables, flags string) world.Output {
		return w.Shell("cd " + linked + " && " + variables + " PATH=" + filepath.Dir(realGit(t)) + " " + gitCommit + flags + " 2>&1")
	}

	exits(t, commit("", "--allow-empty"), 0, "theirs ran")
	w.Write(linked+"/go.sum", "sum\n")
	w.Git("-C", linked, "add", "go.sum")
	exits(t, commit("", ""), 0)
	w.Write(linked+"/app.txt", "limit = 11\n")
	exits(t, commit("REFUSE=1", "--all"), 1, "theirs ran")
	modelCalls(t, w, 0)
	say(w, reply{Text: answerWithFinding("P2", "app.txt", 1)}, reply{Text: readyAnswer})
	w.Write(folder+"/pre-commit", w.Read(folder+"/pre-commit")+"echo added by the user\n")
	must(t, os.Chmod(folder+"/pre-commit", 0o755))
	exits(t, commit("", "--all"), 1, "off by one", "--no-verify")

	// The binary moves, and a commit is stopped until one is found again.
	must(t, os.Rename(w.Home+"/coagent8", w.Home+"/moved"))
	exits(t, w.Run("hooks", "status"), 1, "needs install")
	exits(t, commit("", "--all"), 1, "has moved")
	must(t, os.Rename(w.Home+"/moved", w.Bin+"/coagent8"))
	w.Write(linked+"/app.txt", "limit = 10\n")
	exits(t, commit("", "--all"), 0, "Verdict: READY")
	modelCalls(t, w, 2)
}

func TestOwnChildrenTriggerNoHook(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Git("add", "app.txt")
	installHooks(t, w, "pre-commit", "post-commit", "stop")
	const check = `said=$(.git/hooks/pre-commit 2>&1 && .git/hooks/post-commit 2>&1 && .git/coagent8/stop 2>&1) && test -z "$said"`
	exits(t, w.Run("review", "--check", check), 0, "Check: PASS")
	modelCalls(t, w, 1)
}

func TestStopHook(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	stop := func(again bool) string {
		return exits(t, w.RunWith(args{"session_id": "chat", "cwd": w.Repo, "stop_hook_active": again}.String(), "hooks", "run", "stop", "--client=claude"), 0)
	}
	equal(t, "with no change", stop(false), "{}\n")
	w.Write("app.txt", "limit = 11\n")
	say(w, reply{Text: answerWithFinding("P2", "app.txt", 1)}, reply{Text: readyAnswer})
	for i := range 3 {
		contains(t, stop(i > 0), `"decision":"block"`, "off by one")
	}
	bound := stop(true)
	contains(t, bound, "systemMessage", "3 times")
	lacks(t, bound, "decision")
	contains(t, stop(false), `"decision":"block"`)
	modelCalls(t, w, 1)

	w.Write("app.txt", "limit = 10\n")
	equal(t, "after the fix", stop(true), "{}\n")
	sessions := listSessions(t, w).Sessions
	equal(t, "sessions", len(sessions), 1)
	must(t, os.Remove(w.Repo+"/app.txt"))
	equal(t, "with the change undone", stop(false), "{}\n")

	exits(t, w.Run("session", "close", sessions[0].Handle), 0)
	w.Write("app.txt", "limit = 12\n")
	equal(t, "after the session is closed", stop(false), "{}\n")
	modelCalls(t, w, 3)
}

func TestHookReportsFitTheirSchema(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	for _, line := range [][]string{{"install", "pre-commit", "post-commit", "--yes"}, {"status"}, {"uninstall", "pre-commit"}} {
		equal(t, "faults", reportSchema(t, "hooks").Check([]byte(w.Run(append([]string{"hooks"}, append(line, "--json")...)...).Stdout)), nil)
	}
}

func TestACommitDoesNotSlipPastTheStopHook(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	say(w, reply{Text: answerWithFinding("P2", "app.txt", 1)})
	for _, again := range []bool{false, true} {
		exits(t, w.RunWith(args{"session_id": "chat", "cwd": w.Repo, "stop_hook_active": again}.String(), "hooks", "run", "stop", "--client=claude"), 0, `"decision":"block"`)
		w.Git("commit", "--quiet", "--all", "--allow-empty", "--message=Commit it anyway")
	}
}

func TestInstallingAgainKeepsACopyOfAnEditedHook(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	installHooks(t, w, "pre-commit")
	w.Write(".git/hooks/pre-commit", w.Read(".git/hooks/pre-commit")+"echo my own line\n")
	exits(t, w.Run("hooks", "install", "pre-commit", "--yes"), 0, "back up")
	exits(t, w.Shell("grep -r 'my own line' "+w.Data), 0)
}
