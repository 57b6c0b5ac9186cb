//go:build bench

package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/object"
)

const kubeconformModule = "github.com/yannh/kubeconform/cmd/kubeconform@v0.8.0"

// A peer is kubeconform, with local schemas.
type peer struct{ program, schemas string }

func newPeer(b *testing.B, exportFlags ...string) peer {
	folder := b.TempDir()
	install := exec.Command("go", "install", kubeconformModule)
	install.Env = append(os.Environ(), "GOBIN="+folder)
	if output, err := install.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	p := peer{filepath.Join(folder, "kubeconform"), filepath.Join(folder, "schemas")}
	fleetvet(append([]string{"schemas", "export", p.schemas}, exportFlags...)...).measure(b)
	return p
}

func (p peer) check(args ...string) process {
	return process{args: append([]string{p.program, "-strict", "-n", "2", "-schema-location",
		p.schemas + "/{{.ResourceKind}}{{.KindSuffix}}.json"}, args...)}
}

// behind pipes a shell command into kubeconform, once with the words of each line as its arguments, on two cores.
func (p peer) behind(b *testing.B, command, lines string) process {
	list := filepath.Join(b.TempDir(), "lines")
	must(b, os.WriteFile(list, []byte(lines), 0o600))
	pipe := command + " | " + strings.Join(p.check("-ignore-missing-schemas").args, " ")
	return process{args: []string{"xargs", "-P", "2", "-L", "1", "sh", "-c", pipe, "sh"}, stdin: list, exit: -1}
}

func (p peer) race(b *testing.B, work string, runs int, path string) {
	m := sideBySide(b, runs, fleetvet("check", path), p.check(path))
	printRow(work, m[0], "kubeconform", m[1])
}

// scale times a run in turn with one on ten times the work.
func scale(b *testing.B, work string, runs int, larger, smaller process) {
	m := sideBySide(b, runs, larger, smaller)
	printCost(work, m[0], "a tenth of it", m[1])
}

func BenchmarkFiles(b *testing.B) {
	kubeconform, objects := newPeer(b), workload(b, 10_000)
	folder := writeFiles(b, objects, 5)
	kubeconform.race(b, "10,000 objects in 2,000 files", 15, folder)
	file := filepath.Join(writeFiles(b, objects, len(objects)), "group-0", "app-0.yaml")
	kubeconform.race(b, "10,000 objects in one file", 7, file)
	ours, theirs := fleetvet("check", "-"), kubeconform.check("-")
	ours.stdin, theirs.stdin = file, file
	m := sideBySide(b, 7, ours, theirs)
	printRow("10,000 objects on standard input", m[0], "kubeconform", m[1])
	kubeconform.race(b, "one file of five objects", 41, writeFiles(b, objects[:5], 5))

	objects = workload(b, 100_000)
	scale(b, "100,000 objects in 20,000 files", 3, fleetvet("check", writeFiles(b, objects, 5)), fleetvet("check", folder))
	scale(b, "100,000 objects in one file", 3, fleetvet("check", writeFiles(b, objects, len(objects))),
		fleetvet("check", file))
}

// BenchmarkAdmission has all objects in one file, where they share a cluster with the rules.
func BenchmarkAdmission(b *testing.B) {
	objects := workload(b, 10_000)
	ruled := append(admissionRules(b, len(objects)/200), objects...)
	withRules := fleetvet("check", writeFiles(b, ruled, len(ruled)))
	withRules.exit = 1
	m := sideBySide(b, 7, withRules, fleetvet("check", writeFiles(b, objects, len(objects))))
	printCost("10,000 objects under Pod Security, limits, quotas and 20 policies", m[0], "no rules", m[1])
}

func BenchmarkFleet(b *testing.B) {
	const members = 100
	kubeconform, objects := newPeer(b), workload(b, 10_000)
	folder, fleet := writeFiles(b, objects, 5), writeFiles(b, fleetFor(objects, members), 1000)
	// Each member gets about the same bytes, so one member's run stands for the others.
	m := sideBySide(b, 5, fleetvet("check", folder, fleet), kubeconform.check(folder), fleetvet("check", folder),
		fleetvet("render", "--member", "member-0", folder, fleet))
	printRow("10,000 objects on 100 members", m[0], "kubeconform x 100",
		measure{m[1].time * time.Duration(members), m[1].mib})
	printCost("10,000 objects on 100 members", m[0], "the objects alone", m[2])
	printCost("render for one member", m[3], "check", m[2])

	objects = workload(b, 100_000)
	larger := fleetvet("check", writeFiles(b, objects, 5), writeFiles(b, fleetFor(objects, members), 1000))
	scale(b, "100,000 objects on 100 members", 3, larger, fleetvet("check", folder, fleet))
}

func BenchmarkCustomResources(b *testing.B) {
	crds, resources := customWorkload(b, newPeer(b).schemas, 20_000)
	definitions, folder := writeFiles(b, crds, 1), writeFiles(b, resources[:2000], 5)
	kubeconform := newPeer(b, "--schema-location", definitions)
	m := sideBySide(b, 5, fleetvet("check", "--schema-location", definitions, folder), kubeconform.check(folder),
		fleetvet("check", definitions, folder), kubeconform.check(definitions, folder))
	printRow("2,000 custom resources with CEL", m[0], "kubeconform", m[1])
	printRow("the same, and their CRDs checked too", m[2], "kubeconform", m[3])
	scale(b, "20,000 custom resources", 3,
		fleetvet("check", "--schema-location", definitions, writeFiles(b, resources, 5)),
		fleetvet("check", "--schema-location", definitions, folder))
}

// BenchmarkCommands times everything else that users run against a plain check of the same objects.
func BenchmarkCommands(b *testing.B) {
	objects := workload(b, 10_000)
	folder := writeFiles(b, objects, 5)
	faulty := make([]object.Document, len(objects))
	for i, obj := range objects {
		faulty[i] = object.NewPath("metadata", "labels", "build").Set(obj, int64(i))
	}
	broken := writeFiles(b, faulty, 5)
	against := func(work string, p process, exit int) {
		p.exit = exit
		m := sideBySide(b, 3, p, fleetvet("check", folder))
		printCost(work, m[0], "check", m[1])
	}
	against("fix, with nothing to mend", fleetvet("fix", folder), 0)
	against("fix, with a slip in every object", fleetvet("fix", broken), 1)
	against("four releases at once", fleetvet("check", "-t", "1.34,1.35,1.36,1.37", folder), 0)
	for _, format := range report.Formats {
		against("a finding in every object, as "+format, fleetvet("check", "-o", format, broken), 1)
	}
	against("schemas export", fleetvet("schemas", "export", b.TempDir()), 0)

	overlays := writeFiles(b, objects, 5)
	groups, err := filepath.Glob(filepath.Join(overlays, "*"))
	must(b, err)
	for _, group := range groups {
		files, err := fs.Glob(os.DirFS(group), "*.yaml")
		must(b, err)
		must(b, os.WriteFile(filepath.Join(group, "kustomization.yaml"),
			[]byte("resources: ["+strings.Join(files, ", ")+"]\n"), 0o600))
	}
	against(fmt.Sprintf("%d Kustomize overlays", len(groups)), fleetvet("check", overlays), 0)
}
