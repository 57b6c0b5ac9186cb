package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/cluster"
	"github.com/fleetvet/fleetvet/validator/object"
)

// idleAge is how long a kind stays cached after the last policy or review has asked for it.
const idleAge = 10 * time.Minute

// templateFeeds has a feed for each kind of template that is asked for.
type templateFeeds struct {
	mu    sync.Mutex
	feeds map[schema.GroupVersionResource]*templateFeed
}

type templateFeed struct {
	*feed[*validator.Packed]
	asked time.Time
}

// templatesOf starts the feed if need be. It returns nil for a kind that the control plane does not serve.
func (m *mirror) templatesOf(kind object.Ref) *feed[*validator.Packed] {
	resource, isServed := m.resource(kind)
	if !isServed {
		return nil
	}
	t := &m.templates
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.feeds == nil {
		t.feeds = map[schema.GroupVersionResource]*templateFeed{}
	}
	if t.feeds[resource.GroupVersionResource] == nil {
		t.feeds[resource.GroupVersionResource] = &templateFeed{feed: follow(m, resource, plan[*validator.Packed]{keep: validator.Pack})}
	}
	t.feeds[resource.GroupVersionResource].asked = time.Now()
	return t.feeds[resource.GroupVersionResource].feed
}

// followTemplates watches the kinds that policies select or that are bound, and lets go of those long unused.
func (m *mirror) followTemplates() {
	for _, kind := range append(m.current().Selected(), stock{mirror: m}.Bound()...) {
		m.templatesOf(kind)
	}
	t := &m.templates
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, f := range t.feeds {
		if time.Since(f.asked) > idleAge {
			f.stop()
			delete(t.feeds, key)
			m.metrics.cached.DeleteLabelValues(f.resource.String())
			m.metrics.failing.DeleteLabelValues(f.resource.String())
		}
	}
}

func (t *templateFeeds) health() (all []*health) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.feeds {
		all = append(all, f.health)
	}
	return all
}

// A binding is a template's placement as JSON, of which a fleet has far fewer than it has templates.
type binding struct {
	template  object.Ref
	placement unique.Handle[string]
}

const byTemplate, byKind = "template", "kind"

var bindingPlan = plan[binding]{
	keep: func(content object.Document) (binding, error) {
		template, placement := validator.BindingOf(content)
		text, err := json.Marshal(placement)
		return binding{template, unique.Make(string(text))}, err
	},
	indexes: map[string]func(binding) string{
		byTemplate: func(b binding) string { return templateKey(b.template) },
		byKind:     func(b binding) string { return b.template.APIVersion + " " + b.template.Kind },
	},
}

func templateKey(template object.Ref) string { return template.Group() + " " + template.String() }

// stock is the mirror as one review sees it.
type stock struct {
	*mirror
	// patience is when the review stops waiting for kinds that were not watched before.
	patience time.Time
}

// Templates implements [validator.Stock]. Its errors are fit for any requester.
func (s stock) Templates(ctx context.Context, like object.Ref) ([]*validator.Packed, error) {
	f := s.templatesOf(like)
	if f == nil {
		if s.live.Load().Schemas.Unread[like.APIVersion] != nil {
			return nil, errors.New("their API does not answer")
		}
		return nil, nil
	}
	ctx, cancel := context.WithDeadline(ctx, s.patience)
	defer cancel()
	isSettled := until(ctx, quickTick, f.settled)
	switch err := f.failed(); {
	case !isSettled:
		return nil, errors.New("they are still being read")
	case apierrors.IsForbidden(err):
		return nil, errors.New("it may not watch " + f.resource.String())
	case err != nil:
		return nil, errors.New(f.resource.String() + " cannot be watched")
	case like.Name != "" && (like.Namespace != "" || !f.resource.Namespaced):
		return f.named(like.Namespace, like.Name), nil
	case like.Namespace != "":
		return f.where(cache.NamespaceIndex, like.Namespace), nil
	}
	return slices.DeleteFunc(f.all(), func(template *validator.Packed) bool { return like.Name != "" && template.Ref.Name != like.Name }), nil
}

// Binding implements [validator.Stock].
func (s stock) Binding(template object.Ref) object.Document {
	for _, f := range s.bindings {
		if found := f.where(byTemplate, templateKey(template)); len(found) > 0 {
			placement, _ := cluster.Decode([]byte(found[0].placement.Value())) // it was encoded here
			return placement
		}
	}
	return nil
}

// Bound implements [validator.Stock].
func (s stock) Bound() (kinds []object.Ref) {
	for _, f := range s.bindings {
		for _, key := range f.informer.GetIndexer().ListIndexFuncValues(byKind) {
			apiVersion, kind, _ := strings.Cut(key, " ")
			kinds = append(kinds, object.Ref{APIVersion: apiVersion, Kind: kind})
		}
	}
	return kinds
}
