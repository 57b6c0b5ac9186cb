package webhook

import (
	"context"
	"encoding/json"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/fleetvet/fleetvet/validator/fleet"
	"github.com/fleetvet/fleetvet/validator/karmada"
	"github.com/fleetvet/fleetvet/validator/object"
)

// addMaps gives a template an inert entry in each map that a stored override adds a key to. It denies nothing.
func (s *AdmissionServer) addMaps(_ context.Context, req request, _ time.Time) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{Allowed: true}
	if !req.mayChangeDeliveries() || karmada.IsPolicy(req.obj.Ref) {
		return response
	}
	doc := req.obj.Content
	if req.old != nil {
		doc = karmada.WithKeptMaps(doc, req.old.Content)
	}
	if s.cache.ready.Load() {
		doc = withNeededMaps(s.cache.current(), object.New(doc), req.old != nil)
	} else {
		response.Warnings = []string{"fleetvet did not add the maps that overrides need: " + uncheckedReasons[notReady]}
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	var patch []operation
	for _, change := range object.Changes(req.obj.Content, doc) {
		patch = append(patch, operation{"add", karmada.Pointer(change.Path.Keys()), change.New})
	}
	if patch != nil {
		response.Patch, _ = json.Marshal(patch) // it holds only maps and strings
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		s.metrics.mutated.Inc()
	}
	return response
}

// withNeededMaps provides a new template for every member, since its placement may come later. For one that runs
// it goes by the placement, since a new entry restarts the pods.
func withNeededMaps(plane *fleet.ControlPlane, obj *object.Object, isUpdate bool) object.Document {
	t := fleet.StoredTemplate(obj).Template
	if !plane.MayOverride(obj.Ref) {
		return obj.Content
	}
	if !isUpdate || !plane.Claims(t) {
		t.Binding, t.RequiredOn = object.Document{}, plane.Where(func(*karmada.Member) bool { return true })
	}
	doc, _ := plane.WithNeededMaps(t, isUpdate)
	return doc
}
