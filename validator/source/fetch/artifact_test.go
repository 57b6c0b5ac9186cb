package fetch_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/fleetvet/fleetvet/validator/source/fetch"
	. "github.com/fleetvet/fleetvet/validator/testenv/sourcetest" //nolint:revive // Only helpers of tests.
)

func TestAnArtifactIsUnpackedByTagRangeOrDigest(t *testing.T) {
	isolate(t)
	s, repository, digest := ociRegistry(t, "1.0.0", "1.2.0", "2.0.0")
	address := repository + "/web"
	if _, err := offline().Artifact(t.Context(), address, "1.0.0", false); !errors.Is(err, fetch.ErrNotCached) ||
		s.asked() != nil {
		t.Fatalf("without leave: %v", err)
	}
	for version, want := range map[string]string{"1.0.0": "1.0.0", "1.x": "1.2.0", digest: "2.0.0"} {
		for _, f := range []*fetch.Fetcher{online(), offline()} {
			folder := Must(f.Artifact(t.Context(), address, version, version == "1.x"))(t)
			if got := Must(loader.Load(filepath.Join(folder, "web")))(t).Metadata.Version; got != want {
				t.Errorf("%s gave %s, want %s", version, got, want)
			}
		}
	}
	if _, err := online().Artifact(t.Context(), address, "3.x", true); err == nil ||
		!strings.Contains(err.Error(), "the newest is 2.0.0") {
		t.Errorf("a range with no tag gave %v", err)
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
	for _, tag := range []string{"v1.2.0", "v1.10.0", "v2.0.0", "nightly"} {
		Write(t, "version", tag)
		Commit(t)
		Git(t, "tag", tag)
	}
	t.Chdir(t.TempDir())
	remote := fetch.Repository{URL: gitServer(t, served).URL + "/fleet", Ref: ">=1.0.0 <2.0.0", IsRange: true}
	folder := Must(online().Repository(t.Context(), remote))(t)
	if got := string(Must(os.ReadFile(filepath.Join(folder, "version")))(t)); got != "v1.10.0" {
		t.Errorf("got %s, want v1.10.0", got)
	}
}
