package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

// recorded connects to a server, and returns a function that takes the paths that were asked for since.
func recorded(t *testing.T, client *testenv.Client, broken string) (*Connection, func() []string) {
	t.Helper()
	var mu sync.Mutex
	var paths []string
	proxy := client.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		paths = append(paths, r.URL.Path)
		mu.Unlock()
		if r.URL.Path == broken {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
	take := func() (taken []string) {
		mu.Lock()
		defer mu.Unlock()
		taken, paths = paths, nil
		return taken
	}
	opened, err := New("test", proxy.Config, 0)
	if err != nil {
		t.Fatal(err)
	}
	connection, err := opened.Connect(t.Context(), schemas.Cache{})
	if err != nil {
		t.Fatal(err)
	}
	isOther := func(path string) bool { return path != "/apis" }
	expect(t, "discovery", slices.DeleteFunc(take(), isOther), "/apis")
	return connection, take
}

func TestLister(t *testing.T) {
	server := testenv.Shared(t, "")
	ns := server.Namespace(t)
	server.Apply(t, testenv.Fixture(t, "lister.yaml", "$NS", ns))
	configMap := func(name string) object.Ref {
		return object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: ns, Name: name}
	}
	scaler := func(version string) object.Ref {
		return object.Ref{APIVersion: "autoscaling/" + version, Kind: "HorizontalPodAutoscaler", Namespace: ns, Name: "web"}
	}
	get := func(t *testing.T, lister scope.Lister, refs ...object.Ref) (answers []string) {
		for _, ref := range refs {
			switch obj, err := lister.Get(t.Context(), ref); {
			case errors.Is(err, scope.ErrForbidden):
				answers = append(answers, "forbidden")
			case err != nil:
				answers = append(answers, "failed")
			case obj == nil:
				answers = append(answers, "absent")
			case len(object.Field[[]any](obj.Content, "metadata", "managedFields")) == 0:
				answers = append(answers, "no managedFields")
			default:
				answers = append(answers, obj.Ref.APIVersion+" "+obj.Ref.Name)
			}
		}
		return answers
	}
	configMaps := "/api/v1/namespaces/" + ns + "/configmaps"
	admin, requests := recorded(t, server.Client, "/api/v1/namespaces/"+ns+"/secrets")

	t.Run("one list answers for a kind and namespace", func(t *testing.T) {
		lister, unserved := admin.Lister(), object.Ref{APIVersion: "example.com/v1", Kind: "Widget", Name: "one"}
		expect(t, "objects", get(t, lister, configMap("one"), configMap("two"), configMap("absent"), unserved),
			"v1 one", "v1 two", "absent", "absent")
		all, err := lister.List(t.Context(), schema.GroupKind{Kind: "ConfigMap"}, ns)
		if err != nil || len(all) != 2 || object.Field[string](all[0].Content, "data", "a") != "b" {
			t.Errorf("the list is %v, with error %v", all, err)
		}
		expect(t, "requests", requests(), configMaps)
	})

	t.Run("versions, scopes and faults", func(t *testing.T) {
		namespace := object.Ref{APIVersion: "v1", Kind: "Namespace", Namespace: "stray", Name: ns}
		service := object.Ref{APIVersion: "v1", Kind: "Service", Name: "kubernetes"}
		secret := object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: ns, Name: "login"}
		expect(t, "objects",
			get(t, admin.Lister(), scaler("v1"), scaler("v2"), scaler("v2beta1"), namespace, service, secret),
			"autoscaling/v1 web", "autoscaling/v2 web", "autoscaling/v2 web", "v1 "+ns, "v1 kubernetes", "failed")
		requests()
	})

	elsewhere := func(ref object.Ref) (refs []object.Ref) {
		for i := range 3 * manyNamespaces {
			ref.Namespace = fmt.Sprint("other-", i)
			refs = append(refs, ref)
		}
		return refs
	}
	t.Run("many namespaces take one list", func(t *testing.T) {
		answers := get(t, admin.Lister(), append(elsewhere(configMap("one")), configMap("one"))...)
		expect(t, "objects", slices.Compact(answers), "absent", "v1 one")
		expect(t, "the last requests", requests()[manyNamespaces:], "/api/v1/configmaps")
	})

	t.Run("few rights", func(t *testing.T) {
		reader, requests := recorded(t, server.As(t, ns, "reader"), "")
		lister := reader.Lister()
		expect(t, "objects",
			get(t, lister, configMap("one"), configMap("one"), configMap("absent"), configMap("two"), configMap("a/b")),
			"v1 one", "v1 one", "absent", "forbidden", "absent")
		expect(t, "requests", requests(), configMaps, configMaps+"/one", configMaps+"/absent", configMaps+"/two")
		if _, err := lister.List(t.Context(), schema.GroupKind{Kind: "ConfigMap"}, ns); !errors.Is(err, scope.ErrForbidden) {
			t.Errorf("a list gives the error %v", err)
		}
		answers := get(t, lister, append(elsewhere(scaler("v2")), scaler("v2"))...)
		expect(t, "many namespaces", slices.Compact(answers), "forbidden", "autoscaling/v2 web")
	})

	t.Run("a caller who gave up is forgotten", func(t *testing.T) {
		lister := admin.Lister()
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := lister.Get(ctx, configMap("one")); !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
		expect(t, "objects", get(t, lister, configMap("one")), "v1 one")
	})
}
