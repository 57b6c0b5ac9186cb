package source

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

var twoClusters = []ClusterEntry{{"eu", []string{"base", "plain"}}, {"us", []string{"prod", "plain/deep/c.yaml"}}}

func TestGroups(t *testing.T) {
	sourcetest.Unpack(t, "testdata/groups.txtar")
	for _, test := range []struct {
		paths   string
		options Options
		want    string
	}{
		{".", Options{}, "built:prod a:plain b:plain a:plain c:plain/deep beside:prod/"},
		{"plain/b.yaml plain/deep/c.yaml", Options{}, "a:plain/b.yaml c:plain/b.yaml"},
		{"plain/b.yaml plain", Options{}, "a:plain b:plain a:plain c:plain/deep"},
		{".", Options{Clusters: twoClusters}, "built:eu built:us a:eu b:eu a:eu c:eu c:us beside:us"},
		{".", Options{Clusters: twoClusters, Only: "us"}, "built:us c:us beside:us"},
		{".", Options{Only: "./plain/deep/"}, "c:plain/deep"},
		{"prod plain/deep", Options{Clusters: twoClusters, Live: "live"}, "built:live c:live beside:live"},
	} {
		input := mustOpen(t, test.options, strings.Fields(test.paths)...)
		objects, _ := sourcetest.Gather(t, sourcetest.All(input.Each))
		var got []string
		for _, obj := range objects {
			for _, group := range input.GroupsOf(obj) {
				got = append(got, obj.Ref.Name+":"+filepath.ToSlash(group.Name))
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s with %v: got %s, want %s", test.paths, test.options, got, test.want)
		}
		if allocations := testing.AllocsPerRun(1, func() { input.GroupsOf(objects[0]) }); allocations > 0 {
			t.Errorf("GroupsOf allocates %v times", allocations)
		}
	}
}

func TestOnlyReportsItsOwn(t *testing.T) {
	sourcetest.Unpack(t, "testdata/groups.txtar")
	input := mustOpen(t, Options{Only: "prod"}, ".")
	sourcetest.Expect(t, sourcetest.Outcome(sourcetest.Gather(t, sourcetest.All(input.Each))),
		"base/a.yaml:1:1 ConfigMap shop/built",
		"prod/beside.yaml:1:1 unlisted-manifest")
	if all := mentioning(t, input, "ConfigMap"); len(all) != 6 {
		t.Errorf("Mentioning sees %d objects, want 6", len(all))
	}
}

func TestUnknownClusters(t *testing.T) {
	sourcetest.Unpack(t, "testdata/groups.txtar")
	for want, options := range map[string]Options{
		`no cluster is named "plane": the input has plain, plain/deep; did you mean plain?`: {Only: "plane"},

		"the input holds no file of cluster us": {Only: "us", Clusters: []ClusterEntry{{"us", []string{"prod"}}}},
		"cluster us: prd: no such file":         {Clusters: []ClusterEntry{{"us", []string{"prd"}}}},
	} {
		_, err := Open([]string{"plain"}, options)
		sourcetest.Expect(t, []string{fmt.Sprint(err)}, want)
	}
}

func TestLister(t *testing.T) {
	sourcetest.Unpack(t, "testdata/groups.txtar")
	input := mustOpen(t, Options{Clusters: twoClusters}, "base", "plain", "prod")
	eu, us := input.Lister(input.Groups()[0]), input.Lister(input.Groups()[1])
	ref := object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "default", Name: "a"}
	if got := sourcetest.Must(eu.Get(t.Context(), ref))(t); got.File() != "plain/b.yaml" {
		t.Errorf("got the copy in %s, which is applied first", got.File())
	}
	if got := sourcetest.Must(us.Get(t.Context(), ref))(t); got != nil {
		t.Errorf("got another cluster's %s", got.Ref)
	}
	for namespace, want := range map[string]int{"": 3, "shop": 1, "other": 0} {
		if got := sourcetest.Must(us.List(t.Context(), ref.GroupKind(), namespace))(t); len(got) != want {
			t.Errorf("%d objects in %q, want %d", len(got), namespace, want)
		}
	}
}
