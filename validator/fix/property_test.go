package fix

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/check"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

// TestNothingIsLost writes old objects in random styles, and holds fix to its promises on each.
func TestNothingIsLost(t *testing.T) {
	samples, err := filepath.Glob("../../testdata/migrations/*.yaml")
	must(t, err)
	var objects []*object.Object
	for _, sample := range samples {
		text, err := os.ReadFile(sample)
		must(t, err)
		objects = append(objects, manifest.Parse(sample, text, nil)...)
	}
	for seed := range uint64(4 * len(objects)) {
		obj := objects[int(seed)%len(objects)]
		t.Run(fmt.Sprint(seed, obj.Ref.Kind), func(t *testing.T) { holdPromises(t, rand.New(rand.NewPCG(seed, 0)), obj) })
	}
}

// FuzzFix holds that whatever a file has, the edits lose no object and spoil no syntax.
func FuzzFix(f *testing.F) {
	for _, seed := range []string{"ingress.yaml", "deployment.yaml", "list.json"} {
		f.Add(testenv.Fixture(f, "seeds/"+seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		name := filepath.Join(t.TempDir(), "app.yaml")
		must(t, os.WriteFile(name, []byte(text), 0o600))
		plan := planFor(t, name)
		plan.Diff()
		broken := func(result finding.Result) int {
			return len(slices.DeleteFunc(slices.Clone(result.Findings), func(found finding.Finding) bool {
				return found.Rule != finding.InvalidSyntax
			}))
		}
		if plan.After.Summary.Objects < plan.Before.Summary.Objects || broken(plan.After) > broken(plan.Before) {
			t.Errorf("the edits give:\n%s", plan.Files[0].after)
		}
	})
}

func holdPromises(t *testing.T, random *rand.Rand, obj *object.Object) {
	bystander := func(name string) string { return testenv.Fixture(t, "bystander.yaml", "$NAME", name) }
	head, middle, tail := bystander("first")+"--- # next\n", restyled(t, random, obj.Content), "---\n"+bystander("last")
	switch random.IntN(4) {
	case 0:
		middle, tail = strings.TrimSuffix(middle, "\n"), ""
	case 1:
		if strings.HasPrefix(middle, "{\n") {
			head, tail = "", ""
		}
	}
	newline := []string{"\n", "\r\n"}[random.IntN(2)]
	lines := strings.NewReplacer("\n", newline)
	head, middle, tail = lines.Replace(head), lines.Replace(middle), lines.Replace(tail)
	mark := []string{"", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}[random.IntN(4)]
	savedAs := cmp.Or[encoding.Encoding](byteOrderMarks[mark], encoding.Nop)
	saved, err := savedAs.NewEncoder().String(head + middle + tail)
	must(t, err)
	name := filepath.Join(t.TempDir(), "app.yaml")
	must(t, os.WriteFile(name, []byte(saved), 0o600))

	plan := planFor(t, name)
	if len(plan.Files) != 1 || len(plan.LeftAlone) > 0 || plan.After.Summary.Errors > 0 {
		t.Fatalf("left alone: %v; findings: %v\n%s", plan.LeftAlone, plan.After.Findings, middle)
	}
	if diff, masked := plan.Diff(); masked != nil || strings.Contains(diff, "hunter2") {
		t.Errorf("the diff shows a Secret's value, or masks what is none:\n%s", diff)
	}
	must(t, plan.Write())
	written, err := os.ReadFile(name)
	must(t, err)
	fixed, err := savedAs.NewDecoder().String(string(written))
	must(t, err)

	if !bytes.HasPrefix(written, []byte(mark)) || !strings.HasPrefix(fixed, head) || !strings.HasSuffix(fixed, tail) {
		t.Errorf("the encoding or another document changed:\n%s", fixed)
	}
	if strings.Count(fixed, "\n") != strings.Count(fixed, newline) && strings.Contains(head+middle, newline) ||
		strings.HasSuffix(fixed, "\n") != strings.HasSuffix(middle+tail, "\n") {
		t.Errorf("line ends changed:\n%q", fixed)
	}
	for _, comment := range regexp.MustCompile(`# remark \d+\.`).FindAllString(middle, -1) {
		if !strings.Contains(fixed, comment) {
			t.Errorf("lost %q:\n%s", comment, fixed)
		}
	}
	if head == "" && !json.Valid([]byte(fixed)) {
		t.Errorf("JSON is no longer JSON:\n%s", fixed)
	}
	want := editor{doc: obj.Content}
	got := manifest.Parse(name, []byte(strings.TrimPrefix(fixed, head)), nil)[0]
	if migrate(&want, got.Ref.APIVersion); !reflect.DeepEqual(got.Content, want.doc) {
		t.Errorf("got %v\nwant %v", got.Content, want.doc)
	}
	if again := planFor(t, name); len(again.Files) > 0 {
		t.Errorf("a second run changes it again:\n%s", again.Files[0].after)
	}
}

// restyled writes a document as JSON, or as YAML with random order, indentation, quotes, flow style and comments.
func restyled(t *testing.T, random *rand.Rand, doc object.Document) string {
	if random.IntN(5) == 0 {
		text, err := json.MarshalIndent(doc, "", "  ")
		must(t, err)
		return string(text) + "\n"
	}
	var root yaml.Node
	must(t, root.Encode(doc))
	var restyle func(node *yaml.Node, inFlow bool)
	restyle = func(node *yaml.Node, inFlow bool) {
		if node.Kind == yaml.ScalarNode && node.Tag == "!!str" && node.Style == 0 && random.IntN(4) == 0 {
			node.Style = []yaml.Style{yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle}[random.IntN(2)]
		}
		if node.Kind != yaml.ScalarNode && node != &root && random.IntN(6) == 0 {
			node.Style, inFlow = yaml.FlowStyle, true
		}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			k := i + 2*random.IntN((len(node.Content)-i)/2)
			node.Content[i], node.Content[k] = node.Content[k], node.Content[i]
			node.Content[i+1], node.Content[k+1] = node.Content[k+1], node.Content[i+1]
			if remark := fmt.Sprintf("remark %d.", random.Uint32()); !inFlow && random.IntN(5) == 0 {
				node.Content[i].HeadComment = remark
			} else if !inFlow && random.IntN(4) == 0 && node.Content[i+1].Kind == yaml.ScalarNode {
				node.Content[i+1].LineComment = remark
			}
		}
		for _, child := range node.Content {
			restyle(child, inFlow)
		}
	}
	restyle(&root, false)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2 + 2*random.IntN(2))
	if random.IntN(2) == 0 {
		encoder.CompactSeqIndent()
	}
	must(t, encoder.Encode(&root))
	return text.String()
}

func planFor(t *testing.T, name string) *Plan {
	t.Helper()
	newest := schemas.Catalog(schemas.Newest)
	plan, err := Make(t.Context(),
		func(ctx context.Context, edited map[string][]byte) (*source.Input, finding.Result, error) {
			input, err := source.Open([]string{name}, source.Options{Edited: edited})
			must(t, err)
			collector := &finding.Collector{}
			settings := check.Settings{Releases: scope.Releases{Store: &schemas.Store{}}}
			err = check.Run(ctx, &validator.Validator{}, input, check.Options{Settings: settings}, collector)
			return input, collector.Result(), err
		}, []*schemas.Set{newest})
	must(t, err)
	return plan
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
