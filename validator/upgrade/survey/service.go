package survey

import (
	"strconv"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	tolerateUnready        = "service.alpha.kubernetes.io/tolerate-unready-endpoints"
	tolerateUnreadyRemoved = 24
)

func (s *Survey) service(obj *object.Object) {
	isSet, _ := strconv.ParseBool(object.Field[string](obj.Content, "metadata", "annotations", tolerateUnready))
	if isSet && !object.Field[bool](obj.Content, "spec", "publishNotReadyAddresses") {
		s.add(obj, tolerateUnreadyRemoved, finding.RemovedAnnotation.At(
			object.NewPath("metadata", "annotations", tolerateUnready),
			"tolerate-unready-endpoints has no effect from Kubernetes 1.%d on", tolerateUnreadyRemoved).
			WithHint("set spec.publishNotReadyAddresses"))
	}
}
