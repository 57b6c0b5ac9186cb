package worker

import (
	"regexp"
	"strconv"
	"strings"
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
			if file := r.templates[match[2]]; file != nil && strings.HasPrefix(match[4], "comment ends") {
				rest := strings.SplitAfterN(string(file.Data), "\n", failure.At.Line)
				comment, _, _ := strings.Cut(rest[len(rest)-1], "*/")
				failure.At.Line += strings.Count(comment, "\n") // Go names the line that it starts on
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
