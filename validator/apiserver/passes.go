package apiserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"sync/atomic"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	crdcel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/lru"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A schemaNode holds the server's validators for one value of a custom resource, without the values below it.
// Asked node by node, they are built once and only where a resource reaches, and are not asked again about a
// value that they have just passed. They cannot name a path, so the whole validator words an error.
type schemaNode struct {
	constraints   *validate.SchemaValidator
	rules         *crdcel.Validator
	properties    map[string]func() *schemaNode
	values, items *schemaNode
	// passed has two slots for each digest. Its fixed size keeps a long run's memory level.
	passed [256]atomic.Pointer[pass]
}

// A pass is a value that a node has accepted, and what its CEL rules cost.
type pass struct {
	digest uint64
	cost   int64
}

// newSchemaNode takes one node in both of the server's forms. ruled may be nil or empty where no CEL rule lies at or
// below it.
func newSchemaNode(schema apiextensions.JSONSchemaProps, ruled *structuralschema.Structural, isRoot bool) *schemaNode {
	node := &schemaNode{properties: make(map[string]func() *schemaNode, len(schema.Properties))}
	if ruled == nil {
		ruled = &structuralschema.Structural{}
	}
	if len(ruled.XValidations) > 0 {
		node.rules = compileOwnRules(ruled, isRoot || ruled.XEmbeddedResource)
	}
	properties := schema.Properties
	for name := range properties {
		node.properties[name] = sync.OnceValue(func() *schemaNode {
			return newSchemaNode(properties[name], new(ruled.Properties[name]), false)
		})
	}
	additional := schema.AdditionalProperties
	if additional != nil && additional.Schema != nil {
		var values *structuralschema.Structural
		if ruled.AdditionalProperties != nil {
			values = ruled.AdditionalProperties.Structural
		}
		node.values = newSchemaNode(*additional.Schema, values, false)
	}
	// With other keys forbidden, a node needs its properties to tell which those are.
	if additional == nil || additional.Allows {
		schema.Properties, schema.AdditionalProperties = nil, nil
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		node.items, schema.Items = newSchemaNode(*schema.Items.Schema, ruled.Items, false), nil
	}
	_, openAPI, err := validation.NewSchemaValidator(&schema)
	utilruntime.Must(err) // Survive makes this the object's error
	node.constraints = validate.NewSchemaValidator(openAPI, nil, "", strfmt.Default)
	return node
}

// compiledRules holds validators by all that they are made from. The CRDs of one project repeat whole types.
var compiledRules = lru.New(1024)

func compileOwnRules(node *structuralschema.Structural, isResource bool) *crdcel.Validator {
	own := forOwnRules(node)
	undescribe := structuralschema.Visitor{Structural: func(node *structuralschema.Structural) bool {
		node.Description = ""
		return true
	}}
	undescribe.Visit(own)
	text, err := json.Marshal([]any{own, isResource})
	utilruntime.Must(err) // Survive makes this the object's error
	key := sha256.Sum256(text)
	known, _ := compiledRules.Get(key)
	rules, isCompiled := known.(*crdcel.Validator)
	if !isCompiled {
		rules = crdcel.NewValidator(own, isResource, celconfig.PerCallLimit)
		compiledRules.Add(key, rules)
	}
	return rules
}

// passes reports whether a resource meets every constraint and CEL rule, within the server's budget for those.
func (n *schemaNode) passes(ctx context.Context, resource map[string]any) bool {
	t := trial{ctx: ctx, budget: celconfig.RuntimeCELCostBudget}
	t.visit(n, resource)
	return !t.failed
}

// A trial takes one resource through the nodes, children first.
type trial struct {
	ctx    context.Context
	budget int64
	failed bool
}

// visit returns the digest of value. The node is nil where the schema says nothing.
func (t *trial) visit(node *schemaNode, value any) uint64 {
	digest := object.Digest(value, func(step object.PathStep, child any) uint64 {
		return t.visit(node.below(step), child)
	})
	if node != nil && !t.failed {
		t.failed = !t.accepts(node, value, digest)
	}
	return digest
}

func (t *trial) accepts(node *schemaNode, value any, digest uint64) bool {
	slot := node.slotFor(digest)
	known := slot.Load()
	if known == nil || known.digest != digest {
		if !node.constraints.Validate(value).IsValid() {
			return false
		}
		known = &pass{digest: digest}
		if node.rules != nil {
			errs, left := node.rules.Validate(t.ctx, nil, nil, value, nil, t.budget)
			if len(errs) > 0 {
				return false
			}
			known.cost = t.budget - left
		}
		slot.Store(known)
	}
	t.budget -= known.cost
	return t.budget > 0
}

// slotFor gives a value a second slot, or else two that came in turn would keep pushing each other out.
func (n *schemaNode) slotFor(digest uint64) *atomic.Pointer[pass] {
	size := uint64(len(n.passed))
	first := &n.passed[digest%size]
	if known := first.Load(); known == nil || known.digest == digest {
		return first
	}
	return &n.passed[digest/size%size]
}

func (n *schemaNode) below(step object.PathStep) *schemaNode {
	switch {
	case n == nil:
		return nil
	case step.IsIndex:
		return n.items
	case n.properties[step.Key] != nil:
		return n.properties[step.Key]()
	}
	return n.values
}
