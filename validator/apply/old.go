package apply

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A storedObject is the old object as one way finds it.
type storedObject struct {
	// doc is what the server holds, in the version of the new object.
	doc object.Document
	// lastApplied is what a client-side way has recorded of it, or nil.
	lastApplied object.Document
	// manager is the name under which server-side apply goes on.
	manager string
}

// baseManager applies the base.
const baseManager = "fleetvet"

// Stored returns the object of an outcome as a release hands it back, in the version of kind.
func Stored(outcome *apiserver.Outcome, kind *schemas.Kind, release schemas.Release) (object.Document, error) {
	stored, err := outcome.Stored(kind.APIVersion, int(release))
	if err != nil {
		return nil, err
	}
	// The imported code sets the newest release's defaults, some of them in fields that this one lacks.
	strategy := outcome.Strategy()
	if kind.Custom == nil && kind.APIVersion != object.RefOf(outcome.Document()).APIVersion {
		strategy = apiserver.BuiltIn(kind.APIVersion, kind.Kind)
	}
	return pruned(stored, kind, strategy, release)
}

// pruned returns a document without the fields that a release lacks or drops. kind and strategy may be nil.
func pruned(
	doc object.Document, kind *schemas.Kind, strategy *apiserver.Strategy, release schemas.Release,
) (object.Document, error) {
	if kind != nil {
		violations, err := kind.Check(doc)
		if err != nil {
			return nil, err
		}
		for _, violation := range violations {
			if violation.Problem == schemas.UnknownKey {
				doc = object.PathIn(doc, violation.Keys).Delete(doc)
			}
		}
	}
	if strategy != nil {
		for _, found := range slices.Backward(strategy.Gated(doc, int(release))) {
			doc = found.Path.Delete(doc)
		}
	}
	return doc, nil
}

// withoutDroppedItems takes out the nulls that stand for the list items which a release has dropped from written.
func withoutDroppedItems(doc, written object.Document) object.Document {
	for _, change := range slices.Backward(object.Changes(written, doc)) {
		if change.Path.Last().IsIndex && change.New == nil {
			doc = change.Path.Delete(doc)
		}
	}
	return doc
}

var errOtherVersion = errors.New("the old object is of another version, which fleetvet cannot convert")

// readOld returns the old object's content without what the release lacks, and the strategy for its version.
func (c *check) readOld(doc object.Document) (object.Document, *apiserver.Strategy, error) {
	kind, strategy := c.Kind, c.strategy
	switch apiVersion := object.RefOf(doc).APIVersion; {
	case apiVersion == kind.APIVersion:
	case kind.Custom == nil:
		kind, _ = c.Schemas.Lookup(apiVersion, kind.Kind)
		strategy = apiserver.BuiltIn(apiVersion, c.Kind.Kind)
	case object.Field[string](kind.Custom.CRD, "spec", "conversion", "strategy") == "Webhook":
		strategy = nil
	default:
		doc = object.NewPath("apiVersion").Set(doc, kind.APIVersion)
	}
	if strategy == nil {
		return nil, nil, errOtherVersion
	}
	doc, err := pruned(doc, kind, strategy, c.Schemas.Release)
	return doc, strategy, err
}

// couldExist reports whether the base's object could be in the cluster, if only from a time when rules were looser.
func (c *check) couldExist() bool {
	doc, strategy, err := c.readOld(c.written)
	if err != nil {
		return true // update reports this
	}
	outcome, err := strategy.Create(doc)
	if err != nil {
		return false
	}
	findings := outcome.Findings(int(c.Schemas.Release), nil)
	if c.Kind.Custom != nil && finding.HasError(findings) {
		crd := c.find(object.RefOf(c.Kind.Custom.CRD), c.Scope.Base)
		if crd == nil {
			return !slices.ContainsFunc(findings, isWrongType) // its CRD may have been any
		}
		if strategy, err = c.BaseStrategy(crd, c.Old.Ref.GroupVersionKind().Version); err == nil {
			outcome, err = strategy.Create(c.written)
		}
		return err == nil && !finding.HasError(outcome.Findings(int(c.Schemas.Release), nil))
	}
	for release := c.Schemas.Release - 1; finding.HasError(findings) && release >= schemas.Oldest; release-- {
		findings = outcome.Findings(int(release), nil)
	}
	return !finding.HasError(findings)
}

func isWrongType(found finding.Finding) bool { return found.Rule == finding.WrongType }

