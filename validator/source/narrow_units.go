package source

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
)

// A Flux or Argo CD cluster is one group, and most changes touch few of its units. Another unit matters only if it
// has something to do with a changed object. Its texts tell that, so a chart that is left out is never rendered.

var (
	// ruleKinds bear on objects that do not name them.
	ruleKinds = []string{
		"CustomResourceDefinition", "Namespace", "LimitRange", "ResourceQuota", "PriorityClass", "RuntimeClass",
		"StorageClass", "IngressClass", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy",
		"ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	}
	// tanglingWords are those of fleets and of policies with parameters, where any object may bear on any other.
	tanglingWords = []string{"karmada.io", "paramKind"}
	// clashingWords are in the fields whose values only one Service of a cluster may have.
	clashingWords = []string{"odePort", "clusterIP"}
)

// A change is what the objects that differ between a base and its input have to do with.
type change struct {
	mu sync.Mutex
	// reachesAll says that any unit may matter.
	reachesAll bool
	apiGroups  map[string]bool
	// namespaces and words are by the names of groups.
	namespaces, words map[string][]string
}

// leaveOutUnits takes out the units that a controller makes the same in both, and that bear on no changed object.
func (n *narrowing) leaveOutUnits() (hasLeftOut bool) {
	if !slices.ContainsFunc(n.head.units, (*unit).isAsInTwin) || n.isTangled() {
		return false
	}
	c := n.change()
	if c.reachesAll {
		return false
	}
	idle := map[*unit]bool{}
	for _, u := range n.head.units {
		if u.isAsInTwin() {
			idle[u], idle[u.twin] = true, true
		}
	}
	// A chart that stays may ask for the API of a CRD that another has.
	for isSettled := false; !isSettled; {
		var kept []*unit
		n.each(n.head, func(_ place, _ *file, u *unit) {
			if idle[u] && c.concerns(u) {
				c.mu.Lock()
				defer c.mu.Unlock()
				kept = append(kept, u)
			}
		})
		before := len(c.apiGroups)
		for _, u := range kept {
			delete(idle, u)
			delete(idle, u.twin)
			c.addAskedAPIs(u)
		}
		isSettled = len(c.apiGroups) == before
	}
	busy := func(part contents) contents {
		part.units = slices.DeleteFunc(slices.Clone(part.units), func(u *unit) bool { return idle[u] })
		return part
	}
	for _, in := range []*Input{n.head, n.base} {
		in.contents, in.selected = busy(in.contents), busy(in.selected)
		for name, members := range in.members {
			in.members[name] = busy(members)
		}
	}
	return len(idle) > 0
}

func (n *narrowing) isTangled() (isTangled bool) {
	var mu sync.Mutex
	n.each(n.head, func(_ place, f *file, u *unit) {
		var texts [][]byte
		switch {
		case f != nil:
			texts = [][]byte{n.textOf(f.Name)}
		case u.goesTo != nil:
			texts = u.goesTo.Texts
		default:
			files, _, _ := n.inputsOf(u)
			for _, path := range files {
				texts = append(texts, n.textOf(path))
			}
		}
		if slices.ContainsFunc(texts, func(text []byte) bool { return manifest.Mentions(text, tanglingWords...) }) {
			mu.Lock()
			defer mu.Unlock()
			isTangled = true
		}
	})
	return isTangled
}

func (n *narrowing) change() *change {
	c := &change{apiGroups: map[string]bool{}, namespaces: map[string][]string{}, words: map[string][]string{}}
	for _, in := range []*Input{n.head, n.base} {
		var changed contents
		changed.files = slices.DeleteFunc(slices.Clone(in.files), func(f *file) bool {
			return f.twin != nil && !n.base.differs(f.Name)
		})
		for _, u := range in.units {
			if head := n.head.byUnit[u.Name]; u.isAsInTwin() || u.twin != nil && !n.differs(head) {
				continue
			}
			// What a chart renders for its real target is not known yet.
			if changed.units = append(changed.units, u); u.goesTo != nil && u.goesTo.Namespace != "" && u.goesTo.Texts != nil {
				c.addAskedAPIs(u)
				c.add(u.groups, []string{u.goesTo.Namespace}, nil)
			}
		}
		_ = in.read(n.ctx, changed, manifest.NewReader(nil, func(obj *object.Object) { // the run sees the error too
			if !in.IsUnchanged(obj) {
				c.addObject(obj, in.placeOf(obj).groups, in.OwnerOf(obj).Kind != "")
			}
		}))
	}
	return c
}

func (c *change) addObject(obj *object.Object, groups []*Group, isPlaced bool) {
	text, _ := json.Marshal(obj.Content) // a document holds only what JSON can
	namespaces, words := []string{obj.Ref.Namespace}, []string(nil)
	if !gitops.MayApply(text) { // what an applier names, the walk has followed
		object.Walk(obj.Content, func(path object.Path, value any) {
			if path.Last().Key == "namespace" {
				namespaces = append(namespaces, object.Field[string](value))
			}
		})
	}
	if obj.Ref.Kind == "Service" && manifest.Mentions(text, clashingWords...) {
		words = clashingWords
	}
	if obj.Ref.Namespace == "" && obj.Ref.Kind != "" {
		words = append(slices.Clip(words), obj.Ref.Kind[1:]) // which a field's name has in lower case
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(groups, namespaces, words)
	if group := obj.Ref.Group(); !schemas.IsBuiltInGroup(group) {
		c.apiGroups[group] = true
	}
	mayBeAnywhere := obj.Ref.Namespace == "" && !isPlaced && slices.ContainsFunc(groups, (*Group).IsNamed)
	c.reachesAll = c.reachesAll || mayBeAnywhere || slices.Contains(ruleKinds, obj.Ref.Kind)
}

func (c *change) add(groups []*Group, namespaces, words []string) {
	with := func(all, more []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(all, more))))
	}
	for _, group := range groups {
		c.namespaces[group.Name] = with(c.namespaces[group.Name], namespaces)
		c.words[group.Name] = with(c.words[group.Name], words)
	}
}

