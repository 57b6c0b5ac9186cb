package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

func mentioning(t *testing.T, input *Input, words ...string) []*object.Object {
	t.Helper()
	objects, _ := sourcetest.Gather(t, func(ctx context.Context, _ *finding.Collector, visit func(*object.Object)) error {
		return input.Mentioning(ctx, words, visit)
	})
	return objects
}

func mustOpen(t *testing.T, options Options, paths ...string) *Input {
	t.Helper()
	return sourcetest.Must(Open(paths, options))(t)
}

func TestWalk(t *testing.T) {
	sourcetest.Unpack(t, "testdata/walk.txtar")
	links := map[string]string{"0-same.yaml": "a/one.YAML", "a/loop": "..", "dangling.yaml": "nowhere"}
	for link, target := range links {
		if err := os.Symlink(target, link); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	input := mustOpen(t, Options{IgnoredPaths: []*regexp.Regexp{regexp.MustCompile("^vendor/")}}, ".", "named.txt", "a")
	for range 2 {
		sourcetest.Expect(t, sourcetest.Outcome(sourcetest.Gather(t, sourcetest.All(input.Each))),
			"a/one.YAML:1:1", "named.txt:1:1", "broken.yaml:1:1 invalid-syntax",
			"skipped chart: a library chart", "skipped tsconfig.json: not a Kubernetes",
			"incomplete dangling.yaml: cannot be read")
	}
	_, err := Open([]string{"a/one.yml"}, Options{})
	if err == nil || !strings.Contains(err.Error(), "did you mean a/one.YAML") {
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
		"documents": {"", "apiVersion: v1\nkind: Pod\nmetadata: {name: n%d-}\ndata: %s\n",
			"---\n", "", "1499:1"},
		"YAML List": {"apiVersion: v1\nitems:\n",
			"- apiVersion: v1\n  kind: Pod\n  metadata: {name: n%d-}\n  data: |-\n    %s\n",
			"", "kind: List\n", "1501:3"},
		"indented List": {"kind: PodList\napiVersion: v1\nitems:\n", "  - metadata: {name: n%d-}\n    data: %s\n",
			"# note\n", "", "902:5"},
		"JSON List": {`{"items": [` + "\n",
			`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "n%d-"}, "data": "%s"}`,
			",\n", `], "kind": "List"}`, "301:68"},
		"kind at last": {`{"apiVersion": "v1", "items": [` + "\n",
			` {"metadata": {"name": "n%d-"}, "data": "%s"}`,
			",\n", `], "kind": "PodList"}`, "301:34"},
	} {
		t.Run(name, func(t *testing.T) {
			items := make([]string, count)
			for i := range items {
				items[i] = fmt.Sprintf(test.item, i, filler)
			}
			text := test.head + strings.Join(items, test.between) + test.tail
			input := mustOpen(t, Options{Stdin: strings.NewReader(text)}, "-")
			if few := mentioning(t, input, "n17-"); len(few) != 1 {
				t.Errorf("%d objects were parsed to find one", len(few))
			}
			objects, result := sourcetest.Gather(t, sourcetest.All(input.Each))
			if sourcetest.Expect(t, sourcetest.Outcome(nil, result)); len(objects) != count {
				t.Fatalf("%d objects, want %d", len(objects), count)
			}
			for i, obj := range objects {
				want := object.Document{"apiVersion": "v1", "kind": "Pod",
					"metadata": object.Document{"name": fmt.Sprintf("n%d-", i)}, "data": filler}
				if !reflect.DeepEqual(obj.Content, want) {
					t.Fatalf("item %d is read as %s", i, obj.Ref)
				}
			}
			got := objects[count-1].Source.Locate(object.NewPath("data")).String()
			if got != manifest.StdinName+":"+test.lastKey {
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
	around := func(head string, size int64, tail string) []string {
		text := io.MultiReader(strings.NewReader(head), io.LimitReader(endless{}, size), strings.NewReader(tail))
		return sourcetest.Outcome(sourcetest.Gather(t, sourcetest.All(mustOpen(t, Options{Stdin: text}, "-").Each)))
	}
	sourcetest.Expect(t, around(header+"data: ", manifest.MaxYAMLSize, "\n---\n"+header),
		"<stdin>:7:1 ConfigMap a", "incomplete <stdin>:1: a YAML document of over 64 MB: dump it with `-o json`")
	sourcetest.Expect(t, around(asJSON+`{"a": "`, 32<<20, `"}`),
		"<stdin>:1:1 ConfigMap a", "incomplete <stdin>:1: a JSON object of over 32 MB")
}

const (
	header = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`
)

func TestKeptObjectsAreNotDecodedAgain(t *testing.T) {
	sourcetest.Unpack(t, "testdata/groups.txtar")
	input := mustOpen(t, Options{Stdin: bytes.NewReader(sourcetest.Must(os.ReadFile("helm.txt"))(t))}, "prod", "-")
	first := mentioning(t, input, "kind")
	input.Keep(first...)
	second := mentioning(t, input, "kind")
	sourcetest.Expect(t, sourcetest.Outcome(second, finding.Result{}), "<stdin>:3:1 ConfigMap one",
		"<stdin>:8:1 ConfigMap two", "base/a.yaml:1:1", "prod/beside.yaml:1:1")
	for _, i := range []int{0, 2, 3} {
		if first[i].Content["mark"] = true; second[i].Content["mark"] == nil {
			t.Errorf("%s was decoded again", first[i].Source.Start())
		}
	}
}
