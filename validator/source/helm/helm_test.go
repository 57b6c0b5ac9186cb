package helm

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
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

func TestContentsComeFromAWorker(t *testing.T) {
	t.Chdir(t.TempDir())
	pack := func(name string, size int) string {
		return sourcetest.Must(chartutil.Save(&helmchart.Chart{
			Metadata: &helmchart.Metadata{APIVersion: helmchart.APIVersionV2, Name: name, Version: "1.0.0"},
			Files:    []*common.File{{Name: "filler", Data: make([]byte, size)}},
		}, "shop/charts"))(t)
	}
	charts := NewCharts(tree.Disk{}, fetch.New(fetch.Options{}))
	if got := charts.Contents(t.Context(), pack("small", 3), "."); len(got["filler"]) != 3 {
		t.Errorf("an archive holds %q", got)
	}
	sourcetest.Write(t, "shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	pack("first", 60<<20)
	pack("second", 60<<20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := charts.Contents(t.Context(), "shop", ".")
	if runtime.ReadMemStats(&after); len(got) > 1 || after.TotalAlloc-before.TotalAlloc > 20<<20 {
		t.Errorf("archives that inflate give %d files, and take %d bytes here", len(got), after.TotalAlloc-before.TotalAlloc)
	}
}

// Each part is at its own place in the text, and Helm has the same ones.
func FuzzDocumentsOf(f *testing.F) {
	for _, seed := range []string{"a: 1\n---\nb: 2", "\n --- a\n----\n---", "---\r\n--- # b\n\tc\n--- ---\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var ours, helms []string
		for at, doc := range documentsOf(worker.Manifest{Text: text}) {
			lines := strings.SplitAfter(text, "\n")
			if ours = append(ours, doc); !strings.HasPrefix(strings.Join(lines[at.Line-1:], "")[at.Column-1:], doc) {
				t.Errorf("%q is not at %s", doc, at)
			}
		}
		for parts := releaseutil.SplitManifests(text); len(helms) < len(parts); {
			helms = append(helms, parts[fmt.Sprint("manifest-", len(helms))])
		}
		if !slices.Equal(ours, helms) {
			t.Errorf("got %q, and Helm %q", ours, helms)
		}
	})
}

// Whatever a template and its values are, each field and each finding can be given a line.
func FuzzRender(f *testing.F) {
	const head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Release.Name }}\n"
	f.Add(head+"data:\n{{- toYaml .Values.a | nindent 2 }}", "a: {b: 1e9, c: [d]}")
	f.Add(`{{ define "a" }}b: {{ . }}{{ end }}`+head+`{{ range $i, $x := .Values.a }}{{ include "a" $x }}{{ end }}`,
		"a: [1, 2]")
	f.Add(head+`type: {{ tpl .Values.a . }}{{ with $x := dig "b" "" .Values.AsMap }}{{ fail $x }}{{ end }}`,
		"a: '{{ .Values.b.c }}'")
	f.Fuzz(func(t *testing.T, template, values string) {
		t.Chdir(t.TempDir())
		sourcetest.Write(t, "shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
		sourcetest.Write(t, "shop/templates/a.yaml", template)
		output, result := renderOf(t, nil, ReleaseSpec{Chart: "shop", Values: ParseValues("values.yaml", []byte(values))})
		for _, gap := range result.Incomplete {
			if strings.Contains(gap.Reason, "exit status") {
				t.Errorf("the worker has crashed: %s", gap.Reason)
			}
		}
		for _, each := range output.Objects {
			obj := each.Decode()
			object.Walk(obj.Content, func(path object.Path, _ any) {
				if at := finding.WrongType.At(path, "").At(obj, path).Location; at.Line < 1 {
					t.Errorf("%s is at %s", path, at)
				}
			})
		}
	})
}
