package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// TestActionFindsTheBase runs the last step of action.yml as a runner does, in real clones.
func TestActionFindsTheBase(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(repository, "action.yml"))
	must(t, err)
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	must(t, yaml.Unmarshal(text, &action))
	step := action.Runs.Steps[len(action.Runs.Steps)-1].Run
	fixtures := filepath.Join(repository, "cmd/fleetvet/testdata/action")
	home := t.TempDir()
	bash := func(dir, script string, env ...string) (string, error) {
		command := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
		command.Dir, command.Env = dir, append(slices.Clip(env),
			"PATH="+os.Getenv("PATH"), "HOME="+home, "GIT_CONFIG_NOSYSTEM=1", "ORIGIN=file://"+home+"/origin",
			"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com", "RUNNER_TEMP="+fixtures)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if output, err := bash(home, `. "$RUNNER_TEMP/origin.sh"`); err != nil {
		t.Fatal(output, err)
	}

	const (
		shallow  = `git clone -q --depth 1 "$ORIGIN" . -b `
		full     = `git clone -q "$ORIGIN" . -b topic`
		offline  = "; git remote set-url origin /nowhere"
		withBase = "arguments: --base refs/remotes/origin/main --only-new apps\nmerge base: "
		noBase   = "arguments: apps\n"
	)
	for name, test := range map[string]struct{ checkout, baseRef, args, want, note string }{
		"the merge commit":        {shallow + "merge", "main", "--only-new", withBase + "main 60\n", ""},
		"a head far behind":       {shallow + "topic", "main", "--only-new", withBase + "fork\n", ""},
		"a full clone":            {full, "main", "--only-new", withBase + "fork\n", ""},
		"a full clone, offline":   {full + offline, "main", "--only-new", withBase + "fork\n", ""},
		"a shallow one, offline":  {shallow + "merge" + offline, "main", "--only-new", noBase, "could not be fetched"},
		"no repository":           {"true", "main", "", noBase, "could not be fetched"},
		"a push":                  {shallow + "main", "", "--only-new", noBase, "not a pull request"},
		"a base of the user's":    {shallow + "merge", "main", "--base=old", "arguments: --base=old apps\n", ""},
		"a cluster of the user's": {shallow + "merge", "main", "--context a", "arguments: --context a apps\n", ""},
	} {
		dir, summaryFile := t.TempDir(), filepath.Join(t.TempDir(), "summary")
		if output, err := bash(dir, test.checkout); err != nil {
			t.Fatal(name, output, err)
		}
		output, err := bash(dir, step,
			"GITHUB_BASE_REF="+test.baseRef, "GITHUB_STEP_SUMMARY="+summaryFile, "ARGS="+test.args, "PATHS=apps")
		summary, _ := os.ReadFile(summaryFile)
		hasNote := func(text string) bool {
			return strings.Contains(text, "without a base") == (test.note != "") && strings.Contains(text, test.note)
		}
		if fmt.Sprint(err) != "exit status 1" || !strings.HasSuffix(output, test.want) ||
			!strings.HasPrefix(string(summary), "report\n") || !hasNote(output) || !hasNote(string(summary)) {
			t.Errorf("%s: %v, with the output\n%s\nand the summary\n%s", name, err, output, summary)
		}
	}
}
