package apply

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/fleetvet/fleetvet/validator/apiserver"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// firstApply returns what server-side apply refuses in a new object that a create accepts.
func (c *check) firstApply() ([]finding.Finding, error) {
	manager, err := c.strategy.FieldManager()
	if err != nil {
		return nil, err
	}
	if findings := c.untypable(manager); findings != nil || !c.seen.isLoose {
		return findings, nil
	}
	merged, err := manager.Apply(nil, c.sent, baseManager, true)
	if err != nil {
		return nil, err
	}
	outcome, err := c.strategy.KeepingNulls().Create(merged)
	if err != nil {
		return nil, err
	}
	var findings []finding.Finding
	for _, found := range outcome.Errors(int(c.Schemas.Release), nil) {
		if found, stands := c.asWritten(scope.ServerSide, found, merged); stands && isNull(c.sent, found.Path) {
			findings = append(findings, found)
		}
	}
	return findings, nil
}

func isNull(doc object.Document, path object.Path) bool {
	value, isWritten := path.Get(doc)
	return isWritten && value == nil
}

func isEmptyMap(doc object.Document, path object.Path) bool {
	value, _ := path.Get(doc)
	fields, isMap := value.(object.Document)
	return isMap && len(fields) == 0
}

// untypable returns the faults that keep the field manager from reading what is sent.
func (c *check) untypable(manager *apiserver.FieldManager) (findings []finding.Finding) {
	_, err := manager.Typed(c.sent)
	faults, _ := errors.AsType[typed.ValidationErrors](err)
	if len(faults) == 0 {
		return nil
	}
	refused := sets.New[string]()
	for _, fault := range faults {
		refused.Insert(fault.Path[strings.LastIndexByte(fault.Path, '.')+1:])
	}
	for _, repeat := range inspect(c.sent, c.seen.isCustom).sorted() {
		list := repeat.path.Parent()
		item, _ := repeat.path.Get(c.sent)
		switch name := repeat.path.Name(); {
		case !refused.Has(list.Last().Key):
		case repeat.earlier < 0:
			findings = append(findings, finding.ApplyRefused.At(repeat.path, "%s is empty, or lacks its key", name).
				WithHint("complete it, or delete it"))
		default:
			findings = append(findings, finding.ApplyRefused.At(repeat.path, "%s repeats the %s of %s", name,
				describeKey(list.Last().Key, item), list.Item(repeat.earlier).Name()).WithHint("keep one of them"))
		}
	}
	if findings != nil {
		return findings
	}
	// The library's text quotes values, and its paths name items by their keys.
	first := slices.MinFunc(faults, func(a, b typed.ValidationError) int { return strings.Compare(a.Path, b.Path) })
	path := apiserver.Resolve(c.sent, strings.TrimPrefix(strings.SplitN(first.Path, "[", 2)[0], "."))
	return []finding.Finding{finding.ApplyRefused.At(path, "%s does not fit the schema by which it is merged",
		path.Name())}
}

func describeKey(list string, item any) string {
	key := keyOf(list, item)
	switch keys := listKeys[list]; {
	case len(keys) == 0:
		return "value " + finding.Quote(key.first)
	case list == "ports":
		return "port " + finding.Quote(key.first) + "/" + object.Field[string](key.second)
	default:
		return keys[0] + " " + finding.Quote(key.first)
	}
}

// applyServerSide merges as the server's field manager does.
func (c *check) applyServerSide(_ scope.Way, old *storedObject) (object.Document, []finding.Finding, error) {
	manager, err := c.strategy.FieldManager()
	if err != nil {
		return nil, nil, err
	}
	if findings := c.untypable(manager); findings != nil {
		return nil, findings, nil
	}
	merged, err := manager.Apply(old.doc, c.sent, old.manager, false)
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsConflict(err) {
		return withEmptyLists(merged, c.sent), nil, err
	}
	// Flux and Argo CD always force, and kubectl and Helm can be told to.
	var findings []finding.Finding
	for _, cause := range status.ErrStatus.Details.Causes {
		path := managedFieldPath(c.sent, cause.Field)
		found := finding.ApplyRefused.At(path, "unless forced, %s is in %s", path.Name(), cause.Message)
		found.Severity = finding.Warning
		findings = append(findings, found.WithHint("leave the field to that manager, or give --force-conflicts"))
	}
	merged, err = manager.Apply(old.doc, c.sent, old.manager, true)
	return withEmptyLists(merged, c.sent), findings, err
}

