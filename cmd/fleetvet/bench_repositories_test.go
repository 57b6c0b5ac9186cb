//go:build bench

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

func checkouts(b *testing.B, variable string) []string {
	folders := strings.Fields(os.Getenv(variable))
	if len(folders) == 0 {
		b.Skip(variable + " lists no folder")
	}
	return folders
}

func checkOf(args ...string) process {
	p := fleetvet(append([]string{"check", "--ignore-missing-schemas"}, args...)...)
	p.exit = -1
	return p
}

// BenchmarkRepositories races on the Kustomize overlays of the checkouts that $REPOSITORIES lists.
func BenchmarkRepositories(b *testing.B) {
	folders, kubeconform := checkouts(b, "REPOSITORIES"), newPeer(b)
	for _, checkout := range folders {
		overlays := overlaysIn(b, checkout)
		build := testenv.Kustomize(b) + ` build --load-restrictor LoadRestrictionsNone "$1"`
		m := sideBySide(b, 3, checkOf(checkout), kubeconform.behind(b, build, strings.Join(overlays, "\n")))
		printRow(fmt.Sprintf("%s, %d overlays", filepath.Base(checkout), len(overlays)), m[0],
			"kustomize | kubeconform", m[1])
	}
}

// overlaysIn returns the kustomizations that no other includes, less those that would have Kustomize download anything.
func overlaysIn(b *testing.B, checkout string) (overlays []string) {
	entries, isIncluded := map[string][]string{}, map[string]bool{}
	must(b, filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "kustomization.yaml" && entry.Name() != "kustomization.yml" {
			return err
		}
		var k types.Kustomization
		text, err := os.ReadFile(path)
		if folder := filepath.Dir(path); yaml.Unmarshal(text, &k) == nil {
			k.FixKustomization()
			for _, name := range slices.Concat(k.Resources, k.Components) {
				entries[folder], isIncluded[filepath.Join(folder, name)] = append(entries[folder], name), true
			}
			if k.Kind != types.ComponentKind {
				overlays = append(overlays, folder)
			}
		}
		return err
	}))
	var isRemote func(folder string) bool
	isRemote = func(folder string) bool {
		return slices.ContainsFunc(entries[folder], func(name string) bool {
			_, err := os.Stat(filepath.Join(folder, name))
			return err != nil || isRemote(filepath.Join(folder, name))
		})
	}
	return slices.DeleteFunc(overlays, func(folder string) bool { return isIncluded[folder] || isRemote(folder) })
}

// BenchmarkFlux races on the checkouts that $FLUX lists. $SOURCES has the --source of each chart, as URL=PATH.
func BenchmarkFlux(b *testing.B) {
	folders, kubeconform := checkouts(b, "FLUX"), newPeer(b)
	charts, flags := map[string]string{}, []string{}
	for source := range strings.FieldsSeq(os.Getenv("SOURCES")) {
		address, path, _ := strings.Cut(source, "=")
		charts[address], flags = path, append(flags, "--source", source)
	}
	for _, checkout := range folders {
		commands := fluxCommands(b, checkout, charts)
		m := sideBySide(b, 3, checkOf(append(flags, checkout)...),
			kubeconform.behind(b, `"$@"`, strings.Join(commands, "\n")))
		printRow(fmt.Sprintf("%s, %d builds and releases", filepath.Base(checkout), len(commands)), m[0],
			"flux, helm | kubeconform", m[1])
	}
}

