package fleet

import (
	"fmt"
	"path"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// MutatingWebhooks stands for the objects among which the webhook's mutating path is registered.
var MutatingWebhooks = object.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: "MutatingWebhookConfiguration"}

// MapsResources returns the resources, as group/resource, for which some objects register the webhook that gives
// templates the maps which overrides need.
func MapsResources(objects []*object.Object) (resources []string) {
	for _, obj := range objects {
		for _, webhook := range object.Field[[]any](obj.Content, "webhooks") {
			if obj.Ref.Kind != MutatingWebhooks.Kind || object.Field[string](webhook, "name") != "maps.webhook.fleetvet" {
				continue
			}
			for _, rule := range object.Field[[]any](webhook, "rules") {
				for _, group := range object.Field[[]any](rule, "apiGroups") {
					for _, resource := range object.Field[[]any](rule, "resources") {
						resources = append(resources, fmt.Sprint(group, "/", resource))
					}
				}
			}
		}
	}
	return resources
}

func (p *ControlPlane) addsMapsTo(ref object.Ref) bool {
	return slices.ContainsFunc(p.MapsResources, func(pattern string) bool {
		kind, _ := p.Target.Schemas.Lookup(ref.APIVersion, ref.Kind)
		if kind == nil {
			return false
		}
		matches, _ := path.Match(pattern, ref.Group()+"/"+kind.Resource)
		return matches
	})
}

// addMaps gives the template what that webhook does. That takes a write after the override is stored,
// so there is a warning unless one is known to come.
func (d *dispatch) addMaps() {
	t := &d.template
	stored, fixed := d.WithNeededMaps(t.Template, t.Was != nil || !t.IsFromFile)
	isWritten := t.IsFromFile && (t.Was == nil || !object.Equal(t.Was.Stored["spec"], t.Stored["spec"]))
	for _, note := range fixed {
		if isWritten && (note.Policy.Source == nil || !d.Target.Schemas.Live && t.Was == nil ||
			t.Was != nil && t.Was.Plane.Policy(note.Policy) != nil) {
			continue
		}
		note.Severity, note.Fix = finding.Warning, nil
		note.Message = "the override fails on it until its next update, when the webhook adds " + note.Path.String()
		note.Hint = "once the policy is stored, touch it: " +
			"kubectl annotate --overwrite KIND NAME fleetvet.io/touched=$(date +%s)"
		d.add(note)
	}
	t.Stored = stored
}