// withEmptyLists puts back what encoding the merged object has left out. A server does not encode it, and so gives
// an empty list no default.
func withEmptyLists(merged, sent object.Document) object.Document {
	object.Walk(sent, func(path object.Path, value any) {
		if list, isList := value.([]any); !isList || len(list) > 0 || merged == nil {
			return
		}
		at := counterpart(path.Parent(), sent, merged)
		if fields, _ := at.Get(merged); len(at) == len(path)-1 && !path.Last().IsIndex &&
			object.Field[object.Document](fields) != nil && object.Field[any](fields, path.Last().Key) == nil {
			merged = at.Child(path.Last().Key).Set(merged, value)
		}
	})
	return merged
}

// managedFieldPath reads the field manager's name for a field, such as .spec.containers[name="web"].image.
func managedFieldPath(doc object.Document, name string) (path object.Path) {
	for name != "" {
		var fields, selector string
		fields, name, _ = strings.Cut(name, "[")
		selector, name, _ = strings.Cut(name, "]")
		node, _ := path.Get(doc)
		path = path.Join(apiserver.Resolve(object.Field[object.Document](node), strings.TrimPrefix(fields, ".")))
		node, _ = path.Get(doc)
		index := slices.IndexFunc(object.Field[[]any](node), func(item any) bool {
			key := keyOf(path.Last().Key, item)
			return strings.Contains(selector+",", "="+finding.Quote(key.first)+",")
		})
		if index < 0 {
			break
		}
		path = path.Item(index)
	}
	return path
}

// findApplier takes the manager that owns most of the written fields for the one that applies the object.
// Its fields stand for the last manifest, and pass to server-side apply as they do in kubectl, Helm, Flux and Argo CD.
func (c *check) findApplier(old *storedObject, way scope.Way) error {
	manager, err := c.strategy.FieldManager()
	if err != nil {
		return err
	}
	written := &fieldpath.Set{}
	if sent, err := manager.Typed(c.sent, typed.AllowDuplicates); err == nil {
		if written, err = sent.ToFieldSet(); err != nil {
			return err
		}
	}
	live := &unstructured.Unstructured{Object: metadataPath.Child("name").Set(old.doc, c.Old.Ref.Name)} // a copy to modify
	entries, owned, most := live.GetManagedFields(), &fieldpath.Set{}, 0
	old.manager = baseManager
	for i, entry := range entries {
		if c.seen.isCustom || entry.APIVersion == c.Kind.APIVersion {
			entries[i].APIVersion = manager.APIVersion()
		}
		fields := &fieldpath.Set{}
		if entry.Subresource != "" || entry.FieldsV1 == nil ||
			fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
			continue
		}
		shared := 2 * fields.Intersection(written).Size()
		if entry.Operation == metav1.ManagedFieldsOperationApply {
			shared++
		}
		if shared > most {
			old.manager, owned, most = entry.Manager, fields, shared
		}
	}
	if !isServerSide(way) {
		stored, err := manager.Typed(old.doc, typed.AllowDuplicates)
		if err == nil {
			last := stored.ExtractItems(owned.Leaves(), typed.WithAppendKeyFields()).AsValue().Unstructured()
			old.lastApplied = namePath.Set(object.Field[object.Document](last), c.Old.Ref.Name)
			old.lastApplied = lastAppliedPath.Delete(old.lastApplied)
		}
		return err
	}
	live.SetManagedFields(entries)
	if err := csaupgrade.UpgradeManagedFields(live, sets.New(old.manager), old.manager); err != nil {
		return err
	}
	old.doc = live.Object
	return nil
}
