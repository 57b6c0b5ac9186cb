// Package interpreter runs Karmada's resource interpreters, which tell an object's replicas and dependencies and what
// an update keeps of the member's object. It asks them in Karmada's order: the Lua scripts of customizations,
// webhooks (which it cannot call), the Lua scripts that Karmada bundles, and its native code.
package interpreter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/native"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
)

// An Operation is one question that Karmada asks of an interpreter.
type Operation = configv1alpha1.InterpreterOperation

// The operations that bear on what members get.
const (
	GetReplicas     = configv1alpha1.InterpreterOperationInterpretReplica
	ReviseReplica   = configv1alpha1.InterpreterOperationReviseReplica
	GetDependencies = configv1alpha1.InterpreterOperationInterpretDependency
	Retain          = configv1alpha1.InterpreterOperationRetain
)

// A DependentObject names an object, or selects some by label.
type DependentObject = configv1alpha1.DependentObjectReference

// scriptKeys gives each operation's key among spec.customizations.
var scriptKeys = map[Operation]string{
	GetReplicas: "replicaResource", ReviseReplica: "replicaRevision",
	GetDependencies: "dependencyInterpretation", Retain: "retention",
}

var customizationsPath = object.NewPath("spec", "customizations")

// IsCustomization reports whether the object holds Lua scripts for a kind.
func IsCustomization(ref object.Ref) bool { return isConfig(ref, "ResourceInterpreterCustomization") }

// Configures reports whether the object is a customization or a webhook configuration.
func Configures(ref object.Ref) bool {
	return IsCustomization(ref) || isConfig(ref, "ResourceInterpreterWebhookConfiguration")
}

func isConfig(ref object.Ref, kind string) bool {
	return ref.Kind == kind && ref.APIVersion == "config.karmada.io/v1alpha1"
}

// A Failure says why an interpreter gave no answer.
type Failure struct {
	// Reason may quote the object.
	Reason string
	// IsUnknown says that Karmada may well get an answer: a webhook gives it, or the script is past a limit here.
	IsUnknown bool
	// Source is the customization or webhook configuration, and At the place in it. Source is nil for Karmada's own.
	Source *object.Object
	At     object.Path
}

func (f *Failure) Error() string { return f.Reason }

// IsWebhook reports whether the answer is left to a webhook.
func (f *Failure) IsWebhook() bool { return f.Source != nil && !IsCustomization(f.Source.Ref) }

// Options adapt a Set to an older Karmada.
type Options struct {
	// Lacks picks the kinds for which that release has no native code and no bundled script yet. It may be nil.
	Lacks func(schema.GroupVersionKind) bool
	// HasWholeStringLibrary gives scripts string.gsub and string.rep.
	HasWholeStringLibrary bool
}

// A Registry holds the interpreters of one control plane. It loads and starts nothing until it is asked,
// modifies no document, and is safe for concurrent use.
type Registry struct {
	// Conflicts are the scripts for which Karmada refuses a customization, since another does their job.
	Conflicts []*Failure

	options Options
	configs []*object.Object
	hooks   memo.Map[question, hook]
}

type question struct {
	kind      schema.GroupVersionKind
	operation Operation
}

// A hook is what answers a question. With no field set, nothing does.
type hook struct {
	scripts  []*script
	webhook  *object.Object
	isNative bool
}

var nativeCode = sync.OnceValue(native.NewDefaultInterpreter)

// New takes, in the order of their creation, the objects of which [Configures] holds. Of two with the same name
// the later counts.
func New(configs []*object.Object, options Options) *Registry {
	latest := map[object.Ref]*object.Object{}
	for _, config := range configs {
		latest[config.Ref] = config
	}
	s := &Registry{options: options}
	s.configs, s.Conflicts = admit(slices.DeleteFunc(slices.Clone(configs), func(config *object.Object) bool {
		return latest[config.Ref] != config
	}))
	return s
}

func (s *Registry) hookFor(ref object.Ref, operation Operation) hook {
	asked := question{ref.GroupVersionKind(), operation}
	return s.hooks.Get(asked, func() hook {
		if scripts := scriptsIn(s.configs, asked); len(scripts) > 0 {
			return hook{scripts: scripts}
		}
		if i := slices.IndexFunc(s.configs, asked.goesToWebhook); i >= 0 {
			return hook{webhook: s.configs[i]}
		}
		if s.options.Lacks != nil && s.options.Lacks(asked.kind) {
			return hook{}
		}
		return hook{scripts: bundledScripts(asked), isNative: nativeCode().HookEnabled(asked.kind, operation)}
	})
}

// scriptsIn returns one script at most, but for dependencies.
func scriptsIn(configs []*object.Object, asked question) (scripts []*script) {
	at := customizationsPath.Child(scriptKeys[asked.operation], "luaScript")
	for _, config := range configs {
		text := object.Field[string](config.Content, at.Keys()...)
		if text != "" && targetOf(config) == asked.kind {
			scripts = append(scripts, &script{text: text, source: config, at: at})
		}
	}
	return scripts
}

func targetOf(customization *object.Object) schema.GroupVersionKind {
	return object.RefOf(object.Field[object.Document](customization.Content, "spec", "target")).GroupVersionKind()
}

