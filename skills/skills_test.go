package skills

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage"
	"coagent8/storage/config"
)

const consult = "coagent8-consult"

type rig struct {
	*Manager
	t    *testing.T
	home string
}

func newRig(t *testing.T) rig {
	t.Helper()
	home := t.TempDir()
	env := security.Env{"HOME=" + home, "USERPROFILE=" + home}
	paths, err := config.Locate(env)
	must(t, err)
	return rig{Open(Options{Env: env, Paths: paths, BuiltIn: []string{"codex", "claude", "agy"}}), t, home}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (r rig) preview(action Action, skills ...string) *Plan {
	r.t.Helper()
	plan, err := r.Plan(r.t.Context(), Request{Action: action, Clients: []string{"codex"}, Skills: skills})
	must(r.t, err)
	return plan
}

func (r rig) do(action Action, skills ...string) *Plan {
	r.t.Helper()
	plan := r.preview(action, skills...)
	must(r.t, r.Apply(r.t.Context(), plan))
	return plan
}

func (r rig) states(client string) string {
	r.t.Helper()
	entries, err := r.Status(r.t.Context(), []string{client})
	must(r.t, err)
	var states []string
	for _, entry := range entries {
		states = append(states, entry.State)
	}
	return strings.Join(states, " ")
}

func all(state string) string { return state + strings.Repeat(" "+state, len(Names())-1) }

func (r rig) path(skill string) string { return filepath.Join(r.folder("codex"), skill, fileName) }

func (r rig) write(path, text string) {
	r.t.Helper()
	must(r.t, storage.Write(path, []byte(text), storage.WriteOptions{}))
}

// files maps every file but the locks to its text.
func (r rig) files() map[string]string {
	r.t.Helper()
	files := map[string]string{}
	must(r.t, filepath.WalkDir(r.home, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) == ".lock" {
			return err
		}
		data, err := os.ReadFile(path)
		files[strings.TrimPrefix(path, r.home)] = string(data)
		return err
	}))
	return files
}

func TestPlanningWritesNothing(t *testing.T) {
	r := newRig(t)
	equal(t, "states", r.states("codex"), all(Missing))
	equal(t, "changes", len(r.preview(Install, "review").Changes), 2)
	left, err := os.ReadDir(r.home)
	must(t, err)
	equal(t, "entries in the home", len(left), 0)
}

func TestOwnershipNeedsNoRecords(t *testing.T) {
	r := newRig(t)
	names := Names()
	r.write(r.path(names[0]), seal("an older text\n"))
	r.write(r.path(names[1]), "Be brief.\n"+content(names[1]))
	r.write(r.path(names[2]), content(names[2])+"Be brief.\n")
	r.write(r.path(names[3]), "")
	r.write(r.path(names[4]), strings.ReplaceAll(content(names[4]), "\n", "\r\n"))
	must(t, os.MkdirAll(r.path(names[5]), 0o700))
	r.write(filepath.Join(r.folder("codex"), names[0], "notes.md"), "mine")
	equal(t, "states", r.states("codex"), "outdated edited edited foreign installed unreadable")
	kept := r.files()

	equal(t, "changes", r.do(Sync).Changes, []Change{{"codex", consult, "update", r.path(consult)}})
	equal(t, "states", r.states("codex"), "installed edited edited foreign installed unreadable")
	r.write(r.paths.File, "{broken")
	equal(t, "left alone", len(r.do(Remove).LeftAlone), 4)
	must(t, os.Remove(r.paths.File))
	delete(kept, strings.TrimPrefix(r.path(names[0]), r.home))
	delete(kept, strings.TrimPrefix(r.path(names[4]), r.home))
	equal(t, "files", r.files(), kept)
}

func TestSelectionTakesInNoOtherSkill(t *testing.T) {
	r := newRig(t)
	r.do(Install, "review")
	r.do(Sync)
	equal(t, "states", r.states("codex"), "uninstalled installed uninstalled uninstalled uninstalled uninstalled")
	r.do(Uninstall)
	r.do(Sync)
	equal(t, "states", r.states("codex"), all(Uninstalled))
	r.do(Install)
	equal(t, "changes", len(r.do(Install, "review").Changes), 0)
	equal(t, "states", r.states("codex"), all(Installed))
}

