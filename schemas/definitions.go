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

const definitionURL = "fleetvet:///"

// definitions holds the named schemas that a group of kinds shares. Each is unpacked,
// and compiled, once and only when a kind that is in use needs it.
type definitions struct {
	// stored returns a definition's JSON, or nil.
	stored func(name string) []byte

	mu       sync.Mutex
	unpacked map[string]*Schema
	compiler *jsonschema.Compiler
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
		d.compiler = jsonschema.NewCompiler()
		d.compiler.Draft = jsonschema.Draft4 // the cheapest to compile
		d.compiler.LoadURL = d.loadStructure
	}
	return compile(d.compiler, fmt.Sprintf("%sroot/%p", definitionURL, root), structureOf(root))
}

func (d *definitions) loadStructure(address string) (io.ReadCloser, error) {
	name, err := url.PathUnescape(strings.TrimPrefix(address, definitionURL))
	if err != nil {
		return nil, err
	}
	schema, err := d.unpack(name)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(structureOf(schema))
	return io.NopCloser(bytes.NewReader(text)), err
}

func compile(compiler *jsonschema.Compiler, address string, schema jsonSchema) (*jsonschema.Schema, error) {
	text, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	if err := compiler.AddResource(address, bytes.NewReader(text)); err != nil {
		return nil, err
	}
	return compiler.Compile(address)
}
