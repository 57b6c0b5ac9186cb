package apiserver

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubernetes/pkg/apis/batch"

	"github.com/fleetvet/fleetvet/validator/object"
)

// These are the defaults of older servers.

// hostPorts gives each port of a pod template on the host's network its own number as hostPort.
func hostPorts(hostNetwork site) (filled object.Document) {
	if hostNetwork.value != true {
		return nil
	}
	var containerPorts tree[struct{}]
	containerPorts.add(place("container ports[]").in(schema.GroupVersionKind{Kind: object.RefOf(hostNetwork.doc).Kind},
		false)[0], struct{}{})
	containerPorts.each(hostNetwork.doc, func(_ struct{}, port site) {
		if number := object.Field[int64](port.value, "containerPort"); len(validation.IsValidPortNum(int(number))) == 0 &&
			object.Field[int64](port.value, "hostPort") == 0 {
			if filled == nil {
				filled = hostNetwork.doc
			}
			filled = port.path.Child("hostPort").Set(filled, number)
		}
	})
	return filled
}

// firstOnly cuts a list of addresses down to the one of a cluster with a single IP family.
func firstOnly(at site) object.Document {
	if list := object.Field[[]any](at.value); len(list) > 1 {
		return at.path.Set(at.doc, list[:1])
	}
	return nil
}

func asWritten(stored site, written object.Document) object.Document {
	value, _ := stored.path.Get(written)
	return stored.path.Set(stored.doc, value)
}

func noPolicyOfClusterIP(stored site, _ object.Document) object.Document {
	if serviceType(stored.doc) == corev1.ServiceTypeClusterIP {
		return stored.path.Delete(stored.doc)
	}
	return stored.doc
}

var oldJobLabels = map[string]string{batchv1.ControllerUidLabel: batch.LegacyControllerUidLabel,
	batchv1.JobNameLabel: batch.LegacyJobNameLabel}

// unprefixedJobLabels leaves a Job with only the old names of the labels that the server makes up.
func unprefixedJobLabels(label site, written object.Document) object.Document {
	oldName := oldJobLabels[label.path.Last().Key]
	_, isWritten := label.path.Get(written)
	isCopied := label.path.Within(object.NewPath("metadata")) &&
		object.Field[any](written, "spec", "template", "metadata", "labels", label.path.Last().Key) != nil
	if isWritten || isCopied || oldName == "" {
		return label.doc
	}
	return label.path.Parent().Child(oldName).Set(label.path.Delete(label.doc), label.value)
}
