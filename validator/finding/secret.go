package finding

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/object"
)

// This file alone decides what is secret.

// Hidden is printed in place of what is secret.
const Hidden = "(hidden)"

// IsSecret reports whether the value at path in doc may be, or holds, a Secret's value.
// The path need not exist. With an empty one, it reports whether doc holds any.
func IsSecret(doc object.Document, path object.Path) bool {
	value, _ := path.Get(doc)
	return IsInSecret(doc, path) || holdsSecret(value)
}

// IsInSecret is IsSecret without a look below path. All of a Secret but its identity is secret, since a typo
// can put the data anywhere. So is what an override policy writes by path, since it may write it into a Secret.
func IsInSecret(doc object.Document, path object.Path) bool {
	if mayOverrideSecret(doc) && isOverrideValue(path) {
		return true
	}
	var node any = doc
	for depth := 0; ; depth++ {
		if fields, isMap := node.(object.Document); isMap && looksLikeSecret(fields, depth == 0) {
			return !isIdentity(path[depth:])
		}
		if depth == len(path) {
			return mentionsSecret(object.Field[string](node))
		}
		if isSecretField(object.Field[object.Document](node), path[depth].Key) {
			return true
		}
		node, _ = path[depth : depth+1].Get(node)
	}
}

// mayOverrideSecret reports whether doc is an override policy that is not known to select only other kinds.
func mayOverrideSecret(doc object.Document) bool {
	selectors := object.Field[[]any](doc, "spec", "resourceSelectors")
	isPolicy := strings.HasSuffix(object.Field[string](doc, "kind"), "OverridePolicy") ||
		object.Field[any](doc, "spec", "overrideRules") != nil
	return isPolicy && (len(selectors) == 0 || slices.ContainsFunc(selectors, mayBeSecretKind))
}

// mayBeSecretKind takes a selector or a patch's target, whose kind may be a pattern.
func mayBeSecretKind(selector any) bool {
	kind := object.Field[string](selector, "kind")
	return !plainKind.MatchString(kind) || isSecretKind(kind)
}

var plainKind = regexp.MustCompile(`^\w+$`)

func isSecretKind(kind string) bool {
	return Closest("Secret", []string{strings.TrimSuffix(kind, "List")}) != ""
}

// isSecretField reports whether all that a map has under key is secret, wherever the map is.
func isSecretField(fields object.Document, key string) bool {
	return key == "stringData" || key == "secretGenerator" || key == "users" && fields["kind"] == "Config" ||
		key == "patch" && fields["target"] != nil && mayBeSecretKind(fields["target"])
}

// isOverrideValue allows for an overrider whose name is misspelt or lost.
func isOverrideValue(path object.Path) bool {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(path, func(step object.PathStep) bool { return slices.Contains(keys, step.Key) })
	}
	if has("plaintext", "fieldOverrider") {
		return has("value") || !slices.Contains([]string{"operator", "path", "fieldPath", "subPath"}, path.Last().Key)
	}
	return has("value", "values") && !has("targetCluster", "resourceSelectors",
		"imageOverrider", "commandOverrider", "argsOverrider", "labelsOverrider", "annotationsOverrider")
}

// looksLikeSecret allows for a kind that is misspelt or lost. Within an object, it leaves out references to Secrets.
func looksLikeSecret(fields object.Document, isRoot bool) bool {
	kind, hasKind := fields["kind"].(string)
	_, hasData := fields["data"]
	_, hasStringData := fields["stringData"]
	switch secretType := object.Field[string](fields, "type"); {
	case hasKind && isSecretKind(kind):
		return isRoot || hasData || hasStringData || fields["metadata"] != nil
	case hasData && (secretType == "Opaque" || strings.HasPrefix(secretType, "kubernetes.io/")):
		return true
	case hasKind:
		return hasStringData
	case isRoot && fields["apiVersion"] == nil && len(fields) > 0:
		return true // a stray --- may have cut it off a Secret
	case (isRoot || fields["apiVersion"] != nil || fields["metadata"] != nil) && (hasData || hasStringData):
		return true
	}
	for key, value := range fields {
		if value == "Secret" && Closest("kind", []string{key}) != "" {
			return isRoot || hasData
		}
	}
	return false
}

func isIdentity(path object.Path) bool {
	switch path.String() {
	case "apiVersion", "kind", "type", "immutable", "metadata.name", "metadata.generateName", "metadata.namespace":
		return true
	}
	return path.Within(object.NewPath("metadata", "labels"))
}

var secretInText = regexp.MustCompile(`(?i)\bkind\\?["']?:\s*\\?["']?secrets?\b|\bstringData\b`)

// mentionsSecret finds a Secret that is embedded as text, as in a patch or an annotation.
func mentionsSecret(text string) bool {
	return (strings.Contains(text, "ecret") || strings.Contains(text, "stringData")) && secretInText.MatchString(text)
}

func holdsSecret(value any) bool {
	fields, isMap := value.(object.Document)
	if !isMap {
		return mentionsSecret(object.Field[string](value)) || slices.ContainsFunc(object.Field[[]any](value), holdsSecret)
	}
	for key, child := range fields {
		if isSecretField(fields, key) || holdsSecret(child) {
			return true
		}
	}
	return looksLikeSecret(fields, false) || mayOverrideSecret(fields)
}

const longestDataKey, longestMetadataKey = 253, 317

var (
	dataKey     = regexp.MustCompile(`^[-.\w]+$`)
	metadataKey = regexp.MustCompile(`^[-./:\w]+$`)
	// standardKeys are those that Kubernetes' own types of Secret have.
	standardKeys = []string{
		".dockercfg", ".dockerconfigjson", "ca.crt", "namespace", "password", "ssh-privatekey", "tls.crt", "tls.key",
		"token", "username",
	}
)

// IsSecretKey reports whether the last key of path may be a piece of a Secret's value. A line of an env file
// that has no "=", or only base64's padding, becomes a key with no value; so does text after a comma in braces.
func IsSecretKey(doc object.Document, path object.Path) bool {
	key := path.Last().Key
	value, isWritten := path.Get(doc)
	isMetadata := slices.Contains(path, object.PathStep{Key: "metadata"})
	switch {
	case !isWritten || len(path) == 0 || path.Last().IsIndex || slices.Contains(standardKeys, key):
		return false
	case isMetadata && len(key) <= longestMetadataKey && metadataKey.MatchString(key):
		return false
	case len(key) <= longestDataKey && dataKey.MatchString(key) &&
		!slices.Contains([]any{nil, "", "=", "PQ=="}, value):
		return false
	}
	return IsInSecret(doc, path) && (len(path) > 1 || Closest(key, []string{"data", "stringData", "metadata"}) == "")
}
