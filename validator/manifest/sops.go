package manifest

import (
	"maps"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

func isSOPS(value any) bool {
	return object.Field[string](value, "sops", "mac") != "" || object.Field[string](value, "sops", "version") != ""
}

// withoutSOPS drops the key that decrypting removes. Encrypted values stay as they are.
func withoutSOPS(content object.Document) object.Document {
	if isSOPS(content) {
		content = maps.Clone(content)
		delete(content, "sops")
	}
	return content
}

func hasEncryptedKind(ref object.Ref) bool {
	return strings.HasPrefix(ref.APIVersion, "ENC[") || strings.HasPrefix(ref.Kind, "ENC[")
}
