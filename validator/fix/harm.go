package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An errorKey names a finding in a way that outlasts edits, which move its line and may reword it.
type errorKey struct {
	file, overlay string
	obj           object.Ref
	rule          *finding.Rule
	path          string
}

func keyOf(found finding.Finding) errorKey {
	key := errorKey{overlay: found.Unit, obj: identity(found.Object), rule: found.Rule, path: found.Path.String()}
	if found.Location != nil {
		key.file = found.Location.File
	}
	return key
}

// identity leaves out of an object's name what a move or a respelling changes.
func identity(obj object.Ref) object.Ref {
	if obj.Namespace == "default" { // a control plane fills it in
		obj.Namespace = ""
	}
	return object.Ref{Kind: strings.ToLower(obj.Kind), Namespace: obj.Namespace, Name: obj.Name}
}

func errorKeys(result finding.Result) map[errorKey]bool {
	keys := map[errorKey]bool{}
	for _, found := range result.Findings {
		if found.Severity == finding.Error {
			keys[keyOf(found)] = true
		}
	}
	return keys
}

// A suspect is a change, with one of the fields that it reaches.
type suspect struct {
	*change
	field object.Path
}

// vetoHarmful vetoes the changes that have brought an error which no later one fixed, and reports whether any did.
func (a *attempt) vetoHarmful(made []change, last *state) bool {
	before := len(a.vetoed)
	byObject, renamers := map[object.Ref][]suspect{}, map[string][]suspect{}
	for i, c := range made {
		if c.uncovers {
			continue
		}
		for _, use := range c.uses {
			byObject[identity(use.obj)] = append(byObject[identity(use.obj)], suspect{&made[i], use.path})
			if isName(use.path) {
				renamers[c.at.File] = append(renamers[c.at.File], suspect{&made[i], use.path})
			}
		}
	}
	for _, found := range last.result.Findings {
		if found.Severity != finding.Error {
			continue
		}
		key := keyOf(found)
		suspects := byObject[key.obj]
		if found.Override != nil {
			suspects = slices.Concat(suspects, byObject[identity(found.Override.Policy())])
		}
		if isName(found.Path) { // the object no longer goes by the name that the change knew
			suspects = slices.Concat(suspects, renamers[key.file])
		}
		for _, culprit := range likeliest(suspects, found.Path, key) {
			a.vetoed[culprit.key()] = fmt.Errorf("editing it would give another error, at %s: %s", found.Path, found.Message)
		}
	}
	a.vetoUnbuilt(made, last)
	return len(a.vetoed) > before
}

func isName(path object.Path) bool {
	return len(path) == 2 && path[0].Key == "metadata" && (path[1].Key == "name" || path[1].Key == "namespace")
}

// likeliest returns, of the changes since which there is an error, those closest to it.
// If the error outlasts them, the next attempt comes to the others.
func likeliest(suspects []suspect, at object.Path, key errorKey) []suspect {
	suspects = slices.DeleteFunc(slices.Clone(suspects), func(s suspect) bool { return s.known[key] })
	for _, isFarther := range []func(suspect) bool{
		func(s suspect) bool { return s.isMove || !s.field.Within(at) && !at.Within(s.field) },
		func(s suspect) bool { return s.isMove || !at.Within(s.field.Parent()) },
		func(s suspect) bool { return s.isMove },
	} {
		if closest := slices.DeleteFunc(slices.Clone(suspects), isFarther); len(closest) > 0 {
			return closest
		}
	}
	return suspects
}

// vetoUnbuilt vetoes the changes to an overlay that no longer builds, as when a patch has lost its target.
func (a *attempt) vetoUnbuilt(made []change, last *state) {
	isUnbuilt := func(u use) bool { return u.overlay != "" && last.built()[u.overlay] == nil }
	for _, c := range made {
		if i := slices.IndexFunc(c.uses, isUnbuilt); i >= 0 {
			a.vetoed[c.key()] = fmt.Errorf("the overlay %s would then not build: edit it together with its patches",
				c.uses[i].overlay)
		}
	}
}
