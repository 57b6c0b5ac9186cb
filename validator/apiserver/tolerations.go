package apiserver

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
)

// addDefaultTolerations runs the one admission plugin that changes an object the same way on every cluster.
func addDefaultTolerations(obj runtime.Object) error {
	pod, isPod := obj.(*core.Pod)
	if !isPod {
		return nil
	}
	plugin := defaulttolerationseconds.NewDefaultTolerationSeconds()
	plugin.InspectFeatureGates(nil) // it reads none, but sets itself up there
	return plugin.Admit(context.Background(), admission.NewAttributesRecord(pod, nil, core.Kind("Pod").WithVersion("v1"),
		pod.Namespace, pod.Name, core.Resource("pods").WithVersion("v1"), "", admission.Create, nil, false, nil), nil)
}