// fluxCommands returns a flux build for each Kustomization, and a helm template for each release of an OCIRepository
// whose chart is at hand. Finding those costs the pipeline nothing.
func fluxCommands(b *testing.B, checkout string, charts map[string]string) (commands []string) {
	output, _ := exec.Command(binary, "render", "-o", "json", checkout).Output() // it may lack schemas
	var list struct{ Items []object.Document }
	must(b, json.Unmarshal(output, &list))
	addresses, settings := map[string]string{}, map[string]string{}
	for _, doc := range list.Items {
		if ref := object.RefOf(doc); ref.Kind == "OCIRepository" {
			addresses[ref.Namespace+"/"+ref.Name] = object.Field[string](doc, "spec", "url")
		} else if ref.Kind == "ConfigMap" {
			settings[ref.Namespace+"/"+ref.Name] = object.Field[string](doc, "data", "values.yaml")
		}
	}
	folder := b.TempDir()
	write := func(value any) string {
		text, err := yaml.Marshal(value)
		must(b, err)
		path := filepath.Join(folder, fmt.Sprint(len(commands), ".yaml"))
		must(b, os.WriteFile(path, text, 0o600))
		return path
	}
	for _, doc := range list.Items {
		ref := object.RefOf(doc)
		chart := charts[addresses[ref.Namespace+"/"+object.Field[string](doc, "spec", "chartRef", "name")]]
		if ref.Group() == "kustomize.toolkit.fluxcd.io" {
			commands = append(commands, fmt.Sprintf(
				"%s build kustomization %s -n %s --dry-run --kubeconfig %s --kustomization-file %s --path %s", testenv.Flux(b),
				ref.Name, ref.Namespace, os.DevNull, write(doc),
				filepath.Join(checkout, object.Field[string](doc, "spec", "path"))))
		} else if ref.Kind == "HelmRelease" && chart != "" {
			var values object.Document
			for _, from := range object.Field[[]any](doc, "spec", "valuesFrom") {
				must(b, yaml.Unmarshal([]byte(settings[ref.Namespace+"/"+object.Field[string](from, "name")]), &values))
			}
			values = loader.MergeMaps(values, object.Field[object.Document](doc, "spec", "values"))
			commands = append(commands, fmt.Sprintf("%s template %s %s -n %s --include-crds -f %s", testenv.Helm4(b),
				ref.Name, chart, ref.Namespace, write(values)))
		}
	}
	return commands
}

// patchedOverlay has a patch, in a file of its own, for each of its Deployments.
func patchedOverlay(b *testing.B, patches int) string {
	const head = "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: d%d\nspec:\n"
	const spec = "  selector: {matchLabels: {app: web}}\n" +
		"  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}\n"
	files := map[string]string{"kustomization.yaml": "resources: [all.yaml]\npatches:\n"}
	for i := range patches {
		files["all.yaml"] += fmt.Sprintf(head+spec, i)
		files[fmt.Sprint(i, ".yaml")] = fmt.Sprintf(head+"  replicas: 2\n", i)
		files["kustomization.yaml"] += fmt.Sprintf("- path: %d.yaml\n", i)
	}
	folder := b.TempDir()
	for name, text := range files {
		must(b, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

func BenchmarkPatches(b *testing.B) {
	build := func(folder string) process { return process{args: []string{testenv.Kustomize(b), "build", folder}} }
	large, small := patchedOverlay(b, 300), patchedOverlay(b, 30)
	m := sideBySide(b, 5, fleetvet("check", large), build(large), fleetvet("check", small), build(small))
	printRow("one overlay with 300 patches", m[0], "kustomize build", m[1])
	printCost("300 patches", m[0], "30 patches", m[2])
	printCost("kustomize build of 300 patches", m[1], "30 patches", m[3])
}

// BenchmarkChanges times a change against its base: in the generated files, and in copies of $REPOSITORIES.
func BenchmarkChanges(b *testing.B) {
	objects := workload(b, 10_000)
	folder := writeFiles(b, objects, 5)
	oneChanged(b, "10,000 objects", folder)
	for _, share := range []int{100, 1} {
		changed := slices.Clone(objects)
		for i := 0; i < len(changed); i += share {
			changed[i] = object.NewPath("metadata", "labels", "build").Set(changed[i], "next")
		}
		next := writeFiles(b, changed, 5)
		m := sideBySide(b, 5, fleetvet("check", "--base", folder, next), fleetvet("check", next))
		printCost(fmt.Sprintf("--base, one object in %d changed", share), m[0], "check", m[1])
	}
	for checkout := range strings.FieldsSeq(os.Getenv("REPOSITORIES")) {
		folder := filepath.Join(b.TempDir(), "copy")
		must(b, exec.Command("git", "clone", "--quiet", checkout, folder).Run())
		oneChanged(b, filepath.Base(checkout), folder)
	}
}

// oneChanged commits a folder, and adds a comment to the middle one of its files with a Deployment.
func oneChanged(b *testing.B, work, folder string) {
	script := `cd "$0" && git init -q && git add -A && git -c user.name=b -c user.email=b@example.com commit -qm base ` +
		`--allow-empty && git grep -l 'kind: Deployment' -- '*.yaml'`
	output, err := exec.Command("sh", "-c", script, folder).Output()
	must(b, err)
	files := strings.Fields(string(output))
	path := filepath.Join(folder, files[len(files)/2])
	text, err := os.ReadFile(path)
	must(b, err)
	must(b, os.WriteFile(path, append(text, "\n# changed\n"...), 0o600))
	m := sideBySide(b, 5, checkOf("--base", "HEAD", "--only-new", folder), checkOf(folder))
	printRow(work+", one file changed", m[0], "check", m[1])
}
