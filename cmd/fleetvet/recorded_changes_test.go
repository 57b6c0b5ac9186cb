package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

const changesFolder = "testdata/karmada/changes/"

// A changeScenario is one file of changesFolder, whose format the README above that tells.
type changeScenario struct {
	name, base string
	*txtar.Archive
}

func readChanges(t *testing.T) (scenarios []changeScenario) {
	names, err := filepath.Glob(filepath.Join(repository, changesFolder, "*.txtar"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no scenarios in %s: %v", changesFolder, err)
	}
	base := repositoryFile(t, changesFolder+"base.yaml")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		must(t, err)
		scenarios = append(scenarios, changeScenario{strings.TrimSuffix(filepath.Base(name), ".txtar"), base, archive})
	}
	return scenarios
}

func (s changeScenario) file(name string) string {
	if i := slices.IndexFunc(s.Files, func(file txtar.File) bool { return file.Name == name }); i >= 0 {
		return string(s.Files[i].Data)
	}
	return ""
}

// rules returns those of the first of the header's lines that the scenario has.
func (s changeScenario) rules(keys ...string) []string {
	for _, key := range keys {
		if _, rest, isThere := strings.Cut(string(s.Comment), "\n"+key+": "); isThere {
			line, _, _ := strings.Cut(rest, "\n")
			return strings.Fields(strings.TrimPrefix(line, "none"))
		}
	}
	return nil
}

// objects lays some of the scenario's files over one another, in its own namespace.
func (s changeScenario) objects(t *testing.T, files ...string) (all []*unstructured.Unstructured) {
	for _, file := range files {
		text := s.file(file + ".yaml")
		if file == "base" {
			text = s.base
		}
		for _, obj := range testenv.Objects(t, strings.ReplaceAll(text, "$NS", s.name)) {
			if obj.GetNamespace() == "" && obj.GetKind() != "Namespace" && !strings.HasPrefix(obj.GetKind(), "Cluster") {
				obj.SetNamespace(s.name)
			}
			if kind := obj.GetKind(); file == "base" && (kind == "StatefulSet" || kind == "Service") &&
				!strings.Contains(string(txtar.Format(s.Archive)), "kind: "+kind) {
				continue // it would only take time
			}
			all = slices.DeleteFunc(all, func(other *unstructured.Unstructured) bool {
				return other.GetKind() == obj.GetKind() && other.GetName() == obj.GetName()
			})
			if file != "deleted" || len(files) == 1 {
				all = append(all, obj)
			}
		}
	}
	return all
}

func manifestsOf(t *testing.T, objects []*unstructured.Unstructured) (text string) {
	for _, obj := range objects {
		line, err := obj.MarshalJSON()
		must(t, err)
		text += "---\n" + string(line)
	}
	return text
}

// owns holds for the scenario's namespace, and for one with the suffix -team.
func (s changeScenario) owns(namespace string) bool {
	return strings.TrimSuffix(namespace, "-team") == s.name
}

// recorded returns, for each member and object with one of the outcomes, the lines below that.
func (s changeScenario) recorded(outcomes ...string) map[string]string {
	found, current := map[string]string{}, ""
	for line := range strings.Lines(s.file("recorded.txt")) {
		if words := strings.Fields(line); !strings.HasPrefix(line, "\t") {
			if current = ""; slices.Contains(outcomes, words[2]) {
				current = words[0] + " " + words[1]
				found[current] = ""
			}
		} else if current != "" {
			found[current] += line[1:]
		}
	}
	return found
}

// editedLines returns the lines of a diff that are added or removed.
func editedLines(diff string) (lines string) {
	for line := range strings.Lines(diff) {
		if line[0] == '+' || line[0] == '-' {
			lines += line
		}
	}
	return lines
}