func (q question) goesToWebhook(config *object.Object) bool {
	return slices.ContainsFunc(object.Field[[]any](config.Content, "webhooks"), func(webhook any) bool {
		return slices.ContainsFunc(object.Field[[]any](webhook, "rules"), func(rule any) bool {
			covers := func(key, wanted string) bool {
				return slices.ContainsFunc(object.Field[[]any](rule, key), func(value any) bool {
					return value == "*" || value == wanted
				})
			}
			return covers("operations", string(q.operation)) && covers("apiGroups", q.kind.Group) &&
				covers("apiVersions", q.kind.Version) && covers("kinds", q.kind.Kind)
		})
	})
}

// Answers reports whether any interpreter does the operation for objects of this kind.
func (s *Registry) Answers(ref object.Ref, operation Operation) bool {
	h := s.hookFor(ref, operation)
	return h.isNative || h.webhook != nil || h.scripts != nil
}

// ScriptedWords returns some words of which the text of any object that has a script holds one.
func (s *Registry) ScriptedWords() []string {
	words := bundledGroups()
	for _, config := range s.configs {
		if kind := targetOf(config).Kind; kind != "" {
			words = append(words, kind)
		}
	}
	return words
}

// Replicas returns the object's total, and whether each replica asks anything of a node. For an object whose total is
// positive that is not always looked into.
func (s *Registry) Replicas(doc object.Document) (total int64, makesDemands bool, _ *Failure) {
	got, failure := s.ask(call{Operation: GetReplicas, Object: doc}, func() (got answer, err error) {
		// Decoding a pod template takes many times as long as all else, and the total does not depend on it.
		counts := maps.Clone(object.Field[object.Document](doc, "spec"))
		maps.DeleteFunc(counts, func(_ string, value any) bool { return object.IsCollection(value) })
		outline := object.Document{"apiVersion": doc["apiVersion"], "kind": doc["kind"], "spec": counts}
		total, demands, err := nativeCode().GetReplicas(wrap(outline))
		if total <= 0 {
			total, demands, err = nativeCode().GetReplicas(wrap(doc))
		}
		return answer{Replicas: int64(total), MakesDemands: demands != nil}, err
	})
	return got.Replicas, got.MakesDemands, failure
}

// WithReplicas returns the object as it goes to a member that has that share.
func (s *Registry) WithReplicas(doc object.Document, replicas int64) (object.Document, *Failure) {
	return s.change(call{Operation: ReviseReplica, Object: doc, Replicas: replicas}, func() (*wrapped, error) {
		own := maps.Clone(doc) // the native code writes one field of spec
		own["spec"] = maps.Clone(object.Field[object.Document](doc, "spec"))
		return nativeCode().ReviseReplica(wrap(own), replicas)
	})
}

// Retained returns desired with what the kind's interpreter keeps of the member's object.
func (s *Registry) Retained(desired, observed object.Document) (object.Document, *Failure) {
	return s.change(call{Operation: Retain, Object: desired, Observed: observed}, func() (*wrapped, error) {
		return nativeCode().Retain(wrap(runtime.DeepCopyJSON(desired)), wrap(observed))
	})
}

// Dependencies returns what follows the object under propagateDeps.
func (s *Registry) Dependencies(doc object.Document) ([]DependentObject, *Failure) {
	got, failure := s.ask(call{Operation: GetDependencies, Object: doc}, func() (got answer, err error) {
		got.Dependencies, err = nativeCode().GetDependencies(wrap(doc))
		return got, err
	})
	return got.Dependencies, failure
}

// change returns the object as it was if nothing answers.
func (s *Registry) change(c call, natively func() (*wrapped, error)) (object.Document, *Failure) {
	got, failure := s.ask(c, func() (answer, error) { return changedTo(natively()) })
	if got.Object == nil {
		return c.Object, failure
	}
	return got.Object, nil
}

func (s *Registry) ask(c call, natively func() (answer, error)) (got answer, _ *Failure) {
	ref := object.RefOf(c.Object)
	h := s.hookFor(ref, c.Operation)
	switch {
	case h.webhook != nil:
		return got, &Failure{Reason: "a webhook answers", IsUnknown: true, Source: h.webhook}
	case h.scripts == nil && h.isNative:
		got, err := recovering(natively)
		if err != nil {
			return answer{}, &Failure{Reason: err.Error()}
		}
		return got, nil
	}
	c.HasWholeStringLibrary = s.options.HasWholeStringLibrary
	for _, each := range h.scripts {
		earlier := got.Dependencies
		var failure *Failure
		if got, failure = each.run(c); failure != nil {
			return answer{}, failure
		}
		got.Dependencies = append(earlier, got.Dependencies...)
	}
	return got, nil
}

type wrapped = unstructured.Unstructured

func wrap(doc object.Document) *wrapped { return &wrapped{Object: doc} }

func changedTo(changed *wrapped, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	return answer{Object: changed.Object}, nil
}

// recovering guards against Karmada's code, which takes an object's types for granted.
func recovering(work func() (answer, error)) (got answer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panics: %v", cause)
		}
	}()
	return work()
}

// firstLine leaves out the stack trace that follows a script's error.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	const longest = 300
	if runes := []rune(line); len(runes) > longest {
		line = string(runes[:longest]) + "…"
	}
	return cmp.Or(strings.NewReplacer("<string>:", "line ", "<string> line:", "line ").Replace(line), "it raises an error")
}
