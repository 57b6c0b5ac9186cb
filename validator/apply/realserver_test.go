package apply_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the edits")
	editCount = flag.Int("edits", 300, "how many edits to put to a server")
	manifests = flag.String("manifests", accuracy+"valid/*.yaml", "the valid manifests that edits are made in")
)

const accuracy = "../../testdata/accuracy/"

func TestUpdatesGetTheServersVerdict(t *testing.T) {
	c := newComparison(t, "", schemas.Newest)
	c.compareExamples()
	c.compareEdits(*editCount)
	c.compareConflict()
}

// compareConflict has another manager take a field of a live object.
func (c *comparison) compareConflict() {
	t, doc := c.t, read(c.t, "../../testdata/examples/update/before.yaml")[0]
	_, err := c.store(scope.ServerSide, doc)
	check(t, err)
	image := object.PodSpecPath("Deployment").Child("containers").Item(0).Child("image")
	live, err := c.endpoint(doc).Patch(t.Context(), object.RefOf(doc).Name, types.StrategicMergePatchType,
		toJSON(image.Set(doc, "other")), metav1.PatchOptions{FieldManager: "updater"})
	check(t, err)
	in := &scope.Scope{Way: scope.ServerSide, Targets: []scope.Target{{Schemas: c.set}}}
	request := validator.Request{Object: written(doc), Old: object.New(live.Object)}
	findings := c.validator.Validate(t.Context(), in, request)[0].Findings
	if len(findings) != 1 || findings[0].IsError() || !slices.Equal(findings[0].Path, image) ||
		!strings.Contains(findings[0].Message, `conflict with "updater"`) {
		t.Errorf("got %q, and want a warning of the conflict at %s", messages(findings), image)
	}
}

// A comparison puts the same updates to a real server and to a Validator.
type comparison struct {
	t                 *testing.T
	server            *testenv.Server
	validator         validator.Validator
	set               *schemas.Set
	refused, accepted int
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, glob string) (docs []object.Document) {
	t.Helper()
	files, err := filepath.Glob(glob)
	check(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		for _, obj := range testenv.Objects(t, string(text)) {
			docs = append(docs, obj.Object)
		}
	}
	if docs == nil {
		t.Fatalf("no objects in %s", glob)
	}
	return docs
}

func toJSON(doc object.Document) []byte {
	text, _ := json.Marshal(doc)
	return text
}

// written makes an object that is from a file.
func written(doc object.Document) *object.Object {
	obj := object.New(doc)
	obj.Source = nowhere{}
	return obj
}

type nowhere struct{ object.Source }

func (nowhere) Start() object.Location             { return object.Location{} }
func (nowhere) Locate(object.Path) object.Location { return object.Location{} }

func newComparison(t *testing.T, name string, release schemas.Release) *comparison {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	server := testenv.Start(t, testenv.Options{Release: name})
	return &comparison{t: t, server: server, set: schemas.Catalog(release)}
}

