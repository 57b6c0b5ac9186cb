package admission

import (
	"cmp"
	"errors"
	"sync"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
)

// A program is a compiled policy, or the conditions of a webhook.
type program struct {
	// conditions is nil if there are none.
	conditions  matchconditions.Matcher
	validator   validating.Validator
	validations []registration.Validation
	patchers    []patch.Patcher
	// variables is nil if there are none.
	variables *cel.CompositedCompiler
	err       error
}

var baseEnvironment = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

// plainCompiler serves all that has no variables. To set one up takes longer than to compile a policy.
var plainCompiler = sync.OnceValue(func() cel.Compiler { return cel.NewCompiler(baseEnvironment()) })

// A compiler is the server's, but its programs take their input from an evaluation.
type compiler struct {
	cel.Compiler
	program *program
}

func (c compiler) CompileCELExpression(expression cel.ExpressionAccessor, options cel.OptionalVariableDeclarations,
	mode environment.Type,
) cel.CompilationResult {
	result := c.Compiler.CompileCELExpression(expression, options, mode)
	if result.Error != nil {
		c.program.err = errors.Join(c.program.err, result.Error)
	} else {
		result.Program = watchedProgram{result.Program, expression.GetExpression()}
	}
	return result
}

func (c compiler) CompileCondition(expressions []cel.ExpressionAccessor, options cel.OptionalVariableDeclarations,
	mode environment.Type,
) cel.ConditionEvaluator {
	results := make([]cel.CompilationResult, len(expressions))
	for i, expression := range expressions {
		if expression != nil {
			results[i] = c.CompileCELExpression(expression, options, mode)
		}
	}
	return cel.NewCondition(results)
}

func (c compiler) CompileMutatingEvaluator(expression cel.ExpressionAccessor, options cel.OptionalVariableDeclarations,
	mode environment.Type,
) cel.MutatingEvaluator {
	return cel.NewMutatingEvaluator(c.CompileCELExpression(expression, options, mode))
}

type policyCompiler interface {
	cel.ConditionCompiler
	cel.MutatingCompiler
}

const stored = environment.StoredExpressions

// newProgram compiles what policies and webhooks have in common, and returns the compiler for the rest.
func newProgram(variables []registration.Variable, conditions []registration.MatchCondition,
	failure *registration.FailurePolicyType, options cel.OptionalVariableDeclarations,
) (*program, policyCompiler) {
	p := &program{}
	var with policyCompiler = compiler{plainCompiler(), p}
	if len(variables) > 0 {
		if p.variables, p.err = cel.NewCompositedCompiler(baseEnvironment()); p.err != nil {
			return p, with
		}
		own := compiler{p.variables.Compiler, p}
		p.variables.Compiler, p.variables.ConditionCompiler, p.variables.MutatingCompiler = own, own, own
		with = p.variables
		for _, variable := range variables {
			p.variables.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression},
				options, stored)
		}
	}
	var expressions []cel.ExpressionAccessor
	for _, condition := range conditions {
		expressions = append(expressions, (*matchconditions.MatchCondition)(&condition))
	}
	if expressions != nil {
		p.conditions = matchconditions.NewMatcher(with.CompileCondition(expressions, options, stored), failure, "", "", "")
	}
	return p, with
}

func compileValidating(spec registration.ValidatingAdmissionPolicySpec) *program {
	options := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	// Failures are told from denials afterwards, so that one that comes from what is not in view is never ignored.
	fail := new(registration.Fail)
	p, with := newProgram(spec.Variables, spec.MatchConditions, fail, options)
	var validations, messages, annotations []cel.ExpressionAccessor
	for i, v := range spec.Validations {
		validations = append(validations, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message})
		if v.MessageExpression != "" {
			messages = append(messages, make([]cel.ExpressionAccessor, i+1-len(messages))...)
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	for _, a := range spec.AuditAnnotations {
		annotations = append(annotations,
			&validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
	}
	p.validations = spec.Validations
	p.validator = validating.NewValidator(with.CompileCondition(validations, options, stored), p.conditions,
		with.CompileCondition(annotations, options, stored),
		with.CompileCondition(messages, cel.OptionalVariableDeclarations{HasParams: options.HasParams}, stored), fail, nil)
	return p
}

func compileMutating(spec registration.MutatingAdmissionPolicySpec) *program {
	options := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	p, with := newProgram(spec.Variables, spec.MatchConditions, new(registration.Fail), options)
	options.HasPatchTypes = true
	for _, mutation := range spec.Mutations {
		switch {
		case mutation.PatchType == registration.PatchTypeJSONPatch && mutation.JSONPatch != nil:
			p.patchers = append(p.patchers, patch.NewJSONPatcher(with.CompileMutatingEvaluator(
				&patch.JSONPatchCondition{Expression: mutation.JSONPatch.Expression}, options, stored)))
		case mutation.PatchType == registration.PatchTypeApplyConfiguration && mutation.ApplyConfiguration != nil:
			p.patchers = append(p.patchers, patch.NewApplyConfigurationPatcher(with.CompileMutatingEvaluator(
				&patch.ApplyConfigurationCondition{Expression: mutation.ApplyConfiguration.Expression}, options, stored)))
		default:
			p.err = cmp.Or(p.err, errors.New("a mutation has no expression of its patchType"))
		}
	}
	return p
}
