//go:build e2e

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

// TestE2EMigrations puts each migration to real servers: the old one takes the input, the
// newest takes the output, and one that serves both versions stores the same for both.
func TestE2EMigrations(t *testing.T) {
	newest := testenv.Shared(t, "")
	for _, test := range []struct {
		file, release string
		servesBoth    bool
	}{
		{"removed-in-1.16.yaml", "", false},
		{"served-by-1.21.yaml", "1.21", true},
		{"served-by-1.24.yaml", "1.24", true},
		{"served-by-1.25.yaml", "1.25", false},
		{"served-by-1.29.yaml", "1.29", true},
	} {
		t.Run(test.file, func(t *testing.T) {
			input, output := fixed(t, filepath.Join("migrations", test.file))
			for _, obj := range output {
				if _, err := endpoint(t, newest, obj).Create(t.Context(), obj,
					metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"}); err != nil {
					t.Errorf("the newest server refuses the output: %v", err)
				}
			}
			if test.release == "" {
				return
			}
			old := testenv.Start(t, testenv.Options{Release: test.release, Flags: []string{"--runtime-config=api/all=true"}})
			for i, obj := range input {
				_, err := endpoint(t, old, obj).Create(t.Context(), obj, metav1.CreateOptions{})
				must(t, err)
				if test.servesBoth {
					compareStored(t, old, output[i])
				}
			}
		})
	}
}

// fixed returns the objects of a file under testdata, before and after `fix --write`.
func fixed(t *testing.T, name string) (input, output []*unstructured.Unstructured) {
	text, err := os.ReadFile(filepath.Join(repository, "testdata", name))
	must(t, err)
	file := filepath.Join(t.TempDir(), filepath.Base(name))
	must(t, os.WriteFile(file, text, 0o600))
	if report, err := exec.Command(binary, "fix", "--write", file).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	edited, err := os.ReadFile(file)
	must(t, err)
	return testenv.Objects(t, string(text)), testenv.Objects(t, string(edited))
}

// compareStored holds what the server stores for an object to what it has stored for the old form of it.
func compareStored(t *testing.T, server *testenv.Server, obj *unstructured.Unstructured) {
	resource := endpoint(t, server, obj)
	fromOld, err := resource.Get(t.Context(), obj.GetName(), metav1.GetOptions{})
	must(t, err)
	must(t, resource.Delete(t.Context(), obj.GetName(), metav1.DeleteOptions{}))
	var fromNew *unstructured.Unstructured
	testenv.Eventually(t, func() (err error) {
		fromNew, err = resource.Create(t.Context(), obj, metav1.CreateOptions{})
		return err
	})
	for _, stored := range []*unstructured.Unstructured{fromOld, fromNew} {
		delete(stored.Object, "metadata")
		delete(stored.Object, "status")
	}
	if !reflect.DeepEqual(fromOld.Object, fromNew.Object) {
		t.Errorf("%s %s is stored differently:\nold: %v\nnew: %v", obj.GetKind(), obj.GetName(), fromOld.Object,
			fromNew.Object)
	}
}

func endpoint(t *testing.T, server *testenv.Server, obj *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, err := server.Resource(obj)
	must(t, err)
	return resource
}

// TestE2EAnnotationFix has a real Karmada deliver the mended files: each workload gets the annotation, and loses none.
func TestE2EAnnotationFix(t *testing.T) {
	plane, member := testenv.StartKarmada(t, testenv.Options{}), testenv.Start(t, testenv.Options{})
	plane.Join(t, "edge", member.Client, nil)
	_, objects := fixed(t, "fix-annotations.yaml")
	plane.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	for _, obj := range objects {
		_, err := endpoint(t, plane.Server, obj).Create(t.Context(), obj, metav1.CreateOptions{})
		must(t, err)
	}
	plane.Apply(t, strings.ReplaceAll(livePlacement(t, "everywhere", "{apiVersion: apps/v1, kind: Deployment}", ""), "$NS",
		"shop"))
	for name, want := range map[string]string{
		"annotated": `"annotations":{"owner":"shop","test":"hello"}`,
		"bare":      `"annotations":{"fleetvet.io/keep":"true","test":"hello"}`,
	} {
		awaitText(t, member.Client, "/apis/apps/v1/namespaces/shop/deployments/"+name, want)
	}
}