// define installs a CRD on both sides, and waits until the server answers a probe as wanted.
func (c *comparison) define(crd, probe object.Document, isAccepted bool) {
	endpoint := c.endpoint(crd)
	_, err := endpoint.Create(c.t.Context(), &unstructured.Unstructured{Object: crd}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		_, err = endpoint.Patch(c.t.Context(), object.RefOf(crd).Name, types.MergePatchType, toJSON(crd),
			metav1.PatchOptions{})
	}
	check(c.t, err)
	c.set = c.set.With(schemas.FromCRDs(crd))
	testenv.Eventually(c.t, func() error {
		resource := &unstructured.Unstructured{Object: object.NewPath("metadata", "name").Set(probe, "probe")}
		endpoint, err := c.server.Resource(resource)
		if err != nil {
			return err
		}
		_, err = endpoint.Create(c.t.Context(), resource, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if (err == nil) != isAccepted || apierrors.IsNotFound(err) {
			return fmt.Errorf("the probe gets: %w", err)
		}
		return nil
	})
}

func (c *comparison) endpoint(doc object.Document) dynamic.ResourceInterface {
	endpoint, err := c.server.Resource(&unstructured.Unstructured{Object: doc})
	check(c.t, err)
	return endpoint
}

// compareExamples stores each pair's first object while the Disks' CRD still takes any tier.
func (c *comparison) compareExamples() {
	docs, crd := read(c.t, accuracy+"updates.yaml"), read(c.t, accuracy+"disk-crd.yaml")[0]
	lukewarm := docs[len(docs)-2]
	tiers := object.NewPath("spec", "versions").Item(0).
		Child("schema", "openAPIV3Schema", "properties", "spec", "properties", "tier", "enum")
	for _, way := range []scope.Way{scope.ClientSide, scope.ServerSide} {
		c.define(tiers.Delete(crd), lukewarm, true)
		var pairs [][3]object.Document
		for pair := range slices.Chunk(docs, 2) {
			before, after := renamed(pair[0], string(way)), renamed(pair[1], string(way))
			if live, err := c.store(way, before); err == nil {
				pairs = append(pairs, [3]object.Document{before, after, live})
			} else if c.set.Release == schemas.Newest {
				c.t.Errorf("%s: %v", object.RefOf(before), err)
			}
		}
		c.define(crd, lukewarm, false)
		for _, pair := range pairs {
			c.compare(way, pair[0], pair[1], pair[2], "")
		}
	}
}

// renamed gives an object a name of its own, so that none has to be deleted.
func renamed(doc object.Document, suffix string) object.Document {
	name, group := object.RefOf(doc).Name+"-"+suffix, object.NewPath("spec", "group")
	if doc["kind"] == "CustomResourceDefinition" {
		doc = group.Set(doc, "g"+suffix+"."+object.Field[string](doc, "spec", "group"))
		name = object.Field[string](doc, "spec", "names", "plural") + "." + object.Field[string](doc, "spec", "group")
	}
	return object.NewPath("metadata", "name").Set(doc, name)
}

// store applies an object to the server, and does to it what its controller would.
func (c *comparison) store(way scope.Way, doc object.Document) (object.Document, error) {
	endpoint, ctx, obj := c.endpoint(doc), c.t.Context(), &unstructured.Unstructured{Object: doc}
	var live *unstructured.Unstructured
	var err error
	if way == scope.ServerSide {
		live, err = endpoint.Apply(ctx, obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "test"})
	} else {
		obj.Object = object.NewPath("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration").
			Set(doc, string(toJSON(doc)))
		live, err = endpoint.Create(ctx, obj, metav1.CreateOptions{FieldManager: "test"})
	}
	if err != nil {
		return nil, err
	}
	switch doc["kind"] {
	case "PersistentVolumeClaim":
		status := object.Document{"phase": "Bound", "capacity": object.Field[any](doc, "spec", "resources", "requests")}
		live, err = endpoint.Patch(ctx, obj.GetName(), types.MergePatchType, toJSON(object.Document{"status": status}),
			metav1.PatchOptions{}, "status")
		check(c.t, err)
	case "CustomResourceDefinition":
		testenv.Eventually(c.t, func() error {
			live, err = endpoint.Get(ctx, obj.GetName(), metav1.GetOptions{})
			if err == nil && !strings.Contains(string(toJSON(live.Object)), "InitialNamesAccepted") {
				return os.ErrNotExist
			}
			return err
		})
	}
	return live.Object, nil
}

// ask returns the server's answer to a dry run of an update.
func (c *comparison) ask(way scope.Way, before, after, live object.Document) error {
	ref := object.RefOf(after)
	options := metav1.PatchOptions{FieldManager: "test", DryRun: []string{metav1.DryRunAll}}
	if c.set.Release >= 25 { // as kubectl asks
		options.FieldValidation = metav1.FieldValidationStrict
	}
	patch, patchType, err := toJSON(after), types.ApplyPatchType, error(nil)
	if strategy := apiserver.BuiltIn(ref.APIVersion, ref.Kind); way == scope.ServerSide {
		options.Force = new(true)
	} else if strategy == nil {
		patchType = types.MergePatchType
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(toJSON(before), patch, toJSON(live))
	} else {
		meta, _ := strategicpatch.NewPatchMetaFromStruct(strategy.GoType())
		patchType = types.StrategicMergePatchType
		patch, err = strategicpatch.CreateThreeWayMergePatch(toJSON(before), patch, toJSON(live), meta, true)
	}
	if err == nil {
		_, err = c.endpoint(after).Patch(c.t.Context(), ref.Name, patchType, patch, options)
	}
	return err
}

// dependsOnCluster matches the errors that come from the test server's ranges and from what else it holds, and its
// crashes.
var dependsOnCluster = regexp.MustCompile(`valid range|already allocated|failed to allocate|not configured|` +
	`INTERNAL_ERROR|only dynamically provisioned|when serviceAccountName is not set|RuntimeClass .* not found`)

