package apiserver

import (
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"
)

// newCEL is the relaxation that lets the expressions at a place use newer functions and syntax.
func newCEL(at place) relaxation { return relaxation{at: at, refuses: tooNewForCEL} }

// celVariables are those of CRDs and of admission. Their types do not matter here: the imported rules check them.
var celVariables = []string{"self", "oldSelf", "object", "oldObject", "request", "params", "namespaceObject", "authorizer", "variables"}

// The first release whose CEL differs from the original.
const firstCELAddition = 28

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
	objection := celObjection(celQuestion{at.text(), max(release, firstCELAddition)})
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
		// A server accepts only what the release before it could run, so that it can be rolled back.
		return environment.MustBaseEnvSet(version.MajorMinor(1, uint(question.release-1))).NewExpressionsEnv().Extend(variables...)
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
