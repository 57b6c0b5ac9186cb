package flux_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
	. "github.com/fleetvet/fleetvet/validator/testenv/sourcetest" //nolint:revive // Only helpers of tests.
)

var (
	settings = []string{
		"targetNamespace: shop", "namePrefix: eu-", "nameSuffix: -b", "components: [../component]",
		"images: [{name: web, newName: registry.example/web}]", `images: [{name: web, digest: "sha256:abc"}]`,
		"components: [../absent, ../component]\n  ignoreMissingComponents: true",
		`patches: [{target: {kind: Pod}, patch: '[{"op": "add", "path": "/spec/hostname", "value": "${WORD}"}]'}]`,
		`patchesJson6902: [{target: {kind: Pod, name: web}, patch: [{op: add, path: /spec/subdomain, value: a}]}]`,
		`patchesStrategicMerge: [{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeName: a}}]`,
	}
	ownSettings = []string{"namespace: own", "namePrefix: own-", `images: [{name: web, newName: own, newTag: "3"}]`,
		"unknown: key"}
	values = []string{"word", "1", "1.10", "0755", "true", "yes", "null", `"7"`, "[a, b]", "a: b", "two words", ""}
	uses   = []string{
		"${WORD}", `"${WORD}"`, "'${WORD}'", "a-${WORD}", "$WORD", "$${WORD}", "${UNSET}", "${UNSET:=4}", "${WORD:-x}",
		"${WORD^^}", "${WORD:0:2}", "${#WORD}", "${WORD/o/0}", "${WORD:=${OTHER}}", "${LIST[0]}", "on", "0o14", "1e3",
		">-\n    [\n      indented\n    ]", ">\n    one\n\n    two", ">+\n    kept\n", "${1}",
		"|\n    echo ${WORD}\n    echo $$", `"${WORD} ${OTHER} and a line that is long enough for a printer to fold it ` +
			`somewhere, if it folds at eighty columns ${WORD}"`,
	}
)

// Flux's generator reads only the disk, and so cannot build a base. This holds what does to it.
func TestBuildsAreThoseOfFlux(t *testing.T) {
	const cases = 120
	fixed, built := Must(filepath.Abs("testdata/fixed.txtar"))(t), 0
	for seed := range uint64(cases) {
		Unpack(t, fixed)
		spec := writeRepository(t, rand.New(rand.NewPCG(seed, 0)))
		input := Must(source.Open([]string{"."}, source.Options{}))(t)
		objects, result := Gather(t, func(ctx context.Context, to *finding.Collector, visit func(*object.Object)) error {
			return input.Each(ctx, to, visit, nil)
		})
		var got []string
		for _, obj := range objects {
			if strings.HasPrefix(obj.Unit, "Kustomization") {
				got = append(got, withoutOwner(t, obj.Content))
			}
		}
		slices.Sort(got)
		want, err := buildWithFlux(t, spec)
		if err == nil {
			built++
		}
		if (err != nil) != (len(result.Incomplete) > 0) || err == nil && !slices.Equal(got, want) {
			t.Errorf("seed %d:\n%s\n%s\ngot %q, %v\nwant %q, %v", seed, spec, Must(os.ReadFile("app/settings.yaml"))(t),
				got, result.Incomplete, want, err)
		}
	}
	if built < cases/2 || built == cases {
		t.Errorf("Flux built %d of %d, want most and not all", built, cases)
	}
}

func some(random *rand.Rand, lines []string, indent string) (text string) {
	for _, i := range random.Perm(len(lines)) {
		if key, _, _ := strings.Cut(lines[i], " "); random.IntN(3) == 0 && !strings.Contains(text, key) {
			text += indent + lines[i] + "\n"
		}
	}
	return text
}

func writeRepository(t *testing.T, random *rand.Rand) (spec string) {
	one := func(choices []string) string { return choices[random.IntN(len(choices))] }
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  a: %s\n  b: %s\n"
	for _, name := range []string{"app/settings.yaml", "app/deep/more.yml", "app/sub/a.yaml", "app/sub/b.yaml"} {
		Write(t, name, fmt.Sprintf(configMap, filepath.Base(name), one(uses), "plain"))
	}
	if random.IntN(2) == 0 {
		Write(t, "app/kustomization.yaml", "resources: [settings.yaml, pod.yaml, sub]\n"+some(random, ownSettings, ""))
	}
	spec = string(Must(os.ReadFile("sync.yaml"))(t)) + some(random, settings, "  ")
	if random.IntN(5) > 0 {
		spec += fmt.Sprintf("  postBuild: {substitute: {WORD: %q, OTHER: %q}}\n", one(values), one(values))
	}
	Write(t, "sync.yaml", spec)
	return spec
}

func buildWithFlux(t *testing.T, spec string) (objects []string, _ error) {
	var kustomization unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(spec), &kustomization); err != nil {
		t.Fatal(err)
	}
	root := Must(os.Getwd())(t)
	Must(fluxkustomize.NewGenerator(root, kustomization).WriteFile(filepath.Join(root, "app")))(t)
	resources, err := fluxkustomize.SecureBuild(root, filepath.Join(root, "app"), false)
	if err != nil {
		return nil, err
	}
	for _, each := range resources.Resources() {
		_, err := fluxkustomize.SubstituteVariables(t.Context(), nil, kustomization, each,
			fluxkustomize.SubstituteWithDryRun(true))
		if err != nil {
			return nil, err
		}
		var doc object.Document // as the controller has it: printed and read again
		if err := yaml.Unmarshal(Must(each.AsYAML())(t), &doc); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, withoutOwner(t, doc))
	}
	slices.Sort(objects)
	return objects, nil
}

// withoutOwner drops the labels, which the controller adds after the library has done.
func withoutOwner(t *testing.T, doc object.Document) string {
	return string(Must(json.Marshal(object.NewPath("metadata", "labels").Delete(doc)))(t))
}
