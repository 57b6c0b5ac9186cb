package schemas

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

const (
	definitionURL = "fleetvet:///definition/"
	contentURL    = "fleetvet:///content/"
)

// definitions holds the named schemas that a group of kinds shares. Each is unpacked,
// and compiled, once and only when a kind that is in use needs it.
type definitions struct {
	// stored returns a definition's JSON, or nil.
	stored func(name string) []byte

	mu       sync.Mutex
	unpacked map[string]*Schema
	compiler *jsonschema.Compiler
	// documents holds the JSON Schemas that are named by their content.
	documents map[string][]byte
}

func definitionsIn(stored map[string]json.RawMessage) *definitions {
	return &definitions{stored: func(name string) []byte { return stored[name] }}
}

// link points each reference below schema at its definition, and returns what schema stands for.
func (d *definitions) link(schema *Schema) (*Schema, error) {
	if schema == nil {
		return nil, errors.New("the cluster publishes no schema for it")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.linkLocked(schema); err != nil {
		d.unpacked = nil // some are half linked
		return nil, err
	}
	return schema.resolved(), nil
}

func (d *definitions) linkLocked(schema *Schema) (err error) {
	if schema.Ref != "" {
		schema.definition, err = d.unpack(schema.Ref)
		return err
	}
	for name, property := range schema.Properties {
		if property == nil {
			return fmt.Errorf("the schema of %s is null", name)
		}
		if err := d.linkLocked(property); err != nil {
			return err
		}
	}
	for _, child := range []*Schema{schema.Values, schema.Items} {
		if child != nil && err == nil {
			err = d.linkLocked(child)
		}
	}
	return err
}

func (d *definitions) unpack(name string) (*Schema, error) {
	if schema := d.unpacked[name]; schema != nil {
		return schema.resolved(), nil
	}
	stored := d.stored(name)
	if stored == nil {
		return nil, fmt.Errorf("its schema refers to %s, which is not defined there", name)
	}
	schema := &Schema{}
	if err := json.Unmarshal(stored, schema); err != nil {
		return nil, fmt.Errorf("definition %s: %w", name, err)
	}
	if d.unpacked == nil {
		d.unpacked = map[string]*Schema{}
	}
	d.unpacked[name] = schema
	err := d.linkLocked(schema)
	return schema.resolved(), err
}

// compileStructure compiles the keys and types of a linked schema.
func (d *definitions) compileStructure(root *Schema) (*jsonschema.Schema, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.compiler == nil {
		d.compiler, d.documents = jsonschema.NewCompiler(), map[string][]byte{}
		d.compiler.Draft = jsonschema.Draft4 // the cheapest to compile
		d.compiler.LoadURL = d.load
	}
	address, err := d.addressOf(root)
	if err != nil {
		return nil, err
	}
	return d.compiler.Compile(address)
}

// structureOf returns the JSON Schema for keys and types, or a reference to it.
func (d *definitions) structureOf(schema *Schema) jsonSchema {
	if schema.Ref != "" {
		return jsonSchema{"$ref": definitionURL + url.PathEscape(schema.Ref)}
	}
	if len(schema.Properties) > 1 {
		if address, err := d.addressOf(schema); err == nil {
			return jsonSchema{"$ref": address}
		}
	}
	return outline(schema, d.structureOf)
}

// addressOf names a schema by its content. CRDs spell out a container or a
// probe again in each place that has one, and so it is compiled once.
func (d *definitions) addressOf(schema *Schema) (string, error) {
	text, err := json.Marshal(outline(schema, d.structureOf))
	address := contentURL + digest(text)
	if _, known := d.documents[address]; !known {
		d.documents[address] = text
	}
	return address, err
}

func (d *definitions) load(address string) (io.ReadCloser, error) {
	if text := d.documents[address]; text != nil {
		d.documents[address] = nil // the compiler keeps it from here on
		return io.NopCloser(bytes.NewReader(text)), nil
	}
	name, err := url.PathUnescape(strings.TrimPrefix(address, definitionURL))
	if err != nil {
		return nil, err
	}
	schema, err := d.unpack(name)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(outline(schema, d.structureOf))
	return io.NopCloser(bytes.NewReader(text)), err
}
