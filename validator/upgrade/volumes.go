package upgrade

import (
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A RemovedPlugin is an in-tree volume plugin that no CSI driver stands in for.
type RemovedPlugin struct {
	// Field names it in a volume, and Provisioner in a StorageClass.
	Field, Provisioner string
	Removed            schemas.Release
}

// RemovedPlugins has the releases that Kubernetes' own warnings give. A test holds it to them.
var RemovedPlugins = []RemovedPlugin{
	{"photonPersistentDisk", "kubernetes.io/photon-pd", 16},
	{"scaleIO", "kubernetes.io/scaleio", 22},
	{"flocker", "kubernetes.io/flocker", 25},
	{"quobyte", "kubernetes.io/quobyte", 25},
	{"storageos", "kubernetes.io/storageos", 25},
	{"glusterfs", "kubernetes.io/glusterfs", 26},
	{"cephfs", "kubernetes.io/cephfs", 31},
	{"rbd", "kubernetes.io/rbd", 31},
	{"gitRepo", "kubernetes.io/git-repo", 33},
}

// At is the finding for a use of the plugin.
func (p RemovedPlugin) At(path object.Path) finding.Finding {
	if p.Field == "gitRepo" { // its feature gate is locked only later
		return finding.RemovedVolumePlugin.At(path, "the gitRepo volume plugin is off from Kubernetes %s on", p.Removed).
			WithHint("clone into an emptyDir from an init container: a pod with this volume does not start")
	}
	return finding.RemovedVolumePlugin.At(path, "the %s volume plugin was removed in Kubernetes %s", p.Field, p.Removed).
		WithHint("move the data to a volume of a CSI driver: nothing provisions or mounts this type any more")
}

// EachVolume visits the volumes of a built-in workload, or the spec of a PersistentVolume.
// It makes a path only on demand, since most volumes need none.
func EachVolume(doc object.Document, visit func(volume object.Document, path func() object.Path)) {
	kind := object.Field[string](doc, "kind")
	if kind == "PersistentVolume" {
		visit(object.Field[object.Document](doc, "spec"), func() object.Path { return object.NewPath("spec") })
	} else if specPath := object.PodSpecPath(kind); specPath != nil {
		spec, _ := specPath.Get(doc)
		for i, volume := range object.Field[[]any](spec, "volumes") {
			visit(object.Field[object.Document](volume), func() object.Path { return specPath.Child("volumes").Item(i) })
		}
	}
}

// RemovedVolumes returns a finding for each volume of a built-in object whose plugin a release lacks.
func RemovedVolumes(doc object.Document, release schemas.Release) (findings []finding.Finding) {
	EachVolume(doc, func(volume object.Document, path func() object.Path) {
		for _, plugin := range RemovedPlugins {
			if plugin.Removed <= release && volume[plugin.Field] != nil {
				findings = append(findings, plugin.At(path().Child(plugin.Field)))
			}
		}
	})
	return findings
}

// WithoutDeprecations takes out the findings that call a field deprecated, where another says that it is gone.
func WithoutDeprecations(findings, gone []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(found finding.Finding) bool {
		return (found.Rule == finding.DeprecatedField || found.Rule == finding.ServerWarning) &&
			slices.ContainsFunc(gone, func(other finding.Finding) bool {
				// Kubernetes' warning spells storageos in another case, so its path may end at the volume.
				return slices.Equal(found.Path, other.Path) || found.Breaks() && found.Path.Within(other.Path.Parent())
			})
	})
}
