package schemas

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// For TestCatalog, which imports a package that imports this one.
var (
	TableWith = tableWith
	Must      = must
)

// tableWith returns a table in which exactly the given values hold for a release.
func tableWith(table string, release Release, values []string) []byte {
	releases := map[string][]Release{}
	for _, r := range rowsOf(table) {
		releases[r.value] = slices.DeleteFunc(r.all(), func(other Release) bool { return other == release })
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