// compare holds both the base's object and the live one to the server's answer.
func (c *comparison) compare(way scope.Way, before, after, live object.Document, edit string) {
	said := c.ask(way, before, after, live)
	if said != nil && edit != "" && dependsOnCluster.MatchString(said.Error()) {
		return
	}
	kind, _ := c.set.Lookup(object.RefOf(after).APIVersion, object.RefOf(after).Kind)
	if violations, _ := kind.CheckConstraints(after); violations != nil && way == scope.ClientSide && c.set.Release < 25 {
		return // the real kubectl may not have sent it
	}
	if said == nil {
		c.accepted++
	} else {
		c.refused++
	}
	in := &scope.Scope{Way: way, Targets: []scope.Target{{Schemas: c.set}}}
	for source, old := range map[string]*object.Object{"base": written(before), "live": object.New(live)} {
		response := c.validator.Validate(c.t.Context(), in, validator.Request{Object: written(after), Old: old})[0]
		isRefused := slices.ContainsFunc(response.Findings, func(found finding.Finding) bool {
			return found.IsError() || found.Rule == finding.ImmutableField // no controller deletes a finished Job
		})
		if isRefused != (said != nil) || response.Incomplete != nil {
			c.t.Errorf("%s %s, over the %s object: the server says %.300v, and fleetvet %q %v", old.Ref, edit, source,
				fmt.Sprint(said), messages(response.Findings), response.Incomplete)
		}
	}
}

func messages(findings []finding.Finding) (texts []string) {
	for _, found := range findings {
		texts = append(texts, found.Message)
	}
	return texts
}

// actsOnOthers matches the kinds that would change the server's answers, or whose names cannot be chosen.
var actsOnOthers = regexp.MustCompile(`Webhook|Binding$|Quota|LimitRange|FlowSchema|APIService|IPAddress|CIDR`)

// compareEdits changes one value of a valid object, or changes it back.
func (c *comparison) compareEdits(count int) {
	random := rand.New(rand.NewPCG(*seed, uint64(c.set.Release)))
	docs := slices.DeleteFunc(read(c.t, *manifests), func(doc object.Document) bool {
		ref := object.RefOf(doc)
		kind, _ := c.set.Lookup(ref.APIVersion, ref.Kind)
		return kind == nil || !kind.Served() || apiserver.BuiltIn(ref.APIVersion, ref.Kind) == nil ||
			ref.Kind == "Event" && c.set.Release < 25 ||
			actsOnOthers.MatchString(ref.Kind) && !strings.Contains(ref.Kind, "Role")
	})
	in := &scope.Scope{Way: scope.Create, Targets: []scope.Target{{Schemas: c.set}}}
	for i := range count {
		before := object.NewPath("metadata", "namespace").Delete(docs[random.IntN(len(docs))])
		after, edit := edited(random, before)
		if random.IntN(3) == 0 {
			before, after, edit = after, before, "undone: "+edit
		}
		before, after = renamed(before, fmt.Sprint(i)), renamed(after, fmt.Sprint(i))
		if object.RefOf(before) != object.RefOf(after) {
			continue
		}
		// Older servers are not strict, and some do not drop a gated field from an update.
		if slices.ContainsFunc([]object.Document{before, after}, func(doc object.Document) bool {
			findings := c.validator.Validate(c.t.Context(), in, validator.Request{Object: written(doc)})[0].Findings
			return slices.ContainsFunc(findings, func(found finding.Finding) bool {
				return found.Rule == finding.DroppedField || found.IsError() && found.IsAboutKey()
			})
		}) {
			continue
		}
		way := []scope.Way{scope.ClientSide, scope.ServerSide}[i%2]
		if live, err := c.store(way, before); err == nil {
			c.compare(way, before, after, live, string(way)+", "+edit)
			_ = c.endpoint(before).Delete(c.t.Context(), object.RefOf(before).Name, metav1.DeleteOptions{}) // for its ports
		}
	}
	c.t.Logf("%s: %d updates refused, and %d accepted", c.set.Release, c.refused, c.accepted)
	if c.refused < count/10 || c.accepted < count/10 {
		c.t.Error("too few updates were compared")
	}
}

var otherChoice = map[string]string{
	"ClusterIP": "NodePort", "NodePort": "LoadBalancer", "LoadBalancer": "ClusterIP", "TCP": "UDP", "Local": "Cluster",
	"Parallel": "OrderedReady", "RollingUpdate": "OnDelete", "Retain": "Delete", "Never": "OnFailure",
	"Role": "ClusterRole",
}

func edited(random *rand.Rand, doc object.Document) (_ object.Document, edit string) {
	var paths []object.Path
	object.Walk(doc, func(path object.Path, _ any) {
		if !slices.Contains([]string{"", "apiVersion", "kind", "metadata", "metadata.name"}, path.String()) {
			for range max(1, 4-len(path)) { // the outer fields are few, and matter most
				paths = append(paths, slices.Clone(path))
			}
		}
	})
	if paths == nil {
		return doc, "unchanged"
	}
	path := paths[random.IntN(len(paths))]
	value, _ := path.Get(doc)
	switch typed := value.(type) {
	case bool:
		value = !typed
	case int64:
		value = typed + 1
	case string:
		if value = otherChoice[typed]; value == "" {
			value = typed + "2"
		}
	}
	if object.IsCollection(value) || random.IntN(3) == 0 {
		return path.Delete(doc), path.String() + " dropped"
	}
	return path.Set(doc, value), fmt.Sprint(path, " set to ", value)
}
