package gitops

import (
	"encoding/base64"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A DataEntry is one key of a ConfigMap or a Secret.
type DataEntry struct {
	Text string
	Path object.Path
	// IsEncrypted says that only the cluster can read it.
	IsEncrypted bool
}

// DataOf returns the entries of a ConfigMap or a Secret, as a client reads them.
func DataOf(obj *object.Object) map[string]DataEntry {
	entries := map[string]DataEntry{}
	for _, field := range []string{"data", "stringData"} {
		for key, value := range object.Field[object.Document](obj.Content, field) {
			entry := DataEntry{Text: object.Field[string](value), Path: object.NewPath(field, key)}
			if obj.Ref.Kind == "Secret" && field == "data" {
				text, err := base64.StdEncoding.DecodeString(entry.Text)
				entry.Text, entry.IsEncrypted = string(text), err != nil
			}
			// A generator may have read a whole file that is encrypted.
			entry.IsEncrypted = entry.IsEncrypted || strings.Contains(entry.Text, "ENC[")
			entries[key] = entry
		}
	}
	return entries
}
