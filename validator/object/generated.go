package object

import "strings"

// WithoutHash returns a name without the hash of the content that a Kustomize generator appends, if it ends in one.
func WithoutHash(name string) string {
	const length, alphabet = 10, "2456789bcdfghkmt"
	if at := len(name) - length - 1; at > 0 && name[at] == '-' && strings.Trim(name[at+1:], alphabet) == "" {
		return name[:at]
	}
	return name
}
