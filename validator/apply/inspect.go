package apply

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/fleetvet/fleetvet/validator/object"
)

// listKeys holds, by a field's name, the keys of the built-in lists that are merged item by item. A strategic merge
// goes by the first key alone. With no key, the items are their own. A test holds this to the merge schema, which takes
// too long to load for every run.
var listKeys = map[string][]string{
	"ports":                     {"port", "containerPort", "protocol"},
	"topologySpreadConstraints": {"topologyKey", "whenUnsatisfiable"},
	"hostAliases":               {"ip"},
	"ownerReferences":           {"uid"},
	"volumeDevices":             {"devicePath"},
	"volumeMounts":              {"mountPath"},
	"x-kubernetes-validations":  {"rule"},

	"claims": byName, "compositePodGroupTemplates": byName, "containers": byName, "drivers": byName, "env": byName,
	"ephemeralContainers": byName, "evictionResponders": byName, "imagePullSecrets": byName, "initContainers": byName,
	"matchConditions": byName, "podGroupTemplates": byName, "resourceClaims": byName, "schedulingGates": byName,
	"secrets": byName, "variables": byName, "volumes": byName, "webhooks": byName,

	"addresses": {}, "apiGroups": {}, "bindMountOptions": {}, "disableResizePreemption": {}, "finalizers": {},
	"namespaces": {}, "nonResourceURLs": {}, "podCIDRs": {}, "resources": {}, "skipNodeOperations": {},
	"validationActions": {}, "values": {}, "verbs": {}, "volumeLifecycleModes": {},
}

var byName = []string{"name"}

// An itemKey tells the items of a list apart. A strategic merge patch sees only the first part.
type itemKey struct{ first, second any }

func keyOf(list string, item any) (key itemKey) {
	fields, isMap := item.(object.Document)
	scalar := func(value any) any {
		if object.IsCollection(value) {
			return nil
		}
		return value
	}
	switch keys := listKeys[list]; {
	case !isMap:
		return itemKey{first: scalar(item)}
	case list == "ports":
		port := cmp.Or(scalar(fields["containerPort"]), scalar(fields["port"]))
		return itemKey{port, cmp.Or(object.Field[string](fields["protocol"]), "TCP")}
	case len(keys) == 0:
		return itemKey{first: scalar(fields["name"])}
	default:
		return itemKey{scalar(fields[keys[0]]), scalar(fields[keys[len(keys)-1]])}
	}
}

// An inspection is one quick pass over a document, for the signs that some way might refuse it.
type inspection struct {
	// repeats are the list items that have the key of an earlier one, or none.
	repeats []repeat
	// ambiguous are the lists in which a strategic merge patch cannot tell two items apart.
	ambiguous []object.Path
	// isDump says that the metadata has what only a create takes.
	isDump bool
	// isLoose says that a custom resource has a null or a status, which only a create passes over.
	isLoose, isCustom bool
	size              int
}

// A repeat is a list item, and the index of the earlier one with its key; -1 if it has no key.
type repeat struct {
	path    object.Path
	earlier int
}

func inspect(doc object.Document, isCustom bool) inspection {
	metadata := object.Field[object.Document](doc, "metadata")
	seen := inspection{isCustom: isCustom, isLoose: isCustom && doc["status"] != nil}
	seen.isDump = metadata["name"] == nil || metadata["name"] == "" || metadata["uid"] != nil ||
		metadata["managedFields"] != nil
	var steps [24]object.PathStep
	seen.walk(steps[:0], doc)
	return seen
}

func (i *inspection) walk(path object.Path, value any) {
	const mostForScalar = 24
	switch value := value.(type) {
	case string:
		i.size += len(value) + len(`"",`)
	case object.Document:
		for key, child := range value {
			i.size += len(key) + len(`"":{}`)
			i.walk(append(path, object.PathStep{Key: key}), child)
		}
	case []any:
		// A create refuses the repeats in a custom resource's own lists.
		if _, isKeyed := listKeys[path.Last().Key]; isKeyed && (!i.isCustom || path[0].Key == "metadata") {
			i.findRepeats(path, value)
		}
		for index, item := range value {
			i.walk(append(path, object.PathStep{Index: index, IsIndex: true}), item)
		}
	default:
		i.size += mostForScalar
		i.isLoose = i.isLoose || value == nil && i.isCustom && path[0].Key != "metadata"
	}
}

func (i *inspection) findRepeats(path object.Path, items []any) {
	list := path.Last().Key
	earlier, firsts, isAmbiguous := map[itemKey]int{}, map[any]bool{}, false
	for index, item := range items {
		key := keyOf(list, item)
		if _, isMap := item.(object.Document); isMap && len(listKeys[list]) == 0 {
			return // it has the name of a set, and is another list
		}
		if at, isRepeat := earlier[key]; key.first == nil {
			i.repeats = append(i.repeats, repeat{path.Item(index), -1})
		} else if isRepeat {
			i.repeats = append(i.repeats, repeat{path.Item(index), at})
		} else if len(items) > 1 {
			isAmbiguous = isAmbiguous || firsts[key.first]
			earlier[key], firsts[key.first] = index, true
		}
	}
	if isAmbiguous {
		i.ambiguous = append(i.ambiguous, slices.Clone(path))
	}
}

func (i inspection) sorted() []repeat {
	return slices.SortedFunc(slices.Values(i.repeats), func(a, b repeat) int { return a.path.Compare(b.path) })
}

func (i inspection) mayBeTooLong() bool {
	const mostEscaped = len(`\u003c`) + 1 // and an annotation counts twice
	return i.size*mostEscaped > validation.TotalAnnotationSizeLimitB
}

func (i inspection) needsMerge() bool { return len(i.repeats) > 0 || i.isLoose }

func (i inspection) isPlain() bool { return !i.needsMerge() && !i.isDump && !i.mayBeTooLong() }

// counterpart returns the path in to of what is at path in from, whose lists may be in another order.
// It stops at a list that lacks the item.
func counterpart(path object.Path, from, to any) (mapped object.Path) {
	for _, step := range path {
		from, _ = object.Path{step}.Get(from)
		if items, isList := to.([]any); step.IsIndex && isList {
			key := keyOf(mapped.Last().Key, from)
			isSame := func(item any) bool { return keyOf(mapped.Last().Key, item) == key }
			if key.first != nil && (step.Index >= len(items) || !isSame(items[step.Index])) {
				step.Index = slices.IndexFunc(items, isSame)
			}
			if step.Index < 0 || step.Index >= len(items) {
				return mapped
			}
		}
		to, _ = object.Path{step}.Get(to)
		mapped = append(mapped, step)
	}
	return mapped
}
