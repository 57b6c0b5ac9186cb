package source

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// gather returns the objects of the input in the order of their locations: all, or those that mention words.
func gather(t *testing.T, input *Input, words ...string) ([]*object.Object, finding.Result) {
	t.Helper()
	var mu sync.Mutex
	var objects []*object.Object
	var collector finding.Collector
	visit := func(obj *object.Object) {
		mu.Lock()
		defer mu.Unlock()
		objects = append(objects, obj)
	}
	read := func() error { return input.Each(t.Context(), &collector, visit) }
	if len(words) > 0 {
		read = func() error { return input.Mentioning(t.Context(), words, visit) }
	}
	if err := read(); err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(objects, func(a, b *object.Object) int { return a.Source.Start().Compare(b.Source.Start()) })
	return objects, collector.Result()
}

func mustOpen(t *testing.T, options Options, paths ...string) *Input {
	t.Helper()
	input, err := Open(paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return input
}

func TestWalk(t *testing.T) {
	writeTree(t, map[string]string{
		"a/one.YAML": header, "a/notes.txt": header, "named.txt": header, "vendor/two.yaml": header, ".git/three.yaml": header,
		"chart/Chart.yaml": "name: c\n", "chart/templates/t.yaml": "{{ x }}", "tsconfig.json": "{\n// comment\n\"a\": 1 \"b\"}", "broken.yaml": "a: [b\n",
	})
	for link, target := range map[string]string{"0-same.yaml": "a/one.YAML", "a/loop": "..", "dangling.yaml": "nowhere"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	input := mustOpen(t, Options{IgnoredPaths: []*regexp.Regexp{regexp.MustCompile("^vendor/")}}, ".", "named.txt", "a")
	for range 2 {
		expectLines(t, outcome(gather(t, input)), "a/one.YAML:1:1", "named.txt:1:1", "broken.yaml:1:1 invalid-syntax",
			"skipped chart: a Helm chart", "skipped tsconfig.json: not a Kubernetes", "incomplete dangling.yaml: cannot be read")
	}
	if _, err := Open([]string{"a/one.yml"}, Options{}); err == nil || !strings.Contains(err.Error(), "did you mean a/one.YAML") {
		t.Errorf("a missing path gives %v", err)
	}
}

// A large input is cut up before it is parsed, which must change no object and no position.
func TestLargeInputs(t *testing.T) {
	const count = 300
	filler := strings.Repeat("x", 2*(1<<20)/count)
	for name, test := range map[string]struct {
		head, item, between, tail string
		// lastKey is where the last item's "data" is.
		lastKey string
	}{
		"documents":     {"", "apiVersion: v1\nkind: Pod\nmetadata: {name: n%d-}\ndata: %s\n", "---\n", "", "1499:1"},
		"YAML List":     {"apiVersion: v1\nitems:\n", "- apiVersion: v1\n  kind: Pod\n  metadata: {name: n%d-}\n  data: |-\n    %s\n", "", "kind: List\n", "1501:3"},
		"indented List": {"kind: PodList\napiVersion: v1\nitems:\n", "  - metadata: {name: n%d-}\n    data: %s\n", "# note\n", "", "902:5"},
		"JSON List":     {`{"items": [` + "\n", `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "n%d-"}, "data": "%s"}`, ",\n", `], "kind": "List"}`, "301:68"},
		"kind at last":  {`{"apiVersion": "v1", "items": [` + "\n", ` {"metadata": {"name": "n%d-"}, "data": "%s"}`, ",\n", `], "kind": "PodList"}`, "301:34"},
	} {
		t.Run(name, func(t *testing.T) {
			items := make([]string, count)
			for i := range items {
				items[i] = fmt.Sprintf(test.item, i, filler)
			}
			input := mustOpen(t, Options{Stdin: strings.NewReader(test.head + strings.Join(items, test.between) + test.tail)}, "-")
			if few, _ := gather(t, input, "n17-"); len(few) != 1 {
				t.Errorf("%d objects were parsed to find one", len(few))
			}
			objects, result := gather(t, input)
			if expectLines(t, outcome(nil, result)); len(objects) != count {
				t.Fatalf("%d objects, want %d", len(objects), count)
			}
			for i, obj := range objects {
				want := object.Document{"apiVersion": "v1", "kind": "Pod", "metadata": object.Document{"name": fmt.Sprintf("n%d-", i)}, "data": filler}
				if !reflect.DeepEqual(obj.Content, want) {
					t.Fatalf("item %d is read as %s", i, obj.Ref)
				}
			}
			if got := objects[count-1].Source.Locate(object.NewPath("data")).String(); got != manifest.StdinName+":"+test.lastKey {
				t.Errorf("the last key is at %s, want %s", got, test.lastKey)
			}
		})
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) {
	for i := range buffer {
		buffer[i] = 'x'
	}
	return len(buffer), nil
}

func TestSizeLimits(t *testing.T) {
	around := func(head string, size int64, tail string) *Input {
		return mustOpen(t, Options{Stdin: io.MultiReader(strings.NewReader(head), io.LimitReader(endless{}, size), strings.NewReader(tail))}, "-")
	}
	expectLines(t, outcome(gather(t, around(header+"data: ", manifest.MaxYAMLSize, "\n---\n"+header))),
		"<stdin>:7:1 ConfigMap a", "incomplete <stdin>:1: a YAML document of over 64 MB: dump it with `-o json`")
	expectLines(t, outcome(gather(t, around(asJSON+`{"a": "`, 32<<20, `"}`))),
		"<stdin>:1:1 ConfigMap a", "incomplete <stdin>:1: a JSON object of over 32 MB")
}

const (
	header = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`
)

// outcome lists what was read and reported, one short line for each.
func outcome(objects []*object.Object, result finding.Result) (lines []string) {
	for _, obj := range objects {
		lines = append(lines, fmt.Sprintf("%s %s", obj.Source.Start(), obj.Ref))
	}
	for _, found := range result.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", found.Location, found.Rule.ID, found.Message))
	}
	for _, gap := range result.Skipped {
		lines = append(lines, "skipped "+gap.Source+": "+gap.Reason)
	}
	for _, gap := range result.Incomplete {
		lines = append(lines, "incomplete "+gap.Source+": "+gap.Reason)
	}
	return lines
}

func expectLines(t *testing.T, got []string, prefixes ...string) {
	t.Helper()
	if !slices.EqualFunc(got, prefixes, strings.HasPrefix) {
		t.Errorf("got:\n%s\nwant lines that start with:\n%s", strings.Join(got, "\n"), strings.Join(prefixes, "\n"))
	}
}