// compareFindings holds a check to the rules and, unless only members can tell, to the recording.
func (s changeScenario) compareFindings(t *testing.T, report jsonReport, rules []string) {
	t.Helper()
	said, named := map[string]bool{}, map[string]map[string]string{"error": {}, "deletes": {}, "lacks": {}, "": {}}
	for _, found := range report.Findings {
		if !s.owns(found.Object.Namespace) || found.Severity == "info" || found.Rule == finding.UnmatchedSelector.ID {
			continue
		}
		t.Logf("%s %s %s %v: %s", found.Severity, found.Rule, found.Object.Name, found.Targets, found.Message)
		said[found.Rule] = true
		class := map[string]string{finding.DeletedFromMember.ID: "deletes", finding.MissingObject.ID: "lacks"}[found.Rule]
		if found.Severity == "error" {
			class = "error"
		}
		for _, target := range found.Targets {
			named[class][target.Cluster+" "+found.Object.Kind+"/"+found.Object.Name] = ""
		}
	}
	if got := slices.Sorted(maps.Keys(said)); !slices.Equal(got, rules) {
		t.Errorf("rules %v, want %v", got, rules)
	}
	if offline := s.rules("offline"); offline != nil && slices.Equal(rules, offline) {
		return
	}
	for class, outcomes := range map[string][]string{
		"error": {"refused", "pods-refused", "override-failed"}, "deletes": {"removed"}, "lacks": {"lacks"},
	} {
		got, want := slices.Sorted(maps.Keys(named[class])), slices.Sorted(maps.Keys(s.recorded(outcomes...)))
		if !slices.Equal(got, want) {
			t.Errorf("%s: said of %q, but Karmada shows %q", class, got, want)
		}
	}
}

// comparePlan holds a diff to the recording. What a member refuses was sent there all the same.
func (s changeScenario) comparePlan(t *testing.T, output string) {
	t.Helper()
	var plan struct {
		Changes []struct {
			Cluster, Action, Diff string
			Object                struct{ Kind, Namespace, Name string }
		}
	}
	must(t, json.Unmarshal([]byte(output), &plan))
	got, refused := map[string]map[string]string{"added": {}, "changed": {}, "removed": {}}, s.recorded("refused")
	for _, change := range plan.Changes {
		key := change.Cluster + " " + change.Object.Kind + "/" + change.Object.Name
		if _, isRefused := refused[key]; isRefused {
			continue
		}
		if s.owns(change.Object.Namespace) && slices.Contains([]string{"ap", "eu", "us"}, change.Cluster) {
			got[change.Action][key] = recordedLines(change.Action, change.Diff)
		}
	}
	for action, changes := range got {
		if want := s.recorded(action); !maps.Equal(changes, want) {
			t.Errorf("%s:\n%q\nbut Karmada shows:\n%q", action, changes, want)
		}
	}
}

// recordedLines returns what a recording keeps of a diff: the edits to an object, or the replicas of a new one.
func recordedLines(action, diff string) (kept string) {
	for line := range strings.Lines(editedLines(diff)) {
		if action == "changed" || strings.HasPrefix(line, "+  replicas:") {
			kept += line
		}
	}
	return kept
}

// TestRecordedChanges holds check and diff, over a base, to what a real Karmada did. All scenarios run together.
func TestRecordedChanges(t *testing.T) {
	t.Parallel()
	scenarios := readChanges(t)
	run := func(command string) liveRun {
		folders := []string{t.TempDir(), t.TempDir()}
		for i, files := range [][]string{{"base", "before"}, {"base", "before", "change", "deleted"}} {
			text := repositoryFile(t, changesFolder+"fleet.yaml") + "---\n" + repositoryFile(t, changesFolder+"crds.yaml")
			for _, s := range scenarios {
				text += manifestsOf(t, s.objects(t, files...))
			}
			must(t, os.WriteFile(filepath.Join(folders[i], "all.yaml"), []byte(text), 0o600))
		}
		return runLive(t, filepath.Join(t.TempDir(), "none"), command, "-o", "json", "--apply=server-side", "--base",
			folders[0], folders[1])
	}
	report, plan := run("check").report(), run("diff").stdout
	if len(report.Incomplete) > 0 {
		t.Errorf("incomplete: %v", report.Incomplete)
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			s.compareFindings(t, report, s.rules("offline", "rules"))
			s.comparePlan(t, plan)
		})
	}
}
