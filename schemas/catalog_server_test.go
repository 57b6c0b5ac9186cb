package schemas_test

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

var (
	catalogRelease = flag.String("release", schemas.Newest.String(), `the release that TestCatalog starts, or "karmada"`)
	updateCatalog  = flag.Bool("update", false, "write that release into the catalog")
)

// TestCatalog holds one release of the catalog to a real server. With -update it is how the catalog is made.
func TestCatalog(t *testing.T) {
	if *catalogRelease == "karmada" {
		pulled := pullFrom(t, testenv.StartKarmada(t, testenv.Options{}).Server)
		isOthers := func(group string) bool {
			return !strings.HasSuffix(group, ".karmada.io") && group != schemas.MultiClusterGroup
		}
		pulled.APIs = slices.DeleteFunc(pulled.APIs, func(api schemas.API) bool { return isOthers(api.Group()) })
		pulled.CRDs = slices.DeleteFunc(pulled.CRDs, func(crd object.Document) bool {
			return isOthers(object.Field[string](crd, "spec", "group"))
		})
		text, err := pulled.Encode()
		schemas.Must(t, err)
		compareWithFile(t, "catalog/karmada.json", text)
		return
	}
	release, err := schemas.ParseRelease(*catalogRelease)
	schemas.Must(t, err)
	byDefault := pullFrom(t, testenv.Start(t, testenv.Options{Release: release.String()}))
	all := pullFrom(t, testenv.Start(t,
		testenv.Options{Release: release.String(), Flags: []string{"--runtime-config=api/all=true"}}))
	if all.Release != release {
		t.Fatalf("the server is %s, want %s", all.Release, release)
	}

	var apis, definitions []string
	for _, api := range all.APIs {
		scope, state := "Cluster", "off"
		if api.Namespaced {
			scope = "Namespaced"
		}
		if slices.ContainsFunc(byDefault.APIs, func(other schemas.API) bool { return other.String() == api.String() }) {
			state = "on"
		}
		apis = append(apis, strings.Join([]string{api.APIVersion, api.Kind, api.Resource, scope, api.Definition, state},
			"\t"))
	}
	for name, definition := range all.Definitions {
		definitions = append(definitions, name+"\t"+string(definition))
	}
	for file, values := range map[string][]string{"catalog/apis.tsv": apis, "catalog/definitions.tsv": definitions} {
		table, err := os.ReadFile(file)
		schemas.Must(t, err)
		compareWithFile(t, file, schemas.TableWith(string(table), release, values))
	}
}

func pullFrom(t *testing.T, server *testenv.Server) *schemas.Snapshot {
	t.Helper()
	opened, err := cluster.New("test", server.Config, 0)
	schemas.Must(t, err)
	connection, err := opened.Connect(t.Context(), schemas.Cache{})
	schemas.Must(t, err)
	pulled := connection.Snapshot
	if len(pulled.Unread) > 0 {
		t.Fatal(pulled.Unread)
	}
	text, err := pulled.Encode()
	schemas.Must(t, err)
	kept, err := schemas.DecodeSnapshot(text)
	schemas.Must(t, err)
	return kept
}

func compareWithFile(t *testing.T, file string, want []byte) {
	t.Helper()
	if *updateCatalog {
		schemas.Must(t, schemas.WriteFile(file, want, 0o644))
	}
	got, err := os.ReadFile(file)
	schemas.Must(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("%s differs from the real server: run make catalog RELEASE=%s", file, *catalogRelease)
	}
}
