package manifest

import (
	"maps"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

func isSOPS(value any) bool {
	return finding.Field[string](value, "sops", "mac") != "" || finding.Field[string](value, "sops", "version") != ""
}

// withoutSOPS drops the key that decrypting removes. Encrypted values stay as they are.
func withoutSOPS(content finding.Document) finding.Document {
	if isSOPS(content) {
		content = maps.Clone(content)
		delete(content, "sops")
	}
	return content
}

func hasEncryptedKind(ref finding.Object) bool {
	return strings.HasPrefix(ref.APIVersion, "ENC[") || strings.HasPrefix(ref.Kind, "ENC[")
}