func TestChoicesKeepTheRestOfTheConfiguration(t *testing.T) {
	r := newRig(t)
	const before = "{\r\n  // mine\r\n  \"backends\": {\"codex\": {\"skills\": {\"installed\": [\"consult\", /* soon */ \"later\"], \"disabled\": []}}}\r\n}"
	r.write(r.paths.File, before)
	r.do(Install, "review")
	r.do(Disable, "consult")
	equal(t, "states", r.states("codex"), "disabled installed uninstalled uninstalled uninstalled uninstalled")
	r.do(Enable)
	r.do(Uninstall, "review")
	equal(t, "configuration", r.files()[strings.TrimPrefix(r.paths.File, r.home)], before)
}

func TestEveryChangeSettlesAndSurvivesCleanup(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(7, 7))
	r.do(Sync)
	for range 25 {
		action := []Action{Install, Uninstall, Enable, Disable}[random.IntN(4)]
		from := random.IntN(6)
		named := Names()[from : from+random.IntN(7-from)]
		r.do(action, named...)
		equal(t, "a repeat", r.preview(action, named...).Changes, []Change{})
		equal(t, "a sync", r.preview(Sync).Changes, []Change{})
		states := r.states("codex")
		r.do(Remove)
		r.do(Sync)
		equal(t, "after cleanup and setup", r.states("codex"), states)
	}
}

func TestStalePlanIsRefused(t *testing.T) {
	for name, change := range map[string]func(rig){
		"skill":   func(r rig) { r.write(r.path(consult), "mine") },
		"choices": func(r rig) { r.write(r.paths.File, `{"backends":{"codex":{"skills":{"disabled":["issue"]}}}}`) },
	} {
		r := newRig(t)
		r.do(Sync)
		plan := r.preview(Disable)
		change(r)
		before := r.files()
		equal(t, name, contract.HasCode(r.Apply(t.Context(), plan), contract.ApplyConflict), true)
		equal(t, "files", r.files(), before)
	}
}

// interrupt leaves what a kill would, after that many parts of the plan.
func (r rig) interrupt(plan *Plan, parts int) {
	r.t.Helper()
	must(r.t, storage.WriteRecord(r.journalPath(), plan.work, storage.WriteOptions{}))
	if parts == 0 {
		return
	}
	must(r.t, config.EditSkills(r.t.Context(), r.paths, r.builtIn, plan.work.Choices))
	for _, done := range plan.work.Steps[:parts-1] {
		must(r.t, done.run())
	}
	if rest := plan.work.Steps[parts-1:]; len(rest) > 0 && rest[0].After != "" {
		r.write(filepath.Join(filepath.Dir(rest[0].Path), ".coagent8-1.tmp"), "torn")
	}
}

func TestChangeInterruptedAtAnyStepIsCompleted(t *testing.T) {
	for _, action := range []Action{Install, Uninstall, Enable, Disable, Remove} {
		start := func() (rig, *Plan) {
			r := newRig(t)
			r.do(Install, "consult", "review")
			r.do(Disable, "review")
			return r, r.preview(action)
		}
		whole, plan := start()
		must(t, whole.Apply(t.Context(), plan))
		for parts := range len(plan.work.Steps) + 2 {
			r, plan := start()
			r.interrupt(plan, parts)
			r.states("claude")
			equal(t, string(action), r.files(), whole.files())
		}
	}
}

func TestRecoveryStopsAtAnEditedFile(t *testing.T) {
	r := newRig(t)
	r.do(Sync)
	r.interrupt(r.preview(Uninstall), 2)
	r.write(r.path("coagent8-delegate"), content("coagent8-delegate")+"mine")
	_, err := r.Status(t.Context(), nil)
	equal(t, "refused", contract.HasCode(err, contract.ApplyConflict), true)
	equal(t, "states", r.states("codex"), "uninstalled uninstalled edited unwanted unwanted unwanted")
	r.do(Sync)
	equal(t, "states", r.states("codex"), "uninstalled uninstalled edited uninstalled uninstalled uninstalled")
}

func TestOneOfTwoRacingPlansWins(t *testing.T) {
	r := newRig(t)
	r.do(Sync)
	var racers sync.WaitGroup
	var errs [2]error
	for i, plan := range []*Plan{r.preview(Disable), r.preview(Uninstall)} {
		racers.Go(func() { errs[i] = r.Apply(t.Context(), plan) })
	}
	racers.Wait()
	winner, refusal := Disabled, errs[1]
	if errs[0] != nil {
		winner, refusal = Uninstalled, errs[0]
	}
	equal(t, "refused", contract.HasCode(refusal, contract.ApplyConflict), true)
	equal(t, "states", r.states("codex"), all(winner))
}
