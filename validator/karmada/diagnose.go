package karmada

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// flatMaps are the fields whose keys often hold a slash, and whose values are never maps.
var flatMaps = []string{"labels", "annotations", "matchLabels", "nodeSelector", "limits", "requests"}

// SelectFewer is the hint for a step that fits some templates, where no edit of the step fits this one too.
const SelectFewer = "select only the objects that have it"

// diagnose says why the patch cannot be applied. json-patch's own errors can quote values, so none is used.
// If the document is the text of a field, within is that field.
func (p Patch) diagnose(t trail, stored object.Document, within object.Path) finding.Finding {
	fail := func(path object.Path, reason string) finding.Finding {
		if within != nil {
			return finding.OverrideFailed.At(within, "cannot %s %s in the text of %s: %s", p.Operator, p.Path, within, reason)
		}
		return finding.OverrideFailed.At(path, "cannot %s %s: %s", p.Operator, p.Path, reason)
	}
	parent := t.path.Name()
	if len(t.path) == 0 && within != nil {
		parent = "it"
	}
	switch {
	case p.Path == "":
		return finding.OverrideFailed.At(within, "cannot %s the whole document: the path is empty", p.Operator)
	case !strings.HasPrefix(p.Path, "/"):
		return p.Unrooted()
	case t.rest[0] == "":
		return p.meaning(fail(t.path, "the path has a slash too many"),
			Pointer(slices.DeleteFunc(p.Tokens(), func(token string) bool { return token == "" })))
	}
	switch node := t.node.(type) {
	case []any:
		return p.diagnoseIndex(t, fail(t.path, parent+" is a list of "+finding.Count(len(node), "item")))
	case object.Document:
		return p.diagnoseKey(t, fail(t.path.Child(t.rest[0]), parent+" has no "+finding.Quote(t.rest[0])), within == nil)
	}
	if within != nil {
		return fail(t.path, parent+" is neither a map nor a list")
	}
	found := fail(t.path, parent+" is "+finding.Describe(stored, t.path, t.node)+", which has no fields")
	if len(t.path) > 1 && slices.Contains(flatMaps, t.path.Parent().Last().Key) {
		return p.Escaped(found, len(t.path)-1)
	}
	return found
}

func (p Patch) diagnoseIndex(t trail, found finding.Finding) finding.Finding {
	list, token := items(t.node), t.rest[0]
	switch named := slices.IndexFunc(list, func(item any) bool { return text(item, "name") == token }); {
	case named >= 0:
		return found.WithHint("pick an item by its index, not its name: %s is at %d", finding.Quote(token), named)
	case p.Operator == Add && len(t.rest) == 1:
		return found.WithHint("use - to append, or an index from 0 to %d", len(list))
	case token == "-" && len(list) > 0:
		return found.WithHint("use -1 for the last item: - only appends")
	}
	// Another index would pass, and change an item that was not meant.
	if index, err := strconv.Atoi(token); err == nil {
		return found.WithHint("give the template the item that is meant at index %d, or "+SelectFewer, index)
	}
	return found.WithHint("pick an item by its index")
}

func (p Patch) diagnoseKey(t trail, found finding.Finding, inObject bool) finding.Finding {
	key, depth := t.rest[0], len(t.path)
	_, joinedExists := fields(t.node)[strings.Join(t.rest, "/")]
	switch closest := t.closestKey(); {
	case p.shouldAdd(t, inObject):
		return found.WithHint("use operator: add, which sets a field whether it exists or not")
	case len(t.rest) > 1 && (joinedExists || inObject && slices.Contains(flatMaps, t.path.Last().Key)):
		return p.Escaped(found, depth)
	case inObject && t.isAtStringData():
		return found.WithHint("patch /data, in base64: the control plane has moved stringData there")
	case strings.EqualFold(closest, key):
		return p.Renamed(found, depth, closest)
	case closest != "" && (p.Operator != Add || !slices.Contains(flatMaps, key)):
		return found.WithHint("did you mean %s?", finding.Quote(closest))
	case len(t.rest) > 1 && (p.Operator != Add || len(t.rest) > 2 && !slices.Contains(flatMaps, key) && inObject):
		if p.Operator == Add {
			found = p.missingParent(t, found.Path)
		}
		return found.WithHint("give the template %s, or "+SelectFewer, p.needed(t))
	case p.Operator == Remove:
		return found.WithHint(SelectFewer + ", or add it just before the remove")
	case p.Operator != Add || len(t.rest) == 1:
		return found
	}

	noun, empty := t.missing()
	if !inObject {
		return found.WithHint("add the %s first, with the value %s", noun, empty)
	}
	found = p.missingParent(t, found.Path)
	if slices.Contains(flatMaps, key) && len(t.rest) > 2 {
		return p.Escaped(found, depth+1)
	}
	return found.WithHint("give the template an entry in %s, since an empty %s is not stored; adding %s first "+
		"would wipe the %s wherever it exists", key, noun, empty, noun)
}

