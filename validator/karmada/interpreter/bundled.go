package interpreter

import (
	"io/fs"
	"path"

	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/thirdparty/resourcecustomizations"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/fleetvet/fleetvet/validator/object"
)

// bundledScripts reads only the file of the one kind, which Karmada keeps under its group, version and name.
func bundledScripts(asked question) []*script {
	file := path.Join(asked.kind.Group, asked.kind.Version, asked.kind.Kind, "customizations.yaml")
	text, err := resourcecustomizations.Embedded.ReadFile(file)
	var doc object.Document
	if err != nil || yaml.Unmarshal(text, &doc) != nil {
		return nil
	}
	scripts := scriptsIn([]*object.Object{object.New(doc)}, asked)
	for _, each := range scripts {
		each.source, each.at = nil, nil
	}
	return scripts
}

func bundledGroups() (groups []string) {
	entries, _ := fs.ReadDir(resourcecustomizations.Embedded, ".") // it is built in
	for _, entry := range entries {
		if entry.IsDir() {
			groups = append(groups, entry.Name())
		}
	}
	return groups
}
