package worker

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A tracer records which part of which template prints each piece of the output, and from which values.
// The methods that a rendering calls take a nil one.
type tracer struct {
	sites []site
	// assigns holds, for each action that assigns to a variable, the one that has declared it.
	assigns map[int]int
	values  map[string]any
	// paths knows each map and list among the values by its address, wherever templates pass it.
	paths map[unsafe.Pointer]object.Path
	stack []*call
	files map[string][]Piece
	// isBlind says that the current file has called lookup, with no cluster to ask.
	isBlind bool
}

// A call is a template that is being executed.
type call struct {
	name   string
	pieces []Piece
	// action is the one that is being evaluated, and reads holds the last reads of each site.
	action Piece
	id     int
	site   *site
	reads  map[int][]object.Path
	// stuck is the value at which the action's first chain of fields that cannot be followed ends, and wanted the field.
	stuck  object.Path
	wanted string
}

// newTracer rewrites the templates of the rendering's chart.
func newTracer(r *rendering) *tracer {
	t := &tracer{
		assigns: map[int]int{}, values: r.values, paths: map[unsafe.Pointer]object.Path{}, files: map[string][]Piece{},
	}
	object.Walk(r.values, func(path object.Path, value any) {
		if address := addressOf(value); address != nil {
			t.paths[address] = slices.Clone(path)
		}
	})
	var rewrite func(*chart.Chart)
	rewrite = func(c *chart.Chart) {
		c.Templates = slices.Clone(c.Templates)
		for i, file := range c.Templates {
			if parsed := r.parse(file); parsed.trees != nil {
				text := t.instrument(path.Join(c.ChartFullPath(), file.Name), r.origins[file], parsed)
				c.Templates[i] = &common.File{Name: file.Name, Data: text}
			}
		}
		for _, sub := range c.Dependencies() {
			rewrite(sub)
		}
	}
	rewrite(r.chart)
	return t
}

func addressOf(value any) unsafe.Pointer {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Map || v.Kind() == reflect.Slice && v.Len() > 0 {
		return v.UnsafePointer()
	}
	return nil
}

func (t *tracer) functions() map[string]any {
	return map[string]any{
		"traceEnter": t.enter, "traceLeave": t.leave, "traceText": t.text, "traceAction": t.begin, "tracePrint": t.print,
	}
}

func (t *tracer) top() *call { return t.stack[len(t.stack)-1] }

func (t *tracer) enter(file string) string {
	t.isBlind = t.isBlind && len(t.stack) > 0
	t.stack = append(t.stack, &call{name: file, reads: map[int][]object.Path{}})
	return ""
}

func (t *tracer) leave() string {
	done := t.top()
	if t.stack = t.stack[:len(t.stack)-1]; len(t.stack) == 0 {
		t.files[done.name] = done.pieces
		return ""
	}
	caller := t.top()
	if caller.action.Calls = append(caller.action.Calls, done.pieces); caller.site.isCall {
		t.print(TextOf(done.pieces))
	}
	return ""
}

// TextOf joins pieces.
func TextOf(pieces []Piece) string {
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
	}
	return text.String()
}

func (t *tracer) text(id int) string {
	t.top().pieces = append(t.top().pieces, Piece{Position: t.sites[id].Position, Text: t.sites[id].text})
	return t.sites[id].text
}

func (t *tracer) print(value any) any {
	c := t.top()
	if value != nil {
		c.action.Text = strings.ReplaceAll(fmt.Sprint(value), "<no value>", "") // as Helm does in the end
	}
	c.pieces = append(c.pieces, c.action)
	return value
}

// mostReads keeps a variable that gathers values in a loop from making the trace quadratic.
const mostReads = 32

func (t *tracer) begin(id int, bases ...any) string {
	c := t.top()
	if c.site != nil && len(c.action.Calls) > 0 { // a variable may hold what the last action has included
		c.reads[c.id] = append(c.reads[c.id], ReadsOf(c.action)...)
	}
	c.id, c.site, c.stuck = id, &t.sites[id], nil
	c.action = Piece{Position: c.site.Position, IsAction: true}
	for i, u := range c.site.uses {
		switch path, isKnown := t.follow(bases[i], u.fields); {
		case isKnown:
			c.action.Reads = append(c.action.Reads, path)
		case isBuiltIn(bases[i]):
		case u.binder != fromCaller:
			c.action.Reads = append(c.action.Reads, c.reads[u.binder]...)
		case len(t.stack) > 1:
			c.action.Reads = append(c.action.Reads, t.stack[len(t.stack)-2].action.Reads...)
		}
	}
	c.action.Reads = slices.Clip(c.action.Reads[:min(len(c.action.Reads), mostReads)])
	c.reads[id] = c.action.Reads
	if declared, isAssignment := t.assigns[id]; isAssignment {
		c.reads[declared], c.id = c.action.Reads, declared
	}
	return ""
}

