package survey

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/csi-translation-lib/plugins"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

// A migration hands an in-tree plugin's work to a CSI driver, from the release that turns its feature gate on.
type migration struct {
	field, provisioner, driver string
	since                      schemas.Release
}

var migrations = []migration{
	{"cinder", plugins.CinderInTreePluginName, plugins.CinderDriverName, 21},
	{"awsElasticBlockStore", plugins.AWSEBSInTreePluginName, plugins.AWSEBSDriverName, 23},
	{"azureDisk", plugins.AzureDiskInTreePluginName, plugins.AzureDiskDriverName, 23},
	{"gcePersistentDisk", plugins.GCEPDInTreePluginName, plugins.GCEPDDriverName, 23},
	{"azureFile", plugins.AzureFileInTreePluginName, plugins.AzureFileDriverName, 24},
	{"vsphereVolume", plugins.VSphereInTreePluginName, plugins.VSphereDriverName, 25},
	{"portworxVolume", plugins.PortworxVolumePluginName, plugins.PortworxDriverName, 31},
}

func (s *Survey) volumes(obj *object.Object) {
	upgrade.EachVolume(obj.Content, func(volume object.Document, path func() object.Path) {
		for _, m := range migrations {
			if volume[m.field] != nil {
				s.needsDriver(obj, path().Child(m.field), m)
			}
		}
		s.shimSocket(obj, volume, path)
	})
}

func (s *Survey) storageClass(class *object.Object) {
	provisioner, path := object.Field[string](class.Content, "provisioner"), object.NewPath("provisioner")
	for _, plugin := range upgrade.RemovedPlugins {
		if plugin.Provisioner == provisioner {
			s.add(class, plugin.Removed, plugin.At(path).WithHint("give new claims a class of a CSI driver"))
		}
	}
	for _, m := range migrations {
		if m.provisioner == provisioner {
			s.needsDriver(class, path, m)
		}
	}
}

func (s *Survey) needsDriver(obj *object.Object, path object.Path, m migration) {
	found := finding.MissingCSIDriver.At(path, "from Kubernetes %s on, %s needs the CSI driver %s, which is not installed",
		m.since, m.provisioner, m.driver).WithHint("install the driver: it takes over these volumes as they are")
	s.locked(func() { s.ofDrivers[m.driver] = append(s.ofDrivers[m.driver], hazard(obj, m.since, found)) })
}

// missingDrivers makes its own lists, since a filter may have kept the drivers from the scan.
func (s *Survey) missingDrivers(ctx context.Context) (missing []Hazard, _ error) {
	// A driver need not have a CSIDriver, but each node that runs it says so.
	for _, kind := range []string{"CSIDriver", "CSINode"} {
		if len(s.ofDrivers) == 0 {
			break
		}
		listed, err := s.current.List(ctx, schema.GroupKind{Group: "storage.k8s.io", Kind: kind}, "")
		if err != nil {
			return nil, err
		}
		for _, obj := range listed {
			delete(s.ofDrivers, obj.Ref.Name)
			for _, driver := range object.Field[[]any](obj.Content, "spec", "drivers") {
				delete(s.ofDrivers, object.Field[string](driver, "name"))
			}
		}
	}
	for _, hazards := range s.ofDrivers {
		missing = append(missing, hazards...)
	}
	return missing, nil
}
