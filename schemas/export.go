package schemas

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// Export writes a strict, standalone JSON Schema for each served kind into a folder, named
// as kubeconform's {{.ResourceKind}}{{.KindSuffix}}.json. It returns how many it wrote.
// Where two groups would share a name, the second goes to GROUP/KIND_VERSION.json.
func (s *Set) Export(folder string) (written int, err error) {
	taken := map[string]bool{}
	for kind := range s.Kinds() {
		if !kind.Served() || kind.Custom == nil && kind.Definition == "" || !plainAPI.MatchString(kind.String()) {
			continue
		}
		fields := fieldsOf(kind.API)
		name := fields.ResourceKind + fields.KindSuffix + ".json"
		if taken[name] {
			name = filepath.Join(fields.Group, fields.ResourceKind+"_"+fields.ResourceAPIVersion+".json")
		}
		taken[name] = true
		if err := kind.export(filepath.Join(folder, name)); err != nil {
			return written, fmt.Errorf("export %s: %w", kind, err)
		}
		written++
	}
	return written, nil
}

func (k *Kind) export(file string) error {
	root, err := k.root()
	if err != nil {
		return err
	}
	schema := standalone(root)
	schema[kindsExtension] = []map[string]string{{"group": k.Group(), "version": k.Version(), "kind": k.Kind}}
	text, err := json.Marshal(schema)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
