package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

// A liveRun is one run of fleetvet against real servers.
type liveRun struct {
	t              *testing.T
	stdout, stderr string
	code           int
}

// liveCommand has no configuration but the kubeconfig. Its runs share one schema cache, as a user's do.
func liveCommand(t testing.TB, kubeconfig string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), binary, args...)
	command.Dir = t.TempDir()
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "PATH=" + os.Getenv("PATH"), "HOME=" +
		filepath.Join(filepath.Dir(kubeconfig), "home")}
	return command
}

func runLive(t *testing.T, kubeconfig string, args ...string) liveRun {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := liveCommand(t, kubeconfig, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	return liveRun{t, stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func runScan(t *testing.T, client *testenv.Client, args ...string) liveRun {
	t.Helper()
	return runLive(t, client.Kubeconfig, append([]string{"scan", "-o", "json"}, args...)...)
}

func (r liveRun) report() (report jsonReport) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		r.t.Fatalf("exit code %d and no report: %v\n%s%s", r.code, err, r.stdout, r.stderr)
	}
	return report
}

// lines words each error, warning and gap of the JSON report on one line.
func (r liveRun) lines() (lines []string) {
	r.t.Helper()
	report := r.report()
	for _, found := range report.Findings {
		if found.Severity == "info" {
			continue
		}
		parts := []string{
			found.Severity, found.Rule, found.Object.Kind, found.Object.Name, found.Path, found.Location.File,
			found.Origin.Type, found.Origin.Name, found.Override.Name, found.Onset, fmt.Sprint(found.Targets), found.Message,
			found.Hint,
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "))
	}
	for _, gap := range report.Skipped {
		lines = append(lines, "skipped "+gap.Source+": "+gap.Reason)
	}
	for _, gap := range report.Incomplete {
		lines = append(lines, "incomplete "+gap.Source+": "+gap.Reason)
	}
	return lines
}

// expect holds the run to an exit code, a silent standard error, and one line for each regular expression.
func (r liveRun) expect(code int, patterns ...string) liveRun {
	r.t.Helper()
	unmatched := r.lines()
	for _, pattern := range patterns {
		if i := slices.IndexFunc(unmatched, regexp.MustCompile(pattern).MatchString); i >= 0 {
			unmatched = slices.Delete(unmatched, i, i+1)
		} else {
			r.t.Errorf("missing: %s", pattern)
		}
	}
	for _, line := range unmatched {
		r.t.Errorf("unexpected: %s", line)
	}
	if r.code != code || r.stderr != "" {
		r.t.Errorf("exit code %d, want %d; standard error: %q", r.code, code, r.stderr)
	}
	return r
}

func (r liveRun) expectObjects(want int) {
	r.t.Helper()
	if got := r.report().Summary.Objects; got != want {
		r.t.Errorf("%d objects checked, want %d", got, want)
	}
}

// expectText is expect for a run with no JSON report. The pattern may match either stream.
func (r liveRun) expectText(code int, pattern string) {
	r.t.Helper()
	if r.code != code || !regexp.MustCompile(pattern).MatchString(r.stdout+r.stderr) {
		r.t.Errorf("exit code %d, want %d and %s in:\n%s%s", r.code, code, pattern, r.stdout, r.stderr)
	}
}

func writeTemp(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func scanExample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, "testdata", "examples", "scan", name))
	must(t, err)
	return string(text)
}

// inNewNamespace applies manifests with $NS replaced by a new namespace, and returns its name.
func inNewNamespace(t *testing.T, client *testenv.Client, manifests string) string {
	t.Helper()
	namespace := client.Namespace(t)
	client.Apply(t, strings.ReplaceAll(manifests, "$NS", namespace))
	return namespace
}

// widgetCRD defines Widget in a group, in a current and a deprecated version, with a CEL rule on spec.
func widgetCRD(t testing.TB, group, rule string) string {
	return liveFixture(t, "widget-crd", "$GROUP", group, "$RULE", rule)
}

func widget(t testing.TB, apiVersion, name string, size int) string {
	return liveFixture(t, "widget", "$API", apiVersion, "$NAME", name, "$SIZE", fmt.Sprint(size))
}

// liveFixture returns a file of testdata/live, as a document that can follow others.
func liveFixture(t testing.TB, name string, oldNew ...string) string {
	t.Helper()
	return "\n---\n" + testenv.Fixture(t, "live/"+name+".yaml", oldNew...)
}
