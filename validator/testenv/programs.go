package testenv

import (
	"bytes"
	"context"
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
func Kubectl(t testing.TB) string {
	t.Helper()
	SkipIfShort(t)
	program, err := condaProgram(t.Context(), "kubectl", "kubernetes-client", "1.34.3")
	must(t, err)
	return program
}

// Helm returns the path of Helm 3, from conda-forge.
func Helm(t testing.TB) string {
	t.Helper()
	SkipIfShort(t)
	program, err := condaProgram(t.Context(), "helm", "kubernetes-helm", "3.15.1")
	must(t, err)
	return program
}

// Helm4 returns the path of Helm 4, from conda-forge.
func Helm4(t testing.TB) string {
	t.Helper()
	program, err := condaProgram(t.Context(), "helm", "kubernetes-helm", "4.2.0")
	must(t, err)
	return program
}

// Kustomize returns the path of kustomize, from conda-forge.
func Kustomize(t testing.TB) string {
	t.Helper()
	program, err := condaProgram(t.Context(), "kustomize", "kustomize", "5.8.1")
	must(t, err)
	return program
}

// Flux returns the path of flux, from conda-forge.
func Flux(t testing.TB) string {
	t.Helper()
	program, err := condaProgram(t.Context(), "flux", "flux", "2.8.8")
	must(t, err)
	return program
}

func apiserverProgram(ctx context.Context, release string) (string, error) {
	if version, found := condaVersions[release]; found {
		return condaProgram(ctx, "kube-apiserver", "kubernetes-server", version)
	}
	if version, found := moduleVersions[release]; found {
		return installed("kube-apiserver", "kubernetes-server-"+version, func(dir string) error {
			return buildAPIServer(ctx, dir, version)
		})
	}
	if release == defaultRelease {
		return toolProgram(ctx, "kube-apiserver", apiserverMain)
	}
	return "", fmt.Errorf("the known releases are %s", strings.Join(Releases(), ", "))
}

// toolProgram builds one of this module's tools.
func toolProgram(ctx context.Context, name, mainPackage string) (string, error) {
	version, err := run(ctx, insideModule, "go", "list", "-find", "-f", "{{.Module.Version}}", mainPackage)
	if err != nil {
		return "", err
	}
	return installed(name, name+"-"+version, func(dir string) error {
		_, err := run(ctx, insideModule, "go", "build", "-ldflags=-s", "-o", filepath.Join(dir, "bin", name), mainPackage)
		return err
	})
}

func condaProgram(ctx context.Context, name, condaPackage, version string) (string, error) {
	return installed(name, condaPackage+"-"+version, func(dir string) error {
		_, err := run(ctx, dir, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", condaPackage+"="+version)
		return err
	})
}

// buildAPIServer builds another release than this module's, in a module of its own.
func buildAPIServer(ctx context.Context, dir, version string) error {
	module, err := downloadModule(ctx, kubernetes+"@v"+version)
	if err != nil {
		return err
	}
	var upstream struct {
		Go      string
		Replace []struct{ Old, New struct{ Path string } }
	}
	if err := runJSON(ctx, &upstream, "go", "mod", "edit", "-json", module.GoMod); err != nil {
		return err
	}
	goMod := []string{"module server", "go " + upstream.Go, "require " + kubernetes + " v" + version}
	for _, replaced := range upstream.Replace {
		// Kubernetes 1.x.y publishes the modules in its staging folder as v0.x.y.
		if strings.HasPrefix(replaced.New.Path, "./staging/") {
			goMod = append(goMod, fmt.Sprintf("replace %s => %[1]s v0%s", replaced.Old.Path, version[1:]))
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(strings.Join(goMod, "\n")), 0o600); err != nil {
		return err
	}
	stamp := "-ldflags=-s"
	// Up to 1.27, /version is answered from client-go's copy.
	for _, holder := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		stamp += fmt.Sprintf(" -X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s", holder, version,
			strings.Split(version, ".")[1])
	}
	_, err = run(ctx, dir, "go", "build", "-mod=mod", stamp, "-o", "bin/kube-apiserver", apiserverMain)
	return err
}

type goModule struct{ Dir, GoMod string }

func downloadModule(ctx context.Context, query string) (module goModule, err error) {
	err = runJSON(ctx, &module, "go", "mod", "download", "-json", query)
	return module, err
}

// installed returns the path of bin/name in a folder of the cache, after having install fill that
// folder if need be. Test binaries that run at the same time wait for one another, and an
// interrupted installation is never taken for a finished one.
func installed(name, folder string, install func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "fleetvet-testenv", folder)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	program := filepath.Join(dir, "bin", name)
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	partial := dir + ".partial"
	for _, step := range []func() error{
		func() error { return os.RemoveAll(partial) },
		func() error { return os.Mkdir(partial, 0o750) },
		func() error { return install(partial) },
		func() error { return os.RemoveAll(dir) },
		func() error { return os.Rename(partial, dir) },
	} {
		if err := step(); err != nil {
			return "", fmt.Errorf("install %s: %w", folder, err)
		}
	}
	return program, nil
}

func run(ctx context.Context, dir string, command ...string) (string, error) {
	var stderr bytes.Buffer
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Dir, process.Stderr = dir, &stderr
	stdout, err := process.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(command, " "), err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// runJSON runs a command outside this module, whose go.sum it must not touch.
func runJSON[T any](ctx context.Context, output *T, command ...string) error {
	stdout, err := run(ctx, os.TempDir(), command...)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(stdout), output)
}
