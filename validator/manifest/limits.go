package manifest

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// The limits on one document. An API server takes no object over 3 MB.
const (
	maxYAMLSize = 64 << 20
	maxJSONSize = 32 << 20
	maxDepth    = 1000
	// Aliases may add this many values, and this much text, to a document.
	maxAliasedValues = 250_000
	maxAliasedSize   = 16 << 20
)

// A limitError says why a document is refused unread. The document is not known to be wrong.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	// As an error from the start, it is not boxed anew for each line that is compared with it.
	errYAMLSize error = limitError(fmt.Sprintf("a YAML document of over %d MB: dump it with `-o json`, which is read as a stream", maxYAMLSize>>20))
	errJSONSize       = limitError(fmt.Sprintf("a JSON object of over %d MB, after which the file is not read", maxJSONSize>>20))
	errDepth          = limitError(fmt.Sprintf("nested more than %d levels deep", maxDepth))
	errAliases        = limitError("its aliases expand too far")
)

func (p *parsed) expandsTooFar() bool {
	return hasAliases(p.text) && p.root() != nil && new(expansion).exceeds(p.root(), false, 0)
}

// hasAliases reports whether text may refer to an anchor. It is cheap, and never wrong about a no.
func hasAliases(text []byte) bool { return marksName(text, '&') && marksName(text, '*') }

// marksName reports whether mark stands anywhere in text as it would before an anchor's name.
func marksName(text []byte, mark byte) bool {
	for {
		i := bytes.IndexByte(text, mark)
		if i < 0 || i+1 == len(text) {
			return false
		}
		if isNameByte(text[i+1]) && (i == 0 || !isLetter(text[i-1])) {
			return true
		}
		text = text[i+1:]
	}
}

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }

func isNameByte(b byte) bool { return isLetter(b) || '0' <= b && b <= '9' || b == '_' || b == '-' }

// An expansion measures what aliases add to a document, without expanding them.
type expansion struct{ values, size int }

// exceeds reports whether the aliases under node go past a limit.
func (e *expansion) exceeds(node *yaml.Node, aliased bool, depth int) bool {
	if aliased {
		e.values++
		e.size += len(node.Value)
		if e.values > maxAliasedValues || e.size > maxAliasedSize || depth > 2*maxDepth {
			return true
		}
	}
	if node.Alias != nil {
		return e.exceeds(node.Alias, true, depth+1)
	}
	for _, child := range node.Content {
		if e.exceeds(child, aliased, depth+1) {
			return true
		}
	}
	return false
}
