package cluster

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A Filter picks what a walk reads. Its zero value picks everything but events.
// Ignoring beats selecting.
type Filter struct {
	// SelectNamespaces, if not empty, also leaves out what is in no namespace.
	SelectNamespaces, IgnoreNamespaces Patterns
	// A kind is named as in kubectl: Deployment, deployments, deploy or deployments.apps.
	SelectKinds, IgnoreKinds Patterns
	// Selector is a label selector, as in kubectl.
	Selector string
}

// Patterns match names whatever their case. A * stands for any text.
type Patterns []string

func (p Patterns) match(names ...string) bool {
	for _, pattern := range p {
		for _, name := range names {
			if matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)); matches {
				return true
			}
		}
	}
	return false
}

func isWild(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Validate returns an error for a filter that a user must have mistyped.
func (f Filter) Validate() error {
	for _, pattern := range slices.Concat(f.SelectNamespaces, f.IgnoreNamespaces, f.SelectKinds, f.IgnoreKinds) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
	}
	for _, name := range f.SelectNamespaces {
		if !isWild(name) && validation.IsDNS1123Label(strings.ToLower(name)) != nil {
			return fmt.Errorf("%q cannot be the name of a namespace", name)
		}
	}
	if _, err := labels.Parse(f.Selector); err != nil {
		return fmt.Errorf("label selector %q: %w", f.Selector, err)
	}
	return nil
}

// PicksAllIn reports whether the filter leaves out nothing but events in a namespace, or for "" in the whole cluster.
func (f Filter) PicksAllIn(namespace string) bool {
	return f.Selector == "" && len(f.SelectKinds)+len(f.IgnoreKinds) == 0 &&
		f.wantsNamespace(namespace) && (namespace != "" || len(f.IgnoreNamespaces) == 0)
}

// PicksClusterWide reports whether the filter keeps what has neither a namespace nor labels, its kind aside.
func (f Filter) PicksClusterWide() bool { return f.Selector == "" && f.wantsNamespace("") }

func (r Resource) names() []string {
	names := append([]string{r.Kind, r.Resource}, r.ShortNames...)
	if r.Group != "" {
		names = append(names, r.Kind+"."+r.Group, r.String())
	}
	return names
}

func (f Filter) wantsKind(r Resource) bool {
	if len(f.SelectKinds) == 0 {
		return !r.isEvent() && !f.IgnoreKinds.match(r.names()...)
	}
	return f.SelectKinds.match(r.names()...) && !f.IgnoreKinds.match(r.names()...)
}

// wantsNamespace takes "" for an object that is in no namespace.
func (f Filter) wantsNamespace(name string) bool {
	if name == "" {
		return len(f.SelectNamespaces) == 0
	}
	return (len(f.SelectNamespaces) == 0 || f.SelectNamespaces.match(name)) && !f.IgnoreNamespaces.match(name)
}

// scopes returns the namespaces to list a resource in, where "" is the whole cluster. Namespaces that
// are named outright are listed one by one, which needs no rights outside them.
func (f Filter) scopes(r Resource) []string {
	switch {
	case !r.Namespaced && !f.wantsNamespace(""):
		return nil
	case len(f.SelectNamespaces) == 0 || slices.ContainsFunc(f.SelectNamespaces, isWild):
		return []string{""}
	}
	return f.namedNamespaces()
}

func (f Filter) namedNamespaces() (names []string) {
	for _, name := range f.SelectNamespaces {
		if name = strings.ToLower(name); !isWild(name) && f.wantsNamespace(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
