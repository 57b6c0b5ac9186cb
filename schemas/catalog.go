package schemas

import (
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/memo"
)

// The catalog is two sorted tables. A row ends in a list of releases and is shared by all of them,
// and is looked up in place, so a run unpacks only what it uses. `make catalog` writes them.
var (
	// Columns: apiVersion, kind, resource, scope, definition, "on" or "off" by default, releases.
	//go:embed catalog/apis.tsv
	catalogAPIs string
	// Columns: name, the Schema as JSON, releases.
	//go:embed catalog/definitions.tsv
	catalogDefinitionRows string
	//go:embed catalog/karmada.json
	catalogKarmada []byte
)

// KarmadaRelease is the release that Karmada's own kinds were pulled from.
const KarmadaRelease = "1.19"

const karmadaGroupSuffix = ".karmada.io"

// MultiClusterGroup has ServiceExport and ServiceImport, whose CRDs Karmada installs beside its own.
const MultiClusterGroup = "multicluster.x-k8s.io"

// A row is a line of a catalog table, split before its last column.
type row struct{ value, releases string }

func rowsOf(table string) (rows []row) {
	for line := range strings.Lines(table) {
		last := strings.LastIndexByte(line, '\t')
		rows = append(rows, row{line[:last], strings.TrimSpace(line[last:])})
	}
	return rows
}

// all returns the row's releases, which are written as minors: "20 21 22".
func (r row) all() (releases []Release) {
	for minor := range strings.FieldsSeq(r.releases) {
		number, _ := strconv.Atoi(minor)
		releases = append(releases, Release(number))
	}
	return releases
}

func (r row) holdsFor(release Release) bool {
	return strings.Contains(" "+r.releases+" ", " "+strconv.Itoa(int(release))+" ")
}

func (r row) api() API {
	column := strings.Split(r.value, "\t")
	return API{
		APIVersion: column[0], Kind: column[1], Resource: column[2], Namespaced: column[3] == "Namespaced",
		Definition: column[4], OffByDefault: column[5] == "off",
	}
}

var (
	apiRows        = sync.OnceValue(func() []row { return rowsOf(catalogAPIs) })
	definitionRows = sync.OnceValue(func() []row { return rowsOf(catalogDefinitionRows) })

	catalogDefinitions = perRelease(func(release Release) *definitions {
		return &definitions{stored: func(name string) []byte {
			rows, prefix := definitionRows(), name+"\t"
			first, _ := slices.BinarySearchFunc(rows, prefix, func(r row, prefix string) int {
				return strings.Compare(r.value, prefix)
			})
			for _, r := range rows[first:] {
				if definition, named := strings.CutPrefix(r.value, prefix); !named {
					break
				} else if r.holdsFor(release) {
					return []byte(definition)
				}
			}
			return nil
		}}
	})

	catalogSets = perRelease(func(release Release) *Set {
		kinds := kindMap{}
		for _, r := range apiRows() {
			if r.holdsFor(release) {
				kinds.add(definedKind(r.api(), catalogDefinitions(release)))
			}
		}
		return newSet(release, kinds, karmadaKinds{})
	})

	builtInGroups = sync.OnceValue(func() map[string]bool {
		groups := map[string]bool{}
		for _, r := range apiRows() {
			apiVersion, _, _ := strings.Cut(r.value, "\t")
			groups[groupOf(apiVersion)] = true
		}
		return groups
	})
)

func perRelease[T any](build func(Release) T) func(Release) T {
	var built memo.Map[Release, T]
	return func(release Release) T { return built.Get(release, func() T { return build(release) }) }
}

// Catalog returns the built-in kinds of a release that is InCatalog, and Karmada's own.
// It returns the same Set each time.
func Catalog(release Release) *Set { return catalogSets(release) }

// IsBuiltInGroup reports whether some catalog release of Kubernetes serves the group.
func IsBuiltInGroup(group string) bool { return builtInGroups()[group] }

// CatalogReleases returns the releases that have a kind, on by default or not, oldest first.
func CatalogReleases(apiVersion, kind string) (releases []Release) {
	prefix := apiVersion + "\t" + kind + "\t"
	for _, r := range apiRows() {
		if strings.HasPrefix(r.value, prefix) {
			releases = append(releases, r.all()...)
		}
	}
	slices.Sort(releases)
	return releases
}

// karmadaKinds is the Provider of Karmada's own kinds, which a run unpacks only if it meets one.
type karmadaKinds struct{}

var unpackKarmada = sync.OnceValue(func() kindMap {
	snapshot, err := DecodeSnapshot(catalogKarmada)
	if err != nil {
		panic("the built-in Karmada schemas: " + err.Error())
	}
	return snapshot.kinds()
})

func (karmadaKinds) Lookup(apiVersion, kind string) (*Kind, error) {
	if group := groupOf(apiVersion); !strings.HasSuffix(group, karmadaGroupSuffix) && group != MultiClusterGroup {
		return nil, nil
	}
	return unpackKarmada().Lookup(apiVersion, kind)
}

func (karmadaKinds) Kinds() iter.Seq[*Kind] { return unpackKarmada().Kinds() }

// IsFromCatalog reports whether a kind, which may be nil, is the catalog's copy of one that Karmada installs.
func IsFromCatalog(kind *Kind) bool {
	return kind != nil && unpackKarmada()[kind.GroupVersionKind()] == kind
}