// addAskedAPIs adds the groups of the custom APIs that a unit's templates have in quotes, and are not told of anyway.
func (c *change) addAskedAPIs(u *unit) {
	for _, text := range u.goesTo.Texts {
		if !bytes.Contains(text, []byte("{{")) {
			continue
		}
		for quoted := range bytes.SplitSeq(text, []byte(`"`)) {
			group, _, isAPI := bytes.Cut(quoted, []byte("/v"))
			if isAPI && bytes.ContainsRune(group, '.') && !bytes.ContainsAny(group, " /\n") &&
				!schemas.IsBuiltInGroup(string(group)) && !slices.Contains(u.goesTo.UsedAPIs, string(quoted)) {
				c.apiGroups[string(group)] = true
			}
		}
	}
}

// concerns reports whether a unit may bear on a changed object, or be borne on by one.
func (c *change) concerns(u *unit) bool {
	var namespaces, words []string
	isAffected := false
	for _, group := range u.groups {
		own, has := c.words[group.Name]
		isAffected, words = isAffected || has, append(words, own...)
		namespaces = append(namespaces, c.namespaces[group.Name]...)
	}
	if own := u.goesTo.Namespace; own != "" &&
		slices.ContainsFunc(namespaces, func(namespace string) bool { return strings.HasPrefix(namespace, own) }) {
		return true
	}
	if isAffected {
		for _, kind := range ruleKinds[1:] {
			words = append(words, "kind: "+kind, `"kind":"`+kind+`"`)
		}
	} else if len(c.words) > 0 { // these reach other groups
		words = []string{"pod-security.kubernetes.io", "LimitRange"}
	}
	return slices.ContainsFunc(u.goesTo.Texts, func(text []byte) bool {
		if bytes.Contains(text, []byte(ruleKinds[0])) {
			for group := range c.apiGroups {
				if bytes.Contains(text, []byte("."+group)) {
					return true
				}
			}
		}
		return manifest.Mentions(text, words...) ||
			slices.ContainsFunc(namespaces, func(namespace string) bool { return mayName(text, namespace) })
	})
}

// mayName reports whether a text has a namespace's name as a whole value. "default" has too many other uses for that.
func mayName(text []byte, namespace string) bool {
	const reach = 80
	for at := 0; namespace != ""; {
		i := bytes.Index(text[at:], []byte(namespace))
		if i < 0 {
			break
		}
		before := text[max(at+i-reach, 0) : at+i]
		at += i + len(namespace)
		before, after := bytes.TrimRight(before, " "), bytes.TrimLeft(text[at:], " ")
		if len(before) > 0 && bytes.ContainsAny(before[len(before)-1:], `"':-[,`) &&
			(len(after) == 0 || bytes.ContainsAny(after[:1], "\"'\r\n#,]}")) &&
			(namespace != "default" || bytes.Contains(before, []byte("amespace"))) {
			return true
		}
	}
	return false
}
