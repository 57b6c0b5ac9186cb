// Package survey finds what an upgrade breaks in a live cluster and no API server would refuse: nodes, storage drivers,
// references to removed APIs, and the move from PodSecurityPolicy to Pod Security.
package survey

import (
	"context"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/apiserver/controller"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/memo"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// A Hazard is a finding that holds from some release on, which may be today's or an earlier one.
type Hazard struct {
	finding.Finding
	Since schemas.Release
}

// A Survey is of one cluster. It keeps no object, and is safe for concurrent use.
type Survey struct {
	today   *schemas.Set
	current scope.Lister

	ends      memo.Map[[2]string, schemas.Release]
	groupEnds memo.Map[[2]string, schemas.Release]
	resources func() map[string][]*schemas.Kind

	mu      sync.Mutex
	hazards []Hazard
	nodes   nodeFacts
	// ofRoles and ofDrivers wait for what the nodes show, and for the list of CSI drivers.
	ofRoles   []Hazard
	ofDrivers map[string][]Hazard
}

// New starts the survey of a cluster that serves today, and holds current.
func New(today *schemas.Set, current scope.Lister) *Survey {
	s := &Survey{today: today, current: current, ofDrivers: map[string][]Hazard{}}
	s.resources = sync.OnceValue(s.kindsByResource)
	return s
}

// Add looks at a stored object.
func (s *Survey) Add(obj *object.Object) {
	s.owners(obj)
	if !schemas.IsBuiltInGroup(obj.Ref.Group()) || controller.IsSpokenFor(obj.Content) {
		return
	}
	s.volumes(obj)
	s.admissionRules(obj)
	switch obj.Ref.Kind {
	case "Node":
		s.node(obj)
	case "StorageClass":
		s.storageClass(obj)
	case "CustomResourceDefinition":
		s.storedVersions(obj)
	case "HorizontalPodAutoscaler":
		s.autoscaler(obj)
	case "Role", "ClusterRole":
		s.role(obj)
	case "Service":
		s.service(obj)
	case "RuntimeClass":
		s.placement(obj, object.NewPath("scheduling"))
	default:
		if spec := object.PodSpecPath(obj.Ref.Kind); spec != nil {
			s.placement(obj, spec)
		}
	}
}

// Hazards returns what was found, once every object has been added.
// The error says that the CSI drivers could not be listed, so that the volumes which need one are left out.
func (s *Survey) Hazards(ctx context.Context) ([]Hazard, error) {
	missing, err := s.missingDrivers(ctx)
	return slices.Concat(s.hazards, s.lostRoles(), missing), err
}

func (s *Survey) add(obj *object.Object, since schemas.Release, found finding.Finding) {
	s.locked(func() { s.hazards = append(s.hazards, hazard(obj, since, found)) })
}

func hazard(obj *object.Object, since schemas.Release, found finding.Finding) Hazard {
	found.Object = obj.Ref
	return Hazard{found, since}
}

func (s *Survey) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func stringsAt(root any, keys ...string) (texts []string) {
	for _, item := range object.Field[[]any](root, keys...) {
		texts = append(texts, object.Field[string](item))
	}
	return texts
}
