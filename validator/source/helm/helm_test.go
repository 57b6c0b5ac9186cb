package helm

import (
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/source/tree"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

func renderOf(t *testing.T, edited map[string][]byte, release ReleaseSpec) (render.Output, finding.Result) {
	t.Helper()
	target := render.Target{Target: scope.Target{Schemas: schemas.Catalog(schemas.Newest)}}
	output := NewCharts(tree.Disk{Edited: edited}, fetch.New(fetch.Options{})).Render(t.Context(), release, target)
	var to finding.Collector
	output.Report(&to)
	return output, to.Result()
}

// Whatever is done to a chart's text, each field and each finding is at a line that exists.
func TestEveryLineExists(t *testing.T) {
	sourcetest.Unpack(t, "../../../testdata/script/helm-lines.txtar")
	var files []string
	_ = filepath.WalkDir("shop", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	slips := []string{
		"", " ", "  ", "\n", "\r", "\r\n", "\t", "-", "- ", ": ", "\"", "é", "\n---", "{{ .Values.image }}", "#",
	}
	random, traced := rand.New(rand.NewPCG(1, 1)), 0
	for range 150 {
		file := files[random.IntN(len(files))]
		text := string(sourcetest.Must(os.ReadFile(file))(t))
		for range 1 + random.IntN(2) {
			at := random.IntN(len(text) - 3)
			text = text[:at] + slips[random.IntN(len(slips))] + text[at+random.IntN(3):]
		}
		edited := map[string][]byte{file: []byte(text)}
		exists := func(at object.Location) {
			written, err := tree.Disk{Edited: edited}.ReadFile(at.File, 1<<20)
			if lines := strings.Count(string(written), "\n") + strings.Count(string(written), "\r"); err != nil ||
				at.Line < 1 || at.Line > lines+1 {
				t.Fatalf("%s does not exist, with this as %s:\n%s", at, file, text)
			}
		}
		output, result := renderOf(t, edited, ReleaseSpec{Chart: "shop", Values: ReadValues(tree.Disk{}, "prod.yaml")})
		for _, found := range result.Findings {
			exists(*found.Location)
		}
		for _, each := range output.Objects {
			obj := each.Decode()
			object.Walk(obj.Content, func(path object.Path, _ any) {
				for _, rule := range []*finding.Rule{finding.UnknownField, finding.WrongType} {
					exists(*rule.At(path, "").At(obj, path).Location)
				}
				traced++
			})
		}
	}
	if traced < 1000 {
		t.Errorf("only %d fields were traced", traced)
	}
}

func TestLayersThatAreSecretOrUnknown(t *testing.T) {
	sourcetest.Unpack(t, "../../../testdata/script/helm-failures.txtar")
	secret := Layer{Values: object.Document{"host": "a", "mode": "canary-mode"}, IsSecret: true, Name: "a Secret"}
	_, result := renderOf(t, nil, ReleaseSpec{Chart: "shop", Values: []Layer{secret}})
	if said, _ := json.Marshal(result); result.Summary.Errors != 1 || strings.Contains(string(said), "canary") {
		t.Errorf("a secret value that fails the chart gives %s", said)
	}
	_, result = renderOf(t, nil, ReleaseSpec{Chart: "shop", Values: []Layer{{IsUnknown: true}}})
	if result.Summary.Errors != 0 || len(result.Incomplete) != 1 {
		t.Errorf("a value that unknown ones may give is missed as %+v", result)
	}
	if _, result = renderOf(t, nil, ReleaseSpec{Chart: "shop"}); result.Summary.Errors != 1 {
		t.Errorf("a release that is installed without a value that it needs gives %+v", result)
	}
}
