package survey

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

type held struct {
	scope.Lister
	objects []*object.Object
}

func (h held) List(_ context.Context, kind schema.GroupKind, _ string) ([]*object.Object, error) {
	return slices.DeleteFunc(slices.Clone(h.objects), func(o *object.Object) bool {
		return o.Ref.GroupKind() != kind
	}), nil
}

func parse(t *testing.T, text []byte) []*object.Object {
	t.Helper()
	var faults finding.Collector
	objects := manifest.Parse("cluster.yaml", text, &faults)
	if result := faults.Result(); len(result.Findings) > 0 {
		t.Fatal(result.Findings)
	}
	return objects
}

func hazardsOf(t *testing.T, today *schemas.Set, objects []*object.Object) []Hazard {
	t.Helper()
	s := New(today, held{objects: objects})
	for _, obj := range objects {
		s.Add(obj)
	}
	hazards, err := s.Hazards(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return hazards
}

func TestHazards(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/hazards.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			minor, _ := strconv.Atoi(string(file.Data[2:4]))
			today, objects := schemas.Catalog(schemas.Release(minor)), parse(t, file.Data)
			if objects[0].Ref.Kind == "CustomResourceDefinition" {
				today = today.With(schemas.FromCRDs(objects[0].Content))
			}
			var got []string
			for _, h := range hazardsOf(t, today, objects) {
				got = append(got, fmt.Sprint("# want ", h.Since, " ", h.Rule.ID, " ", h.Object.Name, " ", h.Path))
			}
			want := regexp.MustCompile("(?m)^# want .*").FindAllString(string(file.Data), -1)
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Errorf("got:\n%s", strings.Join(got, "\n"))
			}
		})
	}
}

func levelsOf(objects []*object.Object, today, target schemas.Release) []finding.Finding {
	security := PodSecurity{Today: today, Target: target}
	for _, obj := range objects {
		security.Add(obj)
	}
	return security.Levels(func(string) bool { return true })
}

func TestPodSecurityLevels(t *testing.T) {
	text, err := os.ReadFile("testdata/levels.yaml")
	if err != nil {
		t.Fatal(err)
	}
	objects := parse(t, text)
	want := map[string]string{
		"empty":  "it has no workloads, so it passes the Pod Security level restricted",
		"strict": "level restricted",
		"usual":  "level baseline; in the way of restricted: runAsNonRoot != true (CronJob usual/nightly)",
		"mesh": "level privileged; in the way of baseline: host namespaces (DaemonSet mesh/agent), " +
			"non-default capabilities (Pod mesh/agent-x)",
	}
	for range 2 {
		slices.Reverse(objects)
		levels := levelsOf(objects, 21, 25)
		for _, found := range levels {
			if !strings.HasSuffix(found.Message, want[found.Object.Name]) || len(levels) != len(want) {
				t.Errorf("%s, one of %d: %s", found.Object, len(levels), found.Message)
			}
		}
	}
	if len(levelsOf(objects, 21, 25)) == 0 || levelsOf(objects, 21, 24) != nil || levelsOf(objects, 25, 30) != nil {
		t.Error("without a PodSecurityPolicy, levels are for just the upgrade that passes 1.25")
	}
}

func TestExamplesOfTheRules(t *testing.T) {
	for _, rule := range finding.Rules() {
		if !rule.IsScanOnly || rule == finding.RemovedAPIRequested { // whose example is a metric
			continue
		}
		objects := parse(t, []byte(rule.Example))
		findings := levelsOf(objects, 21, 34)
		for _, hazard := range hazardsOf(t, schemas.Catalog(21), objects) {
			findings = append(findings, hazard.Finding)
		}
		if !slices.ContainsFunc(findings, func(found finding.Finding) bool { return found.Rule == rule }) {
			t.Errorf("the example of %s does not trigger it", rule.ID)
		}
	}
}