// ReadsOf returns the values that an action has used, or the templates that it has included.
func ReadsOf(piece Piece) []object.Path {
	reads := piece.Reads
	for _, pieces := range piece.Calls {
		for _, inner := range pieces {
			reads = append(slices.Clip(reads), ReadsOf(inner)...)
		}
	}
	return reads[:min(len(reads), 4*mostReads)]
}

// isBuiltIn reports whether a value is the one that has .Release, .Chart and the like.
func isBuiltIn(value any) bool { return fieldsOf(value)["Release"] != nil }

func fieldsOf(value any) map[string]any {
	if values, is := value.(common.Values); is {
		return values
	}
	return object.Field[map[string]any](value)
}

// follow returns the path of the value that a chain of fields leads to, if that is one of the release's.
func (t *tracer) follow(value any, fields []string) (path object.Path, isKnown bool) {
	for i := 0; ; i++ {
		if own, has := t.paths[addressOf(value)]; has {
			path, isKnown = own, true
		}
		if i == len(fields) {
			return path, isKnown
		}
		parent := fieldsOf(value)
		if c := t.top(); parent == nil && isKnown && c.stuck == nil {
			c.stuck, c.wanted = path, fields[i]
		}
		if parent == nil {
			return path, isKnown
		}
		if value = parent[fields[i]]; isKnown {
			path = path.Child(fields[i])
		}
	}
}

func (t *tracer) piecesOf(name string) []Piece {
	if t == nil {
		return nil
	}
	return t.files[name]
}

func (t *tracer) noteBlindLookup() {
	if t != nil {
		t.isBlind = true
	}
}

var wrongType = regexp.MustCompile(`wrong type|can't (evaluate|iterate|index)|incompatible types|invalid type|` +
	`interface conversion|error calling len|[Cc]annot (find|push|prepend|concat|uniq|compact)`)

// place moves a failure to the innermost action, and finds the value that is to blame, if one is.
func (t *tracer) place(failure *Failure) {
	if len(t.stack) == 0 || t.top().site == nil {
		return
	}
	c := t.top()
	failure.At, failure.Reads = c.action.Position, ReadsOf(c.action)
	stuck, _ := c.stuck.Get(t.values)
	switch {
	case failure.Cause == Needed && c.stuck != nil && t.isTypo(c.stuck):
		failure.Cause = Broken
	case failure.Cause == Needed && t.isBlind:
		failure.Cause = NotLookedUp
	case c.stuck != nil && stuck != nil && strings.Contains(failure.Message, "field "+c.wanted):
		failure.Value = c.stuck
	case failure.Cause == Refused && wrongType.MatchString(failure.Message):
		for _, path := range c.action.Reads {
			if value, _ := path.Get(t.values); value != nil && len(path) > 0 &&
				(failure.Value == nil || strings.Contains(failure.Message, "."+path.String()+">")) {
				failure.Value = path
			}
		}
	}
}

// blameEmbedded finds the value that tpl has failed on, by the text that the error quotes.
func (t *tracer) blameEmbedded(failure *Failure, quoting string) {
	var reads []object.Path
	for _, c := range t.stack {
		reads = append(reads, c.action.Reads...)
	}
	quoting = strings.ReplaceAll(quoting, `\"`, `"`)
	for _, read := range slices.Backward(reads) {
		root, _ := read.Get(t.values)
		object.Walk(root, func(below object.Path, value any) {
			for _, action := range embeddedAction.FindAllString(object.Field[string](value), -1) {
				expression := failingExpression.FindStringSubmatch(failure.Message)
				if failure.Value == nil && strings.Contains(quoting, action) &&
					(expression == nil || strings.HasPrefix(expression[1], "tpl") || strings.Contains(action, expression[1])) {
					failure.Value = read.Join(below)
				}
			}
		})
	}
}

var (
	embeddedAction    = regexp.MustCompile(`\{\{[^}\n]*`)
	failingExpression = regexp.MustCompile(`^at <(.*?)>: `)
)

// isTypo reports whether the values lack a key, but have one that is nearly it.
func (t *tracer) isTypo(path object.Path) bool {
	parent, _ := path.Parent().Get(t.values)
	_, has := fieldsOf(parent)[path.Last().Key]
	for key := range fieldsOf(parent) {
		if !has && len(key) > 3 && finding.IsTypo(path.Last().Key, key) {
			return true
		}
	}
	return false
}
