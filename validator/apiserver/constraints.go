package apiserver

import (
	"sync"
	"sync/atomic"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// reusedValidators is a CRD's schema validator, less its habit of building a new validator for every
// value of every object. Each node's is built once; those cannot name a path, so the original words a refusal.
type reusedValidators struct {
	// Only Validate is called on a create.
	validation.SchemaValidator
	root     *constraintNode
	original func() validation.SchemaValidator
}

func newReusedValidators(schema *apiextensions.JSONSchemaProps) reusedValidators {
	return reusedValidators{root: newConstraintNode(*schema), original: sync.OnceValue(func() validation.SchemaValidator {
		original, _, err := validation.NewSchemaValidator(schema)
		utilruntime.Must(err) // Survive makes this the object's error
		return original
	})}
}

func (r reusedValidators) Validate(value any, options ...validation.ValidationOption) *validate.Result {
	if r.root.passes(value) {
		return &validate.Result{}
	}
	return r.original().Validate(value, options...)
}

// A constraintNode holds the server's validator for one value, without the values below it.
type constraintNode struct {
	own           *validate.SchemaValidator
	properties    map[string]func() *constraintNode
	values, items *constraintNode
	// passed is the last scalar that passed. Resources of one kind mostly repeat theirs.
	passed atomic.Pointer[any]
}

func newConstraintNode(schema apiextensions.JSONSchemaProps) *constraintNode {
	node := &constraintNode{properties: make(map[string]func() *constraintNode, len(schema.Properties))}
	// With other keys forbidden, a node needs its properties to tell which those are.
	if additional := schema.AdditionalProperties; additional == nil || additional.Allows {
		properties := schema.Properties
		for name := range properties {
			node.properties[name] = sync.OnceValue(func() *constraintNode { return newConstraintNode(properties[name]) })
		}
		if additional != nil && additional.Schema != nil {
			node.values = newConstraintNode(*additional.Schema)
		}
		schema.Properties, schema.AdditionalProperties = nil, nil
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		node.items, schema.Items = newConstraintNode(*schema.Items.Schema), nil
	}
	_, openAPI, err := validation.NewSchemaValidator(&schema)
	utilruntime.Must(err)
	node.own = validate.NewSchemaValidator(openAPI, nil, "", strfmt.Default)
	return node
}

func (n *constraintNode) passes(value any) bool {
	if n == nil {
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			node := n.values
			if property := n.properties[key]; property != nil {
				node = property()
			}
			if !node.passes(child) {
				return false
			}
		}
	case []any:
		for _, item := range value {
			if !n.items.passes(item) {
				return false
			}
		}
	default:
		return n.passesScalar(value)
	}
	return n.own.Validate(value).IsValid()
}

func (n *constraintNode) passesScalar(value any) bool {
	if passed := n.passed.Load(); passed != nil && *passed == value {
		return true
	}
	isValid := n.own.Validate(value).IsValid()
	if isValid {
		n.passed.Store(new(value))
	}
	return isValid
}
