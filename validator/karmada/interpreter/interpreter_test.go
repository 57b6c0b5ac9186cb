package interpreter

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/thirdparty"
	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/thirdparty/resourcecustomizations"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/object"
)

var widget = object.Document{"apiVersion": "example.com/v1", "kind": "Widget",
	"spec": object.Document{"size": int64(3)}}

func counting(body string) *Registry {
	return New([]*object.Object{object.New(object.Document{
		"apiVersion": "config.karmada.io/v1alpha1", "kind": "ResourceInterpreterCustomization",
		"spec": object.Document{"target": widget, "customizations": object.Document{
			"replicaResource": object.Document{"luaScript": "function GetReplicas(obj) " + body + " end"},
		}},
	})}, Options{})
}

func TestScriptsStayWithinLimits(t *testing.T) {
	const long = `local s = "a" for i = 1, 19 do s = s .. s end `
	for name, test := range map[string]struct{ body, want string }{
		"a loop":             {"while true do end", "longer than"},
		"a slow pattern":     {long + `return s:find("a-a-a-b")`, "longer than"},
		"a doubling string":  {`local s = "a" while true do s = s .. s end`, "memory"},
		"a sparse long list": {"local t = {} t[60000000] = 1 return 1", "memory"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			set := counting(test.body)
			_, _, failure := set.Replicas(widget)
			// A busy machine may reach the limit of time first.
			if failure == nil || !failure.IsUnknown ||
				!strings.Contains(failure.Reason, test.want) && !strings.Contains(failure.Reason, "longer than") {
				t.Fatalf("got %+v, want %q", failure, test.want)
			}
			if _, _, again := set.Replicas(widget); again != failure {
				t.Errorf("it was run again: %+v", again)
			}
			if total, _, failure := counting("print('a') return obj.spec.size").Replicas(widget); total != 3 {
				t.Errorf("the next script gives %d, %+v", total, failure)
			}
		})
	}
}

func TestScriptsReachNoFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "seven.lua")
	if err := os.WriteFile(file, []byte("return 7"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, body := range []string{
		"return dofile(%q)", "return loadfile(%q)()", "return #io.open(%q):read()", `return #require("io").open(%q):read()`,
		`package.path = %q return require("seven")`, "os.remove(%q) return 7",
	} {
		if total, _, failure := counting(fmt.Sprintf(body, file)).Replicas(widget); failure == nil || failure.IsUnknown {
			t.Errorf("%s: got %d, %+v", body, total, failure)
		}
	}
}

func TestCallsShareNoState(t *testing.T) {
	set := counting("calls = (calls or 0) + 1 return calls")
	for range 2 * mostWorkers {
		if total, _, failure := set.Replicas(widget); total != 1 {
			t.Fatalf("got %d, %+v", total, failure)
		}
	}
}

// Reading one kind's file alone must find just the scripts that Karmada finds by reading all.
func TestBundledScriptsAreKarmadas(t *testing.T) {
	files, err := fs.Glob(resourcecustomizations.Embedded, "*/*/*/customizations.yaml")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	theirs, ours := thirdparty.NewConfigurableInterpreter(), New(nil, Options{})
	kinds := thirdparty.NewThirdPartyConfigManager().CustomAccessors()
	for _, file := range files {
		kinds[schema.FromAPIVersionAndKind(path.Dir(path.Dir(file)), path.Base(path.Dir(file)))] = nil
	}
	for kind := range kinds {
		for operation := range scriptKeys {
			ref := object.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}
			if got := ours.Answers(ref, operation); got != theirs.HookEnabled(kind, operation) {
				t.Errorf("%s of %s: got %t", operation, kind, got)
			}
		}
	}
}
