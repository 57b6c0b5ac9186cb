package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fleetvet/fleetvet/validator/manifest"
)

// The schemas of CRDs are most of what real overlays hold, and Kustomize copies each node once for every level above
// it. Nothing can change a schema without naming its key, so a build that does not gets a token in its place.

const (
	schemaKey   = "openAPIV3Schema"
	tokenPrefix = "fleetvet-schema-"
)

var (
	schemaLine = regexp.MustCompile(`^ +` + schemaKey + `:\s*$`)
	// errNeedsSchemas says that a build has to be done again, with nothing left out.
	errNeedsSchemas = errors.New("the build needs the schemas")
)

// hollow returns a file's text with tokens for its schemas, and all else on the same lines.
func (l *library) hollow(p *part) (text []byte) {
	if p.isUTF16() || !slices.ContainsFunc(p.Heads(), func(h manifest.Head) bool {
		return h.Kind == "CustomResourceDefinition"
	}) {
		return p.raw
	}
	for rest := p.raw; ; {
		at := bytes.Index(rest, []byte(schemaKey+":"))
		lineStart, lineLength := bytes.LastIndexByte(rest[:max(at, 0)], '\n')+1, bytes.IndexByte(rest[max(at, 0):], '\n')
		if at < 0 || lineLength < 0 {
			return append(text, rest...)
		}
		start := at + lineLength + 1
		block := blockAt(rest[start:], at-lineStart)
		token := fmt.Sprintf("%s%016x", tokenPrefix, manifest.DigestOfJSON(block))
		if !schemaLine.Match(rest[lineStart:start]) || l.schemas.Get(token, func() []byte { return schemaOf(block) }) == nil {
			text, rest = append(text, rest[:start]...), rest[start:]
			continue
		}
		text = fmt.Appendf(append(text, rest[:at]...), "%s: %s\n", schemaKey, token)
		text, rest = append(text, bytes.Repeat([]byte("\n"), bytes.Count(block, []byte("\n")))...), rest[start+len(block):]
	}
}

// blockAt returns the lines that a text starts with, as far as they are deeper than indent.
func blockAt(text []byte, indent int) []byte {
	length := 0
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 && len(line)-len(bytes.TrimLeft(line, " ")) <= indent {
			break
		}
		length += len(line)
	}
	return text[:length]
}

// schemaOf returns a block as JSON, or nil if it does not stand alone.
func schemaOf(block []byte) []byte {
	var document yamlv3.Node
	if yamlv3.Unmarshal(block, &document) != nil || len(document.Content) != 1 ||
		document.Content[0].Kind != yamlv3.MappingNode || hasAnchor(&document) {
		return nil
	}
	text, _ := toJSON(kyaml.NewRNode(document.Content[0])) // the build will say why not
	return text
}

func hasAnchor(node *yamlv3.Node) bool {
	return node.Anchor != "" || node.Tag == "!!merge" || slices.ContainsFunc(node.Content, hasAnchor)
}

// refill puts the schemas back into a built object.
func (l *library) refill(built []byte) (text []byte, _ error) {
	const field, tokenLength = `"` + schemaKey + `":`, len(tokenPrefix) + 16
	for {
		at := bytes.Index(built, []byte(tokenPrefix))
		if at < 0 {
			return append(text, built...), nil
		}
		token := built[at:min(at+tokenLength, len(built))]
		schema := l.schemas.Get(string(token), func() []byte { return nil })
		// A token may have been put in a string, or before the rest of its block.
		if schema == nil || !bytes.HasSuffix(built[:at], []byte(field+`"`)) || built[at+len(token)] != '"' {
			return nil, errNeedsSchemas
		}
		text, built = append(append(text, built[:at-1]...), schema...), built[at+len(token)+1:]
	}
}

// textOf returns what Kustomize gets of a file that is no kustomization.
func (f *overlayFiles) textOf(p *part) []byte {
	l := f.overlay.library
	if f.keepsSchemas || !p.Mentions(schemaKey) || l.data.at(l.RealPath(p.name)) ||
		!slices.ContainsFunc(f.overlay.chain, func(k *kustomization) bool { return k.lists()[p] }) {
		return f.noted(p.raw)
	}
	text := l.hollowed.Get(p, func() []byte { return l.hollow(p) })
	f.isHollow = f.isHollow || len(text) != len(p.raw)
	return text
}

// noted takes a text that is no resource, and so may change a schema.
func (f *overlayFiles) noted(text []byte) []byte {
	f.namesSchemas = f.namesSchemas || bytes.Contains(text, []byte(schemaKey))
	return text
}
