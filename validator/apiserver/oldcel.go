package apiserver

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	crdcel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/fleetvet/fleetvet/validator/object"
)

// newCEL is the relaxation that lets the expressions at a place use newer functions and syntax.
func newCEL(at place) relaxation { return relaxation{at: at, refuses: tooNewForCEL} }

// celVariables are those of CRDs and of admission. Their types do not matter here: the imported rules check them.
var celVariables = []string{"self", "oldSelf", "object", "oldObject", "request", "params", "namespaceObject",
	"authorizer", "variables"}

// lastOriginalCEL is the last release to compile with the libraries that CEL came with.
const lastOriginalCEL = 28

var (
	celEnvironments sync.Map // by release, a func() (*cel.Env, error)
	celObjections   sync.Map // by celQuestion; a CRD repeats its rules in each version
)

type celQuestion struct {
	expression string
	release    int
}

// tooNewForCEL objects to an expression that compiles on the newest release only.
func tooNewForCEL(at site, release int) string {
	objection := celObjection(celQuestion{at.text(), max(release, lastOriginalCEL)})
	return onlyIf(objection != "" && celObjection(celQuestion{at.text(), Release}) == "", objection)
}

func celObjection(question celQuestion) (objection string) {
	if known, found := celObjections.Load(question); found {
		return known.(string)
	}
	build, _ := celEnvironments.LoadOrStore(question.release, sync.OnceValues(func() (*cel.Env, error) {
		var variables []cel.EnvOption
		for _, name := range celVariables {
			variables = append(variables, cel.Variable(name, cel.DynType))
		}
		return celOf(question.release).NewExpressionsEnv().Extend(variables...)
	}))
	if env, err := build.(func() (*cel.Env, error))(); err == nil {
		if _, issues := env.Compile(question.expression); issues.Err() != nil {
			message, _, _ := strings.Cut(issues.Errors()[0].Message, " (in container")
			objection = "its CEL does not compile: " + message
		}
	}
	celObjections.Store(question, objection)
	return objection
}

// typeSensitive matches the rules that may need what only types show: a field that is
// named like a CEL keyword, or a comparison of an integer with a fraction.
var typeSensitive = regexp.MustCompile(
	`\.(as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)\b|[<>]`)

// mistypedForCEL compiles one rule of a CRD against the schema that holds it, which is slower than tooNewForCEL.
func mistypedForCEL(rule site, release int) string {
	const firstMixedComparisons = 29
	found := typeSensitive.FindAllString(rule.text(), -1)
	if !slices.ContainsFunc(found, func(part string) bool { return part[0] == '.' || release < firstMixedComparisons }) ||
		tooNewForCEL(rule, release) != "" {
		return ""
	}
	holder := rule.path.Parent().Parent().Parent()
	written, _ := holder.Get(rule.doc)
	var external apiextensionsv1.JSONSchemaProps
	var props apiextensions.JSONSchemaProps
	bind(object.Field[object.Document](written), &external)
	if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil) != nil {
		return ""
	}
	structural, err := structuralschema.NewStructural(&props)
	index := rule.path.Parent().Last().Index
	if err != nil || index >= len(structural.XValidations) {
		return ""
	}
	structural.XValidations = structural.XValidations[index : index+1]
	self := model.SchemaDeclType(structural, structural.XEmbeddedResource || holder.Last().Key == "openAPIV3Schema")
	objection := func(release int) string {
		results, err := crdcel.Compile(structural, self, celconfig.PerCallLimit, celOf(release),
			crdcel.NewExpressionsEnvLoader())
		if err != nil || results[0].Error == nil {
			return ""
		}
		return "its CEL " + inPlainWords(results[0].Error.Detail)
	}
	if old := objection(release); old != "" && objection(Release) == "" {
		return old
	}
	return ""
}

// celOf returns what a release compiles with. It accepts only what the release before it could run, so that it can be
// rolled back.
func celOf(release int) *environment.EnvSet {
	return environment.MustBaseEnvSet(version.MajorMinor(1, uint(max(release, lastOriginalCEL)-1)))
}
