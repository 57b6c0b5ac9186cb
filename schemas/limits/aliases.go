package limits

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// deepestAlias ends the walk of an anchor that holds its own alias.
const deepestAlias = 2000

// Aliases measures what YAML aliases add, without expanding them. It adds up over all that it is given.
type Aliases struct {
	// MaxValues and MaxSize are how many values, and how many bytes of text, aliases may add.
	MaxValues, MaxSize int
	// InStrings also counts the aliases in strings that are themselves YAML, such as inline patches.
	InStrings bool

	values, size int
}

// ManifestAliases returns the limit for manifests, kustomizations and schemas.
func ManifestAliases() *Aliases { return &Aliases{MaxValues: 250_000, MaxSize: 16 << 20} }

// Err names the limit.
func (a *Aliases) Err() Error {
	return Error(fmt.Sprintf("its aliases expand too far: past the limit of %d values or %d MB",
		a.MaxValues, a.MaxSize>>20))
}

// Check returns Err if the aliases under node go past the limit.
func (a *Aliases) Check(node *yaml.Node) error {
	if node != nil && a.exceeds(node, false, 0) {
		return a.Err()
	}
	return nil
}

// CheckText is Check for each document of a text, as far as it parses.
func (a *Aliases) CheckText(text []byte) error {
	if a.textExceeds(text, 0) {
		return a.Err()
	}
	return nil
}

func (a *Aliases) textExceeds(text []byte, depth int) bool {
	// In double quotes, an escape may stand for any mark.
	if !MayHaveAliases(text) && (!a.InStrings || !bytes.Contains(text, []byte(`\`))) {
		return false
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return false
		}
		if document.Content[0].Kind != yaml.ScalarNode && a.exceeds(&document, false, depth) {
			return true
		}
	}
}

func (a *Aliases) exceeds(node *yaml.Node, aliased bool, depth int) bool {
	if aliased {
		a.values++
		a.size += len(node.Value)
		if a.values > a.MaxValues || a.size > a.MaxSize || depth > deepestAlias {
			return true
		}
	}
	if node.Alias != nil {
		return a.exceeds(node.Alias, true, depth+1)
	}
	if a.InStrings && node.Kind == yaml.ScalarNode {
		return a.textExceeds([]byte(node.Value), depth+1)
	}
	for _, child := range node.Content {
		if a.exceeds(child, aliased, depth+1) {
			return true
		}
	}
	return false
}

// MayHaveAliases reports whether UTF-8 text may refer to an anchor. It is cheap, and never wrong about a no.
func MayHaveAliases(text []byte) bool { return marksName(text, '&') && marksName(text, '*') }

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
