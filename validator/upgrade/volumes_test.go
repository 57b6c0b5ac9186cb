package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconversion "k8s.io/kubernetes/pkg/apis/core/v1"
	"sigs.k8s.io/yaml"
)

func TestRemovedPluginsAreAsKubernetesWarns(t *testing.T) {
	for _, plugin := range RemovedPlugins {
		var written corev1.Pod
		var pod core.Pod
		if err := yaml.UnmarshalStrict([]byte("spec: {volumes: [{"+plugin.Field+": {}}]}"), &written); err != nil {
			t.Fatal(err)
		}
		if err := coreconversion.Convert_v1_Pod_To_core_Pod(&written, &pod, nil); err != nil {
			t.Fatal(err)
		}
		warnings := podutil.GetWarningsForPod(t.Context(), &pod, nil)
		if !slices.ContainsFunc(warnings, func(text string) bool {
			return strings.HasSuffix(text, fmt.Sprintf(" in v%s+", plugin.Removed))
		}) {
			t.Errorf("%s is listed as removed in %s, but Kubernetes says %q", plugin.Field, plugin.Removed, warnings)
		}
	}
}
