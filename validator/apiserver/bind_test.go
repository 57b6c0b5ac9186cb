package apiserver

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/object"
)

// TestBindAgreesWithTheServersDecoder fills every versioned type from random documents, some with values that do not
// fit.
func TestBindAgreesWithTheServersDecoder(t *testing.T) {
	errs := 0
	for kind, goType := range Scheme().AllKnownTypes() {
		if kind.Version == runtime.APIVersionInternal || strategies()[kind.Group][kind.Kind] == nil {
			continue
		}
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 0))
			doc := object.Field[object.Document](randomValue(random, goType, 0, seed%2 == 1))
			text, err := json.Marshal(doc)
			if err != nil {
				t.Fatal(err)
			}
			got, want := reflect.New(goType).Interface(), reflect.New(goType).Interface()
			unread, err := bind(doc, got), utiljson.Unmarshal(text, want)
			if (err != nil) != (len(unread) > 0) || err == nil && !equality.Semantic.DeepEqual(got, want) {
				t.Fatalf("%s, seed %d: the server's decoder says %v, and bind %v\n%s", kind, seed, err, unread, text)
			}
			errs += min(len(unread), 1)
		}
	}
	if errs == 0 {
		t.Error("no document was refused, so refusals were not compared")
	}
}

func randomValue(random *rand.Rand, goType reflect.Type, depth int, wrongTypes bool) any {
	odd := []any{"text", "!", true, int64(1) << 40, 1.5, object.Document{}}
	switch {
	case depth > 0 && random.IntN(20) == 0, depth > 8:
		return nil
	case depth > 0 && wrongTypes && random.IntN(40) == 0:
		return odd[random.IntN(len(odd))]
	case goType.Kind() == reflect.Pointer:
		return randomValue(random, goType.Elem(), depth, wrongTypes)
	case strings.HasPrefix(goType.Name(), "JSONSchemaPropsOr") && random.IntN(4) > 0:
		return randomValue(random, reflect.TypeFor[apiextensionsv1.JSONSchemaProps](), depth+1, wrongTypes)
	case shapeOf(goType).readsItself:
		return map[string]any{"Quantity": "1.5Gi", "IntOrString": int64(80), "Time": "2020-01-02T03:04:05Z",
			"RawExtension": object.Document{"a": "b"}}[goType.Name()]
	}
	switch goType.Kind() {
	case reflect.Struct:
		fields := object.Document{}
		for _, name := range slices.Sorted(maps.Keys(shapeOf(goType).fields)) {
			if random.IntN(2+depth) < 2 {
				fields[name] = randomValue(random, goType.FieldByIndex(shapeOf(goType).fields[name].index).Type, depth+1,
					wrongTypes)
			}
		}
		return fields
	case reflect.Map:
		return object.Document{"a": randomValue(random, goType.Elem(), depth+1, wrongTypes),
			"b": randomValue(random, goType.Elem(), depth+1, wrongTypes)}
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			return "aGVs\nbG8="
		}
		return []any{randomValue(random, goType.Elem(), depth+1, wrongTypes)}
	case reflect.String:
		return "text"
	case reflect.Bool:
		return true
	default:
		return int64(random.IntN(100))
	}
}
