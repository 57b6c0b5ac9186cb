package schemas

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

var (
	catalogRelease = flag.String("release", Newest.String(), `the release that TestCatalog starts, or "karmada"`)
	updateCatalog  = flag.Bool("update", false, "write that release into the catalog")
)

// TestCatalog holds one release of the catalog to a real server. With -update it is how the catalog is made.
func TestCatalog(t *testing.T) {
	if *catalogRelease == "karmada" {
		pulled := pullFrom(t, testenv.StartKarmada(t, testenv.Options{}).Server, func(api API) bool {
			return strings.HasSuffix(api.Group(), karmadaGroupSuffix)
		})
		text, err := pulled.Encode()
		must(t, err)
		compareWithFile(t, "catalog/karmada.json", text)
		return
	}
	release, err := ParseRelease(*catalogRelease)
	must(t, err)
	everything := func(API) bool { return true }
	byDefault := pullFrom(t, testenv.Start(t, testenv.Options{Release: release.String()}), everything)
	all := pullFrom(t, testenv.Start(t, testenv.Options{Release: release.String(), Flags: []string{"--runtime-config=api/all=true"}}), everything)
	if all.Release != release {
		t.Fatalf("the server is %s, want %s", all.Release, release)
	}

	var apis, definitions []string
	for _, api := range all.APIs {
		scope, state := "Cluster", "off"
		if api.Namespaced {
			scope = "Namespaced"
		}
		if slices.ContainsFunc(byDefault.APIs, func(other API) bool { return other.String() == api.String() }) {
			state = "on"
		}
		apis = append(apis, strings.Join([]string{api.APIVersion, api.Kind, api.Resource, scope, api.Definition, state}, "\t"))
	}
	for name, definition := range all.Definitions {
		definitions = append(definitions, name+"\t"+string(definition))
	}
	for file, values := range map[string][]string{"catalog/apis.tsv": apis, "catalog/definitions.tsv": definitions} {
		table, err := os.ReadFile(file)
		must(t, err)
		compareWithFile(t, file, tableWith(string(table), release, values))
	}
}

func pullFrom(t *testing.T, server *testenv.Server, wanted func(API) bool) *Snapshot {
	t.Helper()
	pulled, err := Pull(t.Context(), server.Config, Cache{})
	must(t, err)
	if len(pulled.Unread) > 0 {
		t.Fatal(pulled.Unread)
	}
	kept, err := pulled.keep(wanted)
	must(t, err)
	return kept
}

// tableWith returns a table in which exactly the given values hold for a release.
func tableWith(table string, release Release, values []string) []byte {
	releases := map[string][]Release{}
	for _, r := range rowsOf(table) {
		releases[r.value] = slices.DeleteFunc(slices.Collect(r.all()), func(other Release) bool { return other == release })
	}
	for _, value := range values {
		releases[value] = append(releases[value], release)
	}
	var text bytes.Buffer
	for _, value := range slices.Sorted(maps.Keys(releases)) {
		var minors []string
		for _, listed := range slices.Sorted(slices.Values(releases[value])) {
			minors = append(minors, strconv.Itoa(int(listed)))
		}
		if minors != nil {
			text.WriteString(value + "\t" + strings.Join(minors, " ") + "\n")
		}
	}
	return text.Bytes()
}

func compareWithFile(t *testing.T, file string, want []byte) {
	t.Helper()
	if *updateCatalog {
		must(t, WriteFile(file, want, 0o644))
	}
	got, err := os.ReadFile(file)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("%s differs from the real server: run make catalog RELEASE=%s", file, *catalogRelease)
	}
}

func TestEveryCatalogKindCompiles(t *testing.T) {
	for _, release := range []Release{Oldest, 24, Newest} {
		for kind := range Catalog(release).Kinds() {
			if _, err := kind.Check(map[string]any{"kind": kind.Kind}); err != nil {
				t.Errorf("%s on %s: %v", kind, release, err)
			}
		}
	}
}

func TestCatalogIsWholeAndSmall(t *testing.T) {
	for release := Oldest; release <= Newest; release++ {
		if Catalog(release).Preferred("apps", "Deployment") == nil {
			t.Errorf("the catalog lacks %s", release)
		}
	}
	if size := len(catalogAPIs) + len(catalogDefinitionRows) + len(catalogKarmada); size > 8e6 {
		t.Errorf("the catalog takes %d bytes, and may take 8 MB", size)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
