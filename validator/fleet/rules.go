package fleet

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/apiserver/admission"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A rule is an object that admission goes by.
type rule struct {
	*object.Object
	digest uint64
	// isLocal says that a member has it of its own, so that Karmada does not replace it.
	isLocal bool
}

// newRule leaves out what tells one member's copy from another's.
func newRule(content object.Document, source object.Source) rule {
	doc, metadata := maps.Clone(content), object.Document{}
	for _, key := range []string{"name", "namespace", "labels", "annotations"} {
		value := object.Field[any](content, "metadata", key)
		if entries, isMap := value.(object.Document); isMap {
			entries = maps.Clone(entries)
			maps.DeleteFunc(entries, func(key string, _ any) bool { return strings.Contains(key, "karmada.io/") })
			value = entries
		}
		if value != nil {
			metadata[key] = value
		}
	}
	if doc["metadata"] = metadata; doc["kind"] != "Namespace" {
		delete(doc, "status")
	}
	return rule{Object: &object.Object{Ref: object.RefOf(doc), Content: doc, Source: source},
		digest: digest(object.PathStep{}, doc)}
}

// hasEffect is false for a Namespace that asks nothing of what is in it.
func (r rule) hasEffect() bool {
	for key := range object.Field[object.Document](r.Content, "metadata", "labels") {
		if strings.HasPrefix(key, "pod-security.kubernetes.io/") {
			return true
		}
	}
	return r.Ref.Kind != "Namespace" || object.Field[string](r.Content, "status", "phase") == "Terminating"
}

// reachOf returns the namespace that a rule holds in, or "" for all.
func reachOf(ref object.Ref) string {
	switch ref.Kind {
	case "Namespace":
		return ref.Name
	case "LimitRange", "ResourceQuota":
		return cmp.Or(ref.Namespace, "default")
	}
	return ""
}

// A runningMember is one that answers through the cluster proxy. It is immutable.
type runningMember struct {
	connection *cluster.Connection
	// rules are by their reach, and digest is that of all.
	rules  map[string][]rule
	digest uint64
	// forbidden names the kinds of rule that may not be read.
	forbidden []string
}

// readRules fails if the member does not answer.
func readRules(ctx context.Context, connection *cluster.Connection) (*runningMember, error) {
	m, lister := &runningMember{connection: connection, rules: map[string][]rule{}}, connection.Lister()
	for _, kind := range admission.Kinds {
		objects, err := lister.List(ctx, kind, "")
		if errors.Is(err, scope.ErrForbidden) {
			m.forbidden = append(m.forbidden, kind.Kind)
		} else if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			r, reach := newRule(obj.Content, nil), reachOf(obj.Ref)
			r.isLocal = !karmada.IsManaged(obj.Content)
			m.rules[reach], m.digest = append(m.rules[reach], r), m.digest+r.digest
		}
	}
	return m, nil
}

// A Rulebook tells which members have the same rules of admission in a namespace: their live ones,
// under those that Karmada is to deliver. It is safe for concurrent use.
type Rulebook struct {
	plane   *ControlPlane
	written map[string][]*object.Object
	rules   memo.Map[string, [][]rule]
	classes memo.Map[string, []class]
}

// A class is some members with the same rules, as a scope with no targets.
type class struct {
	members karmada.MemberSet
	rules   *scope.Scope
	isEmpty bool
}

// Rulebook takes the rules among the templates that are to be applied.
func (p *ControlPlane) Rulebook(templates []*object.Object) *Rulebook {
	b := &Rulebook{plane: p, written: map[string][]*object.Object{}}
	for _, obj := range templates {
		if slices.Contains(admission.Kinds, obj.Ref.GroupKind()) {
			b.written[reachOf(obj.Ref)] = append(b.written[reachOf(obj.Ref)], obj)
		}
	}
	return b
}

// rulesIn returns the rules of that reach, by member index.
func (b *Rulebook) rulesIn(ctx context.Context, reach string) [][]rule {
	return b.rules.Get(reach, func() [][]rule {
		p := b.plane
		rules := make([][]rule, len(p.Members()))
		for _, member := range p.Members() {
			if running := p.running[member.Name]; running != nil {
				rules[member.Index] = slices.Clone(running.rules[reach])
			}
		}
		for _, obj := range b.written[reach] {
			t, err := p.Store(obj, p.validator.ValidateOn(ctx, p.Target.Schemas, validator.Request{Object: obj}))
			if t.IsFromFile, t.Lacking = true, p.supportOf(t.Ref()).lacking; err != nil || t.isRefused {
				continue
			}
			deliveries, _ := p.Deliver(t.Template, karmada.Options{})
			for _, delivery := range deliveries {
				if delivery.Failure != nil {
					continue
				}
				sent, overwrites := newRule(delivery.Content, obj.Source), p.Overwrites(t.Template, delivery.Content)
				for member := range p.In(delivery.Members) {
					rules[member.Index] = withRule(rules[member.Index], sent, overwrites)
				}
			}
		}
		return rules
	})
}

func withRule(rules []rule, sent rule, overwrites bool) []rule {
	i := slices.IndexFunc(rules,
		func(held rule) bool { return held.Ref.Name == sent.Ref.Name && held.Ref.Kind == sent.Ref.Kind })
	if i < 0 {
		return append(rules, sent)
	}
	if !rules[i].isLocal || overwrites {
		rules[i] = sent
	}
	return rules
}

func (b *Rulebook) classesIn(ctx context.Context, namespace string) []class {
	return b.classes.Get(namespace, func() (classes []class) {
		p, parts := b.plane, [][][]rule{b.rulesIn(ctx, "")}
		if namespace != "" {
			parts = append(parts, b.rulesIn(ctx, namespace))
		}
		digests := make([]uint64, len(p.Members()))
		for _, part := range parts {
			for i, rules := range part {
				for _, r := range rules {
					digests[i] += r.digest
				}
			}
		}
		for i, sum := range digests {
			if slices.Index(digests, sum) < i {
				continue
			}
			var held ruleList
			for _, part := range parts {
				held = append(held, part[i]...)
			}
			classes = append(classes, class{
				p.Where(func(member *karmada.Member) bool { return digests[member.Index] == sum }),
				&scope.Scope{Desired: held, HasPlainAccounts: true, Cache: &scope.Cache{}},
				!slices.ContainsFunc(held, rule.hasEffect),
			})
		}
		return classes
	})
}

// A ruleList is a Lister.
type ruleList []rule

func (l ruleList) Get(_ context.Context, ref object.Ref) (*object.Object, error) {
	if i := slices.IndexFunc(l, func(r rule) bool { return r.Ref.Key() == ref.Key() }); i >= 0 {
		return l[i].Object, nil
	}
	return nil, nil
}

func (l ruleList) List(_ context.Context, kind schema.GroupKind, namespace string) (found []*object.Object, _ error) {
	for _, r := range l {
		if r.Ref.GroupKind() == kind && (namespace == "" || r.Ref.Namespace == namespace) {
			found = append(found, r.Object)
		}
	}
	return found, nil
}
