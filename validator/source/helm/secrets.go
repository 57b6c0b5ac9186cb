package helm

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// shortestSecret is the length below which a value is likelier to be in a text by chance.
const shortestSecret = 6

func appendSecret(texts []string, text string) []string {
	if len(text) < shortestSecret {
		return texts
	}
	return append(texts, text, base64.StdEncoding.EncodeToString([]byte(text)))
}

// secretValues returns those of the layers that are secret.
func (r *rendering) secretValues() (texts []string) {
	for _, layer := range r.Values {
		if layer.IsSecret {
			object.Walk(layer.Values, func(_ object.Path, value any) {
				texts = appendSecret(texts, object.Field[string](value))
			})
		}
	}
	return texts
}

// findSecrets adds the data of the release's Secrets, which another object may have too.
func (r *rendering) findSecrets() []string {
	texts := r.secretValues()
	for _, obj := range r.objects {
		if obj.ref.GroupKind() != secretKind {
			continue
		}
		for _, value := range object.Field[object.Document](obj.again().Content, "data") {
			plain, _ := base64.StdEncoding.DecodeString(object.Field[string](value))
			texts = appendSecret(appendSecret(texts, string(plain)), object.Field[string](value))
		}
		for _, value := range object.Field[object.Document](obj.again().Content, "stringData") {
			texts = appendSecret(texts, object.Field[string](value))
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { // a name is there for all to see
		return slices.ContainsFunc(r.objects, func(obj *renderedObject) bool { return strings.Contains(obj.ref.Name, text) })
	})
}
