package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const (
	defaultRelease = "1.37"
	kubernetes     = "k8s.io/kubernetes"
	apiserverMain  = kubernetes + "/cmd/kube-apiserver"
)

// Older servers come from conda-forge where it has them, which takes seconds. The others are built
// from the Go module, which takes minutes.
var (
	condaVersions = map[string]string{
		"1.20": "1.20.3", "1.21": "1.21.2", "1.22": "1.22.4", "1.23": "1.23.6", "1.24": "1.24.3", "1.25": "1.25.3",
		"1.29": "1.29.4", "1.30": "1.30.3", "1.31": "1.31.4", "1.32": "1.32.3", "1.33": "1.33.4", "1.34": "1.34.3",
	}
	moduleVersions = map[string]string{
		"1.26": "1.26.15", "1.27": "1.27.16", "1.28": "1.28.15", "1.35": "1.35.4", "1.36": "1.36.3",
	}
)

// A test starts in its package's folder, which is inside this module, and may leave it later.
var insideModule, _ = os.Getwd()

// Releases lists the releases that can be started, oldest first.
func Releases() []string {
	releases := slices.AppendSeq(slices.AppendSeq([]string{defaultRelease}, maps.Keys(condaVersions)),
		maps.Keys(moduleVersions))
	slices.Sort(releases)
	return releases
}

// Kubectl returns the path of kubectl, from conda-forge.
func Kubectl(t testing.TB) string { return condaProgram(t, "kubectl", "kubernetes-client", "1.34.3") }

// Helm returns the path of Helm 3, from conda-forge.
func Helm(t testing.TB) string { return condaProgram(t, "helm", "kubernetes-helm", "3.15.1") }

// Helm319 returns the path of the Helm 3 whose values charts get, from conda-forge.
func Helm319(t testing.TB) string { return condaProgram(t, "helm", "kubernetes-helm", "3.19.0") }

// Helm4 returns the path of Helm 4, from conda-forge.
func Helm4(t testing.TB) string { return condaProgram(t, "helm", "kubernetes-helm", "4.2.0") }

// Kustomize returns the path of kustomize, from conda-forge.
func Kustomize(t testing.TB) string { return condaProgram(t, "kustomize", "kustomize", "5.8.1") }

// Flux returns the path of flux, from conda-forge.
func Flux(t testing.TB) string { return condaProgram(t, "flux", "flux", "2.8.8") }

func apiserverProgram(t testing.TB, release string) string {
	if version, found := condaVersions[release]; found {
		return condaProgram(t, "kube-apiserver", "kubernetes-server", version)
	}
	if version, found := moduleVersions[release]; found {
		build := func(dir string) { buildAPIServer(t, dir, version) }
		return installed(t, "kube-apiserver", "kubernetes-server-"+version, build)
	}
	if release != defaultRelease {
		t.Fatalf("cannot start Kubernetes %s: the known releases are %s", release, strings.Join(Releases(), ", "))
	}
	return toolProgram(t, "kube-apiserver", apiserverMain)
}

// toolProgram builds one of this module's tools.
func toolProgram(t testing.TB, name, mainPackage string) string {
	version := run(t, insideModule, "go", "list", "-find", "-f", "{{.Module.Version}}", mainPackage)
	return installed(t, name, name+"-"+version, func(dir string) {
		run(t, insideModule, "go", "build", "-ldflags=-s", "-o", filepath.Join(dir, "bin", name), mainPackage)
	})
}

func condaProgram(t testing.TB, name, condaPackage, version string) string {
	SkipIfShort(t)
	return installed(t, name, condaPackage+"-"+version, func(dir string) {
		run(t, dir, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", condaPackage+"="+version)
	})
}

// buildAPIServer builds another release than this module's, in a module of its own.
func buildAPIServer(t testing.TB, dir, version string) {
	var upstream struct {
		Go      string
		Replace []struct{ Old, New struct{ Path string } }
	}
	runJSON(t, &upstream, "go", "mod", "edit", "-json", downloadModule(t, kubernetes+"@v"+version).GoMod)
	goMod := []string{"module server", "go " + upstream.Go, "require " + kubernetes + " v" + version}
	for _, replaced := range upstream.Replace {
		// Kubernetes 1.x.y publishes the modules in its staging folder as v0.x.y.
		if strings.HasPrefix(replaced.New.Path, "./staging/") {
			goMod = append(goMod, fmt.Sprintf("replace %s => %[1]s v0%s", replaced.Old.Path, version[1:]))
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(strings.Join(goMod, "\n")), 0o600))
	stamp := "-ldflags=-s"
	// Up to 1.27, /version is answered from client-go's copy.
	for _, holder := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		stamp += fmt.Sprintf(" -X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s", holder, version,
			strings.Split(version, ".")[1])
	}
	run(t, dir, "go", "build", "-mod=mod", stamp, "-o", "bin/kube-apiserver", apiserverMain)
}

type goModule struct{ Dir, GoMod string }

func downloadModule(t testing.TB, query string) (module goModule) {
	runJSON(t, &module, "go", "mod", "download", "-json", query)
	return module
}

// installed returns the path of bin/name in a folder of the cache, after having install fill that
// folder if need be. Test binaries that run at the same time wait for one another, and an
// interrupted installation is never taken for a finished one.
func installed(t testing.TB, name, folder string, install func(dir string)) string {
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "fleetvet-testenv", folder)
	must(t, os.MkdirAll(filepath.Dir(dir), 0o750))
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	must(t, err)
	defer unlock()
	program := filepath.Join(dir, "bin", name)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	partial := dir + ".partial"
	must(t, os.RemoveAll(partial))
	must(t, os.Mkdir(partial, 0o750))
	install(partial)
	must(t, os.RemoveAll(dir))
	must(t, os.Rename(partial, dir))
	return program
}

func run(t testing.TB, dir string, command ...string) string {
	var stderr bytes.Buffer
	process := exec.CommandContext(t.Context(), command[0], command[1:]...)
	process.Dir, process.Stderr = dir, &stderr
	stdout, err := process.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(command, " "), err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// runJSON runs a command outside this module, whose go.sum it must not touch.
func runJSON[T any](t testing.TB, output *T, command ...string) {
	must(t, json.Unmarshal([]byte(run(t, os.TempDir(), command...)), output))
}
