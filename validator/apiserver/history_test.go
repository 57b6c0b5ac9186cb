package apiserver

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

func documents(t *testing.T, file string) (docs []object.Document) {
	t.Helper()
	manifests, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, obj := range testenv.Objects(t, string(manifests)) {
		docs = append(docs, obj.Object)
	}
	return docs
}

// rulesFor returns fresh rules for a document, whose CRD, if it needs one, is among the others.
func rulesFor(t *testing.T, doc object.Document, others []object.Document) *Strategy {
	t.Helper()
	obj := object.RefOf(doc)
	for _, crd := range others {
		if object.Field[string](crd, "spec", "names", "kind") == obj.Kind {
			rules, err := Custom(crd, "v1")
			if err != nil {
				t.Fatal(err)
			}
			return rules
		}
	}
	return BuiltIn(obj.APIVersion, obj.Kind)
}

func create(t *testing.T, rules *Strategy, doc object.Document, release int) ([]finding.Finding, *Outcome) {
	t.Helper()
	gated := rules.Gated(doc, release)
	for _, found := range gated {
		doc = found.Path.Set(doc, nil)
	}
	outcome, err := rules.Create(doc)
	if err != nil {
		t.Fatalf("%s: %v", object.RefOf(doc), err)
	}
	return append(gated, outcome.Findings(release, nil)...), outcome
}

// TestEveryRowHasAnExample takes each row out in turn, and expects a change in what is said of the
// examples of its release. Those examples are put to real servers by the validator's tests.
func TestEveryRowHasAnExample(t *testing.T) {
	for since, rows := range history {
		name := fmt.Sprintf("1.%d", since)
		if since == later {
			name = "later"
		}
		docs := documents(t, "../../testdata/accuracy/history/"+name+".yaml")
		describe := func(release int) string {
			var text strings.Builder
			for _, doc := range docs {
				findings, outcome := create(t, rulesFor(t, doc, docs), doc, release)
				for _, found := range findings {
					fmt.Fprintln(&text, found.Rule.ID, found.Path)
				}
				stored, _ := outcome.Stored(object.RefOf(doc).APIVersion, release)
				fmt.Fprintln(&text, stored)
			}
			return text.String()
		}
		for i, row := range rows {
			release := since - 1
			if _, isForNewer := row.(gatedError); isForNewer {
				release = later
			}
			with := describe(release)
			history[since] = slices.Delete(slices.Clone(rows), i, i+1)
			if describe(release) == with {
				t.Errorf("%s.yaml has no example for the row at %q", name, row.place())
			}
			history[since] = rows
		}
	}
}

func TestANewerReleaseIsNotHeldToTodaysGates(t *testing.T) {
	for _, doc := range documents(t, "../../testdata/accuracy/history/later.yaml") {
		findings, _ := create(t, rulesFor(t, doc, nil), doc, Release+3)
		for _, found := range findings {
			if found.Severity == finding.Error || found.Rule == finding.DroppedField {
				t.Errorf("%s: %s", object.RefOf(doc), found.Message)
			}
		}
	}
}

func TestAnObjectionNamesTheReleaseThatLiftsIt(t *testing.T) {
	doc := documents(t, "testdata/new-cel.yaml")[0]
	findings, _ := create(t, rulesFor(t, doc, nil), doc, 28)
	const want = "expression is refused before Kubernetes 1.31: its CEL does not compile: undeclared reference to 'isIP'"
	if len(findings) != 1 || findings[0].Message != want {
		t.Errorf("got %v, want %s", findings, want)
	}
}

func TestAnAlphaVersionIsJudgedOnlyOnItsOwnRelease(t *testing.T) {
	alpha, beta := BuiltIn("resource.k8s.io/v1alpha3", "DeviceTaintRule"), BuiltIn("resource.k8s.io/v1beta1",
		"DeviceClass")
	if !alpha.Cover(Release) || alpha.Cover(Release-1) || alpha.Cover(Release+1) || !beta.Cover(Release-1) {
		t.Error("want the rules of an alpha version on this release alone, and those of a beta version on any")
	}
}

// TestEveryUpdateRowHasAnExample is the same for updates, whose examples the tests of apply put to real servers.
func TestEveryUpdateRowHasAnExample(t *testing.T) {
	docs := documents(t, "../../testdata/accuracy/updates.yaml")
	crds := documents(t, "../../testdata/accuracy/disk-crd.yaml")
	describe := func(release int) (text string) {
		for pair := range slices.Chunk(docs, 2) {
			rules := rulesFor(t, pair[0], crds)
			_, outcome := create(t, rules, pair[0], release)
			old, err := outcome.Stored(object.RefOf(pair[0]).APIVersion, release)
			if old["kind"] == "PersistentVolumeClaim" {
				old = object.NewPath("status", "phase").Set(old, "Bound")
			}
			doc := old
			for _, change := range object.Changes(pair[0], pair[1]) {
				doc = change.Path.Set(doc, change.New)
			}
			if object.Field[any](pair[1], "spec", "clusterIP") == "" {
				doc = object.NewPath("spec", "clusterIP").Set(doc, "")
			}
			findings, updateErr := rules.Update(doc, old, release)
			if err != nil || updateErr != nil {
				t.Fatal(object.RefOf(doc), err, updateErr)
			}
			text += fmt.Sprint(len(findings) > 0)
		}
		return text
	}
	for since, rows := range updateHistory {
		with := describe(since - 1)
		for i, row := range rows {
			updateHistory[since] = slices.Delete(slices.Clone(rows), i, i+1)
			if describe(since-1) == with {
				t.Errorf("updates.yaml has no example for the row at %q", row.place())
			}
			updateHistory[since] = rows
		}
	}
}