// shouldAdd reports whether a patch that has failed is a replace which lacks only its last key, and that is no typo.
func (p Patch) shouldAdd(t trail, inObject bool) bool {
	return p.Operator == Replace && strings.HasPrefix(p.Path, "/") && len(t.rest) == 1 && t.rest[0] != "" &&
		fields(t.node) != nil && t.closestKey() == "" && (!inObject || !t.isAtStringData())
}

func (t trail) isAtStringData() bool { return len(t.path) == 0 && t.rest[0] == "stringData" }

// closestKey returns the key that the next token may be a typo for, or "".
func (t trail) closestKey() string {
	keys := slices.Collect(maps.Keys(fields(t.node)))
	return finding.Closest(t.rest[0], slices.DeleteFunc(keys, func(key string) bool { return key == t.rest[0] }))
}

func (p Patch) missingParent(t trail, at object.Path) finding.Finding {
	noun, _ := t.missing()
	return finding.MissingParent.At(at, "cannot add %s: the %s %s does not exist, and add does not create it",
		p.Path, noun, at)
}

// needed words the part of the path that must exist and does not: "env[1].value".
func (p Patch) needed(t trail) string {
	tokens := t.rest
	if p.Operator == Add {
		tokens = tokens[:len(tokens)-1]
	}
	path := object.NewPath(tokens...)
	for i, token := range tokens {
		if index, err := strconv.Atoi(token); err == nil && i > 0 {
			path[i] = object.PathStep{Index: index, IsIndex: true}
		}
	}
	return path.String()
}

// missing names what is missing at the end of the trail, and gives its empty value.
func (t trail) missing() (noun, empty string) {
	if t.missesList() {
		return "list", "[]"
	}
	return "map", "{}"
}

// missesList reports whether what is missing at the end of the trail is meant to be a list.
func (t trail) missesList() bool {
	_, err := strconv.Atoi(t.rest[1])
	return t.rest[1] == "-" || err == nil && !slices.Contains(flatMaps, t.rest[0]) && t.rest[0] != "data"
}

// meaning gives the finding the one path that the patch can have meant.
func (p Patch) meaning(found finding.Finding, pointer string) finding.Finding {
	found.Fix = &finding.SuggestedFix{Action: finding.ReplaceValue, Text: pointer}
	return found.WithHint("write the path as %s", pointer)
}

// Unrooted is the finding for a path that fails for lack of a leading slash.
func (p Patch) Unrooted() finding.Finding {
	return p.meaning(finding.OverrideFailed.At(nil, "cannot %s %s: a path must start with a slash", p.Operator, p.Path),
		"/"+p.Path)
}

// Escaped fixes a path whose tokens from depth on are one key with a slash in it.
func (p Patch) Escaped(found finding.Finding, depth int) finding.Finding {
	tokens := p.Tokens()
	found = p.meaning(found, Pointer(append(tokens[:depth:depth], strings.Join(tokens[depth:], "/"))))
	return found.WithHint("write a slash within a key as ~1: %s", found.Fix.Text)
}

// Renamed fixes a path whose token at depth should be key.
func (p Patch) Renamed(found finding.Finding, depth int, key string) finding.Finding {
	tokens := p.Tokens()
	tokens[depth] = key
	return p.meaning(found, Pointer(tokens))
}

// misnamed explains a field that the patch's path created and that should not be there.
func (p Patch) misnamed(found finding.Finding, fix *finding.SuggestedFix, before object.Document) finding.Finding {
	first, _, _ := strings.Cut(p.Path, "/")
	switch tokens := p.Tokens(); {
	case before[first] != nil:
		found.Message += ": Karmada skips what precedes the first slash of a path"
		return p.meaning(found, "/"+p.Path)
	case tokens[len(tokens)-1] == "":
		return p.meaning(found, strings.TrimRight(p.Path, "/"))
	case fix != nil && fix.Action == finding.RenameKey:
		return p.Renamed(found, len(tokens)-1, fix.Text)
	}
	return found
}
