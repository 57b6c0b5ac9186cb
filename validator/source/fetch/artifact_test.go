package fetch_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/fleetvet/fleetvet/validator/source/fetch"
	. "github.com/fleetvet/fleetvet/validator/testenv/sourcetest" //nolint:revive // Only helpers of tests.
)

func TestAnArtifactIsUnpackedByTagRangeOrDigest(t *testing.T) {
	isolate(t)
	s, repository, digest := ociRegistry(t, "1.0.0", "1.2.0", "2.0.0")
	address := repository + "/web"
	at := func(version string) fetch.Artifact {
		return fetch.Artifact{URL: address, Version: version, IsRange: strings.HasSuffix(version, ".x")}
	}
	if _, err := offline().Artifact(t.Context(), at("1.0.0")); !errors.Is(err, fetch.ErrNotCached) || s.asked() != nil {
		t.Fatalf("without leave: %v", err)
	}
	for version, want := range map[string]string{"1.0.0": "1.0.0", "1.x": "1.2.0", digest: "2.0.0"} {
		for _, f := range []*fetch.Fetcher{online(), offline()} {
			folder := Must(f.Artifact(t.Context(), at(version)))(t)
			if got := Must(loader.Load(filepath.Join(folder, "web")))(t).Metadata.Version; got != want {
				t.Errorf("%s gave %s, want %s", version, got, want)
			}
		}
	}
	if _, err := online().Artifact(t.Context(), at("3.x")); err == nil ||
		!strings.Contains(err.Error(), "the newest is 2.0.0") {
		t.Errorf("a range with no tag gave %v", err)
	}
}

func TestAFilterNarrowsARange(t *testing.T) {
	isolate(t)
	_, repository, _ := ociRegistry(t, "1.0.0-rc.1", "1.1.0-dev.1")
	for _, f := range []*fetch.Fetcher{online(), offline()} {
		for filter, want := range map[string]string{"": "1.1.0-dev.1", "-rc": "1.0.0-rc.1"} {
			archive := Must(f.Chart(t.Context(),
				fetch.ChartRef{Repository: repository, Name: "web", Version: ">=0.0.0-0", TagFilter: filter}))(t)
			folder := Must(f.Artifact(t.Context(),
				fetch.Artifact{URL: repository + "/web", Version: ">=0.0.0-0", IsRange: true, TagFilter: filter}))(t)
			for _, path := range []string{archive, filepath.Join(folder, "web")} {
				if got := Must(loader.Load(path))(t).Metadata.Version; got != want {
					t.Errorf("the filter %q gave %s in %s, want %s", filter, got, path, want)
				}
			}
		}
	}
}

func TestAMediaTypePicksTheLayer(t *testing.T) {
	isolate(t)
	_, repository, _ := ociRegistry(t, "1.0.0")
	artifact := fetch.Artifact{URL: repository + "/web", Version: "1.0.0", MediaType: registry.ChartLayerMediaType}
	Must(online().Artifact(t.Context(), artifact))(t)
	artifact.MediaType = "application/other"
	if _, err := online().Artifact(t.Context(), artifact); err == nil || !strings.Contains(err.Error(), "no layer") {
		t.Errorf("a type that no layer has gave %v", err)
	}
}

func TestAChartFromARegistryKeepsItsDigest(t *testing.T) {
	isolate(t)
	_, repository, digest := ociRegistry(t, "1.0.0")
	for _, f := range []*fetch.Fetcher{online(), offline()} {
		path := Must(f.Chart(t.Context(),
			fetch.ChartRef{Repository: repository, Name: "web", Version: "1.0.0", IsTag: true}))(t)
		if got := "sha256:" + fetch.DigestOf(path); got != digest {
			t.Errorf("got %s, want %s", got, digest)
		}
	}
}

func TestARangeStandsForTheNewestTagInIt(t *testing.T) {
	isolate(t)
	served := t.TempDir()
	Write(t, filepath.Join(served, "fleet", "version"), "")
	t.Chdir(filepath.Join(served, "fleet"))
	for _, tag := range []string{"v1.2.0", "v1.10.0", "v2.0.0", "nightly", "web/v1.1.0"} {
		Write(t, "version", tag)
		Commit(t)
		Git(t, "tag", tag)
	}
	Git(t, "branch", "3.x", "nightly")
	t.Chdir(t.TempDir())
	url := gitServer(t, served).URL + "/fleet"
	for want, remote := range map[string]fetch.Repository{
		"v1.10.0": {Ref: ">=1.0.0 <2.0.0"}, "web/v1.1.0": {Ref: "1.x", TagPrefix: "web/"}, "nightly": {Ref: "3.x"},
	} {
		remote.URL, remote.IsRange = url, true
		folder := Must(online().Repository(t.Context(), remote))(t)
		if got := string(Must(os.ReadFile(filepath.Join(folder, "version")))(t)); got != want {
			t.Errorf("%s gave %s, want %s", remote.Ref, got, want)
		}
	}
}

func TestAShortVersionOfAChartMayBeARange(t *testing.T) {
	isolate(t)
	_, repository, _ := ociRegistry(t, "1.2", "1.2.1", "1.3.0")
	for _, f := range []*fetch.Fetcher{online(), offline()} {
		for isRange, want := range map[bool]string{false: "1.2", true: "1.2.1"} {
			chart := fetch.ChartRef{Repository: repository, Name: "web", Version: "1.2", IsRange: isRange}
			if got := Must(loader.Load(Must(f.Chart(t.Context(), chart))(t)))(t).Metadata.Version; got != want {
				t.Errorf("%+v gave %s, want %s", chart, got, want)
			}
		}
	}
}

func TestACommitMayBeNamedByItsBeginning(t *testing.T) {
	isolate(t)
	served := t.TempDir()
	Write(t, filepath.Join(served, "fleet", "version"), "first")
	t.Chdir(filepath.Join(served, "fleet"))
	Commit(t)
	short := string(Must(exec.CommandContext(t.Context(), "git", "rev-parse", "HEAD").Output())(t)[:7])
	Write(t, "version", "second")
	Commit(t)
	t.Chdir(t.TempDir())
	remote := fetch.Repository{URL: gitServer(t, served).URL + "/fleet", Ref: short}
	if _, err := online().Repository(t.Context(), remote); err == nil {
		t.Error("it is found for a tool that takes only a whole hash")
	}
	remote.AllowsShortCommit = true
	folder := Must(online().Repository(t.Context(), remote))(t)
	if got := string(Must(os.ReadFile(filepath.Join(folder, "version")))(t)); got != "first" {
		t.Errorf("got the %s commit", got)
	}
}

func TestARangeMayPassOverShortVersions(t *testing.T) {
	isolate(t)
	_, repository, _ := ociRegistry(t, "1.0.0", "20240101")
	for skips, want := range map[bool]string{false: "20240101", true: "1.0.0"} {
		artifact := fetch.Artifact{URL: repository + "/web", Version: ">=1.0.0", IsRange: true, SkipsShortVersions: skips}
		folder := Must(online().Artifact(t.Context(), artifact))(t)
		if got := Must(loader.Load(filepath.Join(folder, "web")))(t).Metadata.Version; got != want {
			t.Errorf("%+v gave %s, want %s", artifact, got, want)
		}
	}
}