// find returns an object from the first lister that is known to have it, or nil.
func (c *check) find(ref object.Ref, listers ...scope.Lister) *object.Object {
	for _, lister := range listers {
		if lister == nil {
			continue
		}
		if obj, err := lister.Get(c.ctx, ref); obj != nil && err == nil {
			return obj
		}
	}
	return nil
}

// stored returns what a way finds in the cluster, or nil if it cannot have put the base's object there.
func (c *check) stored(way scope.Way) (*storedObject, error) {
	if c.Old.Source == nil {
		return c.live(way)
	}
	written, strategy, err := c.readOld(c.written)
	if err != nil {
		return nil, err
	}
	// A server refuses these in a create, or gives them values that no file can tell.
	for _, key := range []string{"managedFields", "resourceVersion"} {
		written = metadataPath.Child(key).Delete(written)
	}
	old, created := &storedObject{lastApplied: written, manager: baseManager}, written
	switch {
	case way == scope.ClientSide:
		created = object.Field[object.Document](withoutNulls(written))
	case isServerSide(way):
		manager, err := strategy.FieldManager()
		if err != nil {
			return nil, err
		}
		if _, err := manager.Typed(written); err != nil {
			created = withoutRepeats(written, c.seen.isCustom) // another way has put it there
		}
		if created, err = manager.Apply(nil, created, baseManager, true); err != nil {
			return nil, nil //nolint:nilerr // it is a fault of the base's object
		}
	}
	outcome, err := strategy.Create(created)
	if err == nil {
		old.doc, err = Stored(outcome, c.Kind, c.Schemas.Release)
	}
	if err != nil {
		return nil, err
	}
	if managed, found := managedPath.Get(created); found {
		old.doc = managedPath.Set(old.doc, managed)
	}
	old.doc = Settled(old.doc, written)
	return old, nil
}

// withoutRepeats returns a document without the list items that server-side apply refuses.
func withoutRepeats(doc object.Document, isCustom bool) object.Document {
	for _, repeat := range slices.Backward(inspect(doc, isCustom).sorted()) {
		doc = repeat.path.Delete(doc)
	}
	return doc
}

// withoutNulls prunes a document as kubectl does before it creates one.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case object.Document:
		kept := make(object.Document, len(value))
		for key, child := range value {
			if child != nil {
				kept[key] = withoutNulls(child)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutNulls(item)
		}
		return kept
	}
	return value
}

var (
	claimKind = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	crdKind   = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// Settled gives a new object what its cluster and its controller normally do, where that bears on updates.
func Settled(doc, written object.Document) object.Document {
	status := object.NewPath("status")
	switch object.RefOf(doc).GroupKind() {
	case claimKind:
		capacity := object.Field[any](doc, "spec", "resources", "requests")
		return status.Set(doc, object.Document{"phase": "Bound", "capacity": capacity})
	case schema.GroupKind{Kind: "Service"}:
		// Most clusters have one IP family.
		if object.Field[string](doc, "spec", "ipFamilyPolicy") == "PreferDualStack" &&
			len(object.Field[[]any](written, "spec", "ipFamilies")) < 2 {
			doc = object.NewPath("spec", "ipFamilies").Item(1).Delete(doc)
			return object.NewPath("spec", "clusterIPs").Item(1).Delete(doc)
		}
	case crdKind:
		doc = status.Child("acceptedNames").Set(doc, object.Field[any](doc, "spec", "names"))
		return status.Child("conditions").Set(doc, []any{object.Document{"type": "Established", "status": "True"}})
	}
	return doc
}

// live returns the cluster's object, as the client that last applied it finds it.
func (c *check) live(way scope.Way) (*storedObject, error) {
	doc, strategy, err := c.readOld(c.Old.Content)
	if err == nil && strategy != c.strategy {
		doc, err = strategy.Convert(doc, c.Kind.APIVersion)
	}
	if err != nil {
		return nil, err
	}
	old := &storedObject{doc: doc}
	if text, _ := lastAppliedPath.Get(doc); way != scope.Helm3 && isSet(text) {
		if err := json.Unmarshal([]byte(object.Field[string](text)), &old.lastApplied); err != nil &&
			way == scope.ClientSide {
			return nil, errors.New("the live object's last-applied annotation is not an object in JSON")
		}
	}
	// Without its annotation, kubectl removes nothing. But unless it is known to be in use, that is not held against it.
	if way == scope.Replace || way == scope.ClientSide && (old.lastApplied != nil || c.Scope.Way == way) {
		return old, nil
	}
	return old, c.findApplier(old, way)
}
