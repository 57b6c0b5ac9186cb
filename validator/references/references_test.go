package references

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

func TestMeant(t *testing.T) {
	names := []string{"settings", "shop-db", "shard-1", "shard-2", "web-a", "web-b", "tls", "cache.conf"}
	var few, many []*entry
	for _, name := range names {
		few = append(few, &entry{address: address{name: name}})
	}
	for i := range fewNames {
		many = append(many, &entry{address: address{name: fmt.Sprint("other-", i)}})
	}
	for name, want := range map[string]string{
		"setings": "settings", "settinsg": "settings", "settingss": "settings", "sattings": "settings", "sttngs": "",
		"db": "shop-db", "shop": "shop-db", "eu-shop-db": "shop-db", "cache": "cache.conf", "shopper": "",
		"shard-3": "", "web": "", "web-c": "", "tlx": "",
	} {
		for _, entries := range [][]*entry{few, slices.Concat(many, few)} {
			got := ""
			if meant := newNearNames(entries).meant(name); meant != nil {
				got = meant.name
			}
			if got != want {
				t.Errorf("%s among %d names: got %q, want %q", name, len(entries), got, want)
			}
		}
	}
}

//go:embed testdata/app.yaml
var app string

func apps(count int) []*object.Object {
	var text []byte
	for n := range count {
		text = append(text, strings.ReplaceAll(app, "NUMBER", fmt.Sprint(n))...)
	}
	return manifest.Parse("apps.yaml", text, nil)
}

func check(t *testing.T, objects []*object.Object) (said []string) {
	var x Index
	for _, obj := range objects {
		x.Add(Incoming{Object: obj})
	}
	x.Check(t.Context(), Options{Report: func(obj *object.Object, findings ...finding.Finding) {
		for _, found := range findings {
			said = append(said, fmt.Sprint(obj.Ref, found.Path, found.Message, found.Hint))
		}
	}})
	slices.Sort(said)
	return said
}

// Objects are added from many goroutines.
func TestTheOrderOfAddingDoesNotMatter(t *testing.T) {
	objects := apps(5)
	want := check(t, objects)
	if len(want) != 4*5-1 {
		t.Fatalf("got %d findings: %q", len(want), want)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		random.Shuffle(len(objects), func(i, k int) { objects[i], objects[k] = objects[k], objects[i] })
		if got := check(t, objects); !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	}
}

func TestWorkIsLinear(t *testing.T) {
	allocations := func(count int) float64 {
		objects := apps(count)
		return testing.AllocsPerRun(1, func() {
			if got := len(check(t, objects)); got != 4*count-1 {
				t.Errorf("%d findings for %d apps", got, count)
			}
		})
	}
	if small, large := allocations(200), allocations(800); large > 5*small {
		t.Errorf("%.0f allocations for four times the objects that took %.0f", large, small)
	}
}
