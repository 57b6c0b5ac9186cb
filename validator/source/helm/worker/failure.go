package worker

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	// helmsOwn is how Helm words a parse error, and a template's call of fail or required.
	helmsOwn = regexp.MustCompile(`(?s)^(parse|execution) error at \((.*?):(\d+)(?::\d+)?\): (.*)`)
	// frame is a step of the stack that it prints for other errors.
	frame   = regexp.MustCompile(`(?s)([^\s"]+):(\d+):(\d+):?\s+executing "[^"]*" at <(.*?)>:\s+`)
	started = regexp.MustCompile(`started at (\S+):(\d+)`)
	// misuse is what no values can cause, and lack what the want of one does.
	misuse = regexp.MustCompile(`no template "|template "[^"]*" not defined|wrong number of args|nested reference name|` +
		`maximum template depth|is not a method but has arguments|can't give argument to non-function`)
	lack = regexp.MustCompile(`nil pointer evaluating|invalid value; expected|untyped nil|of nil pointer`)
)

// explain makes a failure of the engine's error. The place and the values come from a traced run.
func (r *rendering) explain(err error) Failure {
	failure, text := Failure{Cause: Refused}, err.Error()
	place := func(name, line string) {
		if file := r.templates[name]; file != nil {
			failure.At = Position{Origin: r.origins[file], Column: 1}
			failure.At.Line, _ = strconv.Atoi(line)
		}
	}
	if match := helmsOwn.FindStringSubmatch(text); match != nil {
		place(match[2], match[3])
		if failure.Cause, failure.Message = Needed, match[4]; match[1] == "parse" {
			if opening := started.FindStringSubmatch(text); opening != nil {
				place(opening[1], opening[2])
			}
			failure.IsSyntax = true
			failure.Cause, failure.Message = Broken, "the template cannot be parsed: "+started.ReplaceAllString(match[4], "")
			return failure
		}
	} else if frames := frame.FindAllStringSubmatchIndex(text, -1); frames != nil {
		last := frames[len(frames)-1]
		place(text[last[2]:last[3]], text[last[4]:last[5]])
		failure.Message = "at <" + text[last[8]:last[9]] + ">: " + text[last[1]:]
	} else {
		failure.Message = text
	}
	switch {
	case r.lookupError != nil:
		return Failure{Cause: Unknown, Message: "its lookup has no answer: " + r.lookupError.Error()}
	case failure.Cause == Needed:
	case misuse.MatchString(failure.Message):
		failure.Cause = Broken
	case lack.MatchString(failure.Message):
		failure.Cause = Needed
	}
	failure.Message = strings.Join(strings.Fields(failure.Message), " ")
	if r.tracer != nil {
		if r.tracer.place(&failure); failure.Value == nil && strings.Contains(text, "error calling tpl") {
			r.tracer.blameEmbedded(&failure, text)
		}
		return failure
	}
	job := r.Job
	job.IsTraced = true
	if traced := r.render(job, r.ask); traced.Failures != nil && traced.Failures[0].At.Line > 0 {
		again := traced.Failures[0]
		failure.At, failure.Reads, failure.Value, r.Result.Values = again.At, again.Reads, again.Value, traced.Values
		failure.Cause = again.Cause
	}
	return failure
}

const (
	shortestSecret = 4
	longestMessage = 600
)

var (
	secretName = regexp.MustCompile(`(?i)pass|secret|token|credential|key$|auth`)
	word       = regexp.MustCompile(`[^\s"'(),:;=\[\]{}<>]{4,}`)
)

// hideSecrets takes out of the failures each value that may end in a Secret. With no objects to look at, that is
// one that a Secret's template reads, or whose name says so.
func (r *rendering) hideSecrets() {
	secrets, open := map[string]bool{}, r.Name+" "+r.Namespace+" v"+r.KubeVersion+".0"
	note := func(root any, isSecret func(object.Path) bool) {
		var shown strings.Builder
		object.Walk(root, func(path object.Path, value any) {
			shown.WriteString(" " + path.String())
			if _, isBool := value.(bool); value == nil || isBool || object.IsCollection(value) {
				return
			}
			if text := fmt.Sprint(value); !isSecret(path) {
				shown.WriteString(" " + text)
			} else if len(text) >= shortestSecret {
				secrets[text] = true
			}
		})
		open += shown.String()
	}
	var values any
	_ = json.Unmarshal(r.Result.Values, &values) // there are none if they could not be merged
	reads := r.analyze()
	note(values, func(path object.Path) bool {
		return reads.isSecret(path) || secretName.MatchString(path.String())
	})
	for _, layer := range r.Job.Values {
		if own, _ := merge([]Values{layer}); layer.IsSecret {
			note(own, func(object.Path) bool { return true })
		}
	}
	var written strings.Builder
	for _, file := range r.templates {
		written.Write(file.Data)
	}
	open += written.String()
	maps.DeleteFunc(secrets, func(text string, _ bool) bool { return strings.Contains(written.String(), text) })
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(secrets), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	}) {
		quoted, oneLine := strconv.Quote(text), strings.Join(strings.Fields(text), " ")
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		for _, form := range []string{text, cmp.Or(oneLine, text), quoted[1 : len(quoted)-1], encoded} {
			pairs = append(pairs, form, finding.Hidden)
		}
	}
	for i := range r.Failures {
		failure := &r.Failures[i]
		if failure.Cause == Incompatible || failure.Cause == Unknown {
			continue
		}
		failure.Message = strings.NewReplacer(pairs...).Replace(failure.Message)
		if slices.ContainsFunc(failure.Reads, func(path object.Path) bool { return holdsAny(values, path, secrets) }) {
			failure.Message = hideDerived(failure.Message, open)
		}
		if runes := []rune(failure.Message); len(runes) > longestMessage {
			failure.Message = string(runes[:longestMessage]) + "…"
		}
	}
}

func holdsAny(values any, path object.Path, texts map[string]bool) (holds bool) {
	value, _ := path.Get(values)
	object.Walk(value, func(_ object.Path, leaf any) {
		holds = holds || !object.IsCollection(leaf) && texts[fmt.Sprint(leaf)]
	})
	return holds
}

// hideDerived hides each word that is not known to be harmless: a template may have cut or changed a secret.
func hideDerived(message, open string) string {
	const goWords = "hidden error calling wrong type for value; expected string; interface can't evaluate field range " +
		"iterate over pointer evaluating invalid float64 int64 bool incompatible types comparison parsing syntax " +
		"template associated with gotpl include executing"
	return word.ReplaceAllStringFunc(message, func(text string) string {
		if strings.Contains(goWords, text) || strings.Contains(open, text) {
			return text
		}
		return finding.Hidden
	})
}
