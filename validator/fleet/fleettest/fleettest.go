// Package fleettest makes a control plane out of a file, for tests that need no server.
package fleettest

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// Objects returns those of a file as a cluster would, with no source.
func Objects(t testing.TB, file string) (objects []*object.Object) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, obj := range manifest.Parse(file, text, nil) {
		objects = append(objects, object.New(obj.Content))
	}
	return objects
}

// ControlPlane returns the fleet that a file describes, and its other objects as templates with no bindings.
func ControlPlane(t testing.TB, file string) (*fleet.ControlPlane, fleet.TemplateLister) {
	t.Helper()
	objects, own := Objects(t, file), scope.Target{Schemas: schemas.Catalog(schemas.Newest)}
	var templates lister
	for _, obj := range objects {
		if template, err := fleet.Pack(obj.Content); err == nil && !karmada.IsFleetConfig(obj.Ref) {
			templates = append(templates, template)
		}
	}
	cache := &fleet.SchemaCache{Releases: scope.Releases{Store: &schemas.Store{}}}
	plane, _ := cache.ControlPlane(t.Context(), &validator.Validator{}, karmada.New(karmada.Newest, objects, nil),
		own, nil)
	return plane, templates
}

type lister []*fleet.PackedTemplate

func (l lister) Templates(_ context.Context, like object.Ref) ([]*fleet.PackedTemplate, error) {
	return slices.DeleteFunc(fleet.Named(l, like.Name), func(template *fleet.PackedTemplate) bool {
		return template.Ref.Kind != like.Kind || like.Namespace != "" && template.Ref.Namespace != like.Namespace
	}), nil
}

func (lister) Binding(object.Ref) object.Document { return nil }

func (lister) Bound() []object.Ref { return nil }
