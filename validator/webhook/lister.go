package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// idleAge is how long a kind stays cached after the last policy or review has asked for it.
const idleAge = 10 * time.Minute

// templateInformers has an informer for each kind of template that is asked for.
type templateInformers struct {
	mu        sync.Mutex
	informers map[schema.GroupVersionResource]*templateInformer
}

type templateInformer struct {
	*cluster.Informer[*fleet.PackedTemplate]
	lastUsed time.Time
}

// templatesOf starts the informer if need be. It returns nil for a kind that the control plane does not serve.
func (c *controlPlaneCache) templatesOf(kind object.Ref) *cluster.Informer[*fleet.PackedTemplate] {
	resource, isServed := c.resource(kind)
	if !isServed {
		return nil
	}
	t := &c.templates
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.informers == nil {
		t.informers = map[schema.GroupVersionResource]*templateInformer{}
	}
	if t.informers[resource.GroupVersionResource] == nil {
		packed := cluster.InformerOptions[*fleet.PackedTemplate]{Transform: fleet.Pack}
		t.informers[resource.GroupVersionResource] = &templateInformer{Informer: startInformer(c, resource, packed)}
	}
	t.informers[resource.GroupVersionResource].lastUsed = time.Now()
	return t.informers[resource.GroupVersionResource].Informer
}

// followTemplates watches the kinds that policies select or that are bound, and lets go of those long unused.
func (c *controlPlaneCache) followTemplates() {
	selected := c.current().SelectedKinds(func(*karmada.Policy) bool { return true })
	selected = append(selected, object.Ref{APIVersion: "v1", Kind: "Namespace"})
	for _, kind := range append(selected, cacheLister{controlPlaneCache: c}.Bound()...) {
		c.templatesOf(kind)
	}
	t := &c.templates
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, f := range t.informers {
		if time.Since(f.lastUsed) > idleAge {
			f.Stop()
			delete(t.informers, key)
			c.metrics.cached.DeleteLabelValues(f.Resource.String())
			c.metrics.failing.DeleteLabelValues(f.Resource.String())
		}
	}
}

func (t *templateInformers) watches() (all []*cluster.Watch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.informers {
		all = append(all, f.Watch)
	}
	return all
}

// A binding is a template's placement as JSON, of which a fleet has far fewer than it has templates.
type binding struct {
	template  object.Ref
	placement unique.Handle[string]
}

const byTemplate, byKind = "template", "kind"

var bindingOptions = cluster.InformerOptions[binding]{
	Transform: func(content object.Document) (binding, error) {
		template, placement := fleet.BindingOf(content)
		text, err := json.Marshal(placement)
		return binding{template, unique.Make(string(text))}, err
	},
	Indexers: map[string]func(binding) string{
		byTemplate: func(b binding) string { return templateKey(b.template) },
		byKind:     func(b binding) string { return b.template.APIVersion + " " + b.template.Kind },
	},
}

func templateKey(template object.Ref) string { return template.Group() + " " + template.String() }

// A cacheLister is the cache as one review sees it.
type cacheLister struct {
	*controlPlaneCache
	// syncDeadline is when the review stops waiting for kinds that were not watched before.
	syncDeadline time.Time
}

// Templates implements [fleet.TemplateLister]. Its errors are fit for any requester.
func (l cacheLister) Templates(ctx context.Context, like object.Ref) ([]*fleet.PackedTemplate, error) {
	f := l.templatesOf(like)
	if f == nil {
		if l.live.Load().Schemas.Unread[like.APIVersion] != nil {
			return nil, errors.New("their API does not answer")
		}
		return nil, nil
	}
	ctx, cancel := context.WithDeadline(ctx, l.syncDeadline)
	defer cancel()
	isSettled := until(ctx, quickTick, f.HasSettled)
	switch err := f.Err(); {
	case !isSettled:
		return nil, errors.New("they are still being read")
	case apierrors.IsForbidden(err):
		return nil, errors.New("it may not watch " + f.Resource.String())
	case err != nil:
		return nil, errors.New(f.Resource.String() + " cannot be watched")
	case like.Name != "" && (like.Namespace != "" || !f.Resource.Namespaced):
		return f.ByName(like.Namespace, like.Name), nil
	case like.Namespace != "":
		return f.ByIndex(cache.NamespaceIndex, like.Namespace), nil
	}
	return fleet.Named(f.List(), like.Name), nil
}

// Binding implements [fleet.TemplateLister].
func (l cacheLister) Binding(template object.Ref) object.Document {
	for _, f := range l.bindings {
		if found := f.ByIndex(byTemplate, templateKey(template)); len(found) > 0 {
			return l.decoded(found[0].placement)
		}
	}
	return nil
}

func (c *controlPlaneCache) decoded(text unique.Handle[string]) object.Document {
	placement, isKnown := c.placements.Get(text)
	if !isKnown {
		placement, _ = cluster.Decode([]byte(text.Value())) // it was encoded here
		c.placements.Add(text, placement)
	}
	return object.Field[object.Document](placement)
}

// Bound implements [fleet.TemplateLister].
func (l cacheLister) Bound() (kinds []object.Ref) {
	for _, f := range l.bindings {
		for _, key := range f.Indexer().ListIndexFuncValues(byKind) {
			apiVersion, kind, _ := strings.Cut(key, " ")
			kinds = append(kinds, object.Ref{APIVersion: apiVersion, Kind: kind})
		}
	}
	return kinds
}
