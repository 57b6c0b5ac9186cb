package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/finding"
)

// The limits on one document. An API server takes no object over 3 MB.
const (
	MaxYAMLSize   = 64 << 20
	maxJSONSize   = 32 << 20
	MaxObjectSize = 8 << 20
	maxDepth      = 1000
)

// These say why a document is refused unread. It is not known to be wrong.
var (
	// As an error from the start, it is not boxed anew for each line that is compared with it.
	errYAMLSize error = limits.Error(fmt.Sprintf(
		"a YAML document of over %d MB: dump it with `-o json`, which is read as a stream", MaxYAMLSize>>20))
	errJSONSize = limits.Error(fmt.Sprintf(
		"a JSON object of over %d MB, after which the file is not read: split it", maxJSONSize>>20))
	errObjectSize = limits.Error(fmt.Sprintf("a document of over %d MB that is not a List: split it", MaxObjectSize>>20))
	errDepth      = limits.Error(fmt.Sprintf("nested more than %d levels deep: flatten it", maxDepth))
	errAliases    = limits.ManifestAliases().Err()
	// errNoObject stands for a large document that is left unparsed, since it cannot be an object.
	errNoObject = errors.New(finding.NotKubernetes)
)

func (p *parsed) expandsTooFar() bool {
	return limits.MayHaveAliases(p.text) && limits.ManifestAliases().Check(p.root()) != nil
}

var headerKeys = []string{"apiVersion", "kind", "metadata"}

// whyLargeUnparsed returns the reason not to parse a document of over largeList bytes, which would take dozens
// of times its size in memory. has tests for a key at its top level.
func whyLargeUnparsed(size int, has func(key string) bool) error {
	switch {
	case !has("apiVersion") && !has("kind") && (size > MaxObjectSize || !has("metadata")):
		return errNoObject
	case size > MaxObjectSize && !has("items"):
		return errObjectSize
	}
	return nil
}

// whyYAMLUnparsed looks for the keys in the pieces of a text by their indentation.
func whyYAMLUnparsed(pieces [][]byte, size int) error {
	_, column, content := firstContent(pieces[0])
	isBlock := len(content) > 0 && content[0] != '{'
	return whyLargeUnparsed(size, func(key string) bool {
		return slices.ContainsFunc(pieces, func(piece []byte) bool {
			if mentions := bytes.Contains(piece, []byte(key)); !mentions || !isBlock {
				return mentions
			}
			for line := range bytes.Lines(piece) {
				if bytes.HasPrefix(bytes.TrimLeft(line[min(column-1, len(line)):], `"'`), []byte(key)) {
					return true
				}
			}
			return false
		})
	})
}

// startsSequence reports whether a document is a list at its top level, which no object is.
func startsSequence(text []byte) bool {
	_, _, content := firstContent(text)
	return bytes.HasPrefix(content, []byte("[")) || bytes.HasPrefix(content, []byte("- "))
}

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }
