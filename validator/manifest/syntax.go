package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/fleetvet/fleetvet/schemas/limits"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A syntaxError is a parser's complaint in our words. Its position counts from the start of the document.
// It never quotes the text, which may be a Secret's.
type syntaxError struct {
	line, column  int
	message, hint string
	// isAtTemplate says that the cause is a template action.
	isAtTemplate bool
	// limit is set instead when the parser stopped at a limit of its own.
	limit limits.Error
}

func (e *syntaxError) Error() string { return e.message }

var (
	parserMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	parserProblem = regexp.MustCompile(`expected (key|node content|'-'|','|<document)|undefined tag`)
	leftOpen      = regexp.MustCompile(`^found unexpected end of stream$|^could not find expected ':'$|expected ','`)
	// openTemplate finds a template action where YAML would take it for a map.
	openTemplate   = regexp.MustCompile(`^\s*(?:- +)*(?:[^\s#"'][^#"']*: +)?(\{\{|\{%)`)
	foreignMark    = regexp.MustCompile(`\{\{|\{%|[%$]\{|<%|^%`)
	kubernetesKeys = regexp.MustCompile(`(?im)(^|[{,]|^\s+)["']?apiVersion["']?\s*:|^["']?(kind|metadata)["']?\s*:`)
)

// yamlHints say what usually lies behind a message of the parser.
var yamlHints = map[string]string{
	"mapping values are not allowed in this context": `check the indentation, and quote a value that holds ": "`,
	"did not find expected key":                      "line it up with the keys above it, and check the quotes before it",
	"did not find expected '-' indicator":            "line it up with the list items above it",
	"could not find expected ':'":                    `put ": " after the key, or indent the line if it continues a value`,
	"found character that cannot start any token":    "quote a value that begins with @, ` or %",
	"found unknown escape character":                 "use single quotes, or double the backslash",
	"found unexpected end of stream":                 "close the quote that opens here",
	"did not find expected ',' or ']'":               "close the [ that opens here, or quote the value",
	"did not find expected ',' or '}'":               "close the { that opens here, or quote the value",
	"did not find expected <document start>":         "remove the % directive: kubectl reads none",

	"block sequence entries are not allowed in this context": `start the list on a new line, ` +
		`or quote a value that begins with "- "`,
}

// explain finds the place and the cause of the error with which decoding failed.
func (p *parsed) explain(err error) *syntaxError {
	var fault *syntaxError
	if errors.As(err, &fault) {
		return fault
	}
	line, problem := lineAndProblem(err)
	switch {
	case strings.Contains(problem, "exceeded max depth"):
		return &syntaxError{limit: errDepth}
	case strings.Contains(problem, "excessive aliasing"):
		return &syntaxError{limit: errAliases}
	case p.isJSON:
		return &syntaxError{line: 1, column: 1, message: "invalid JSON: a number is out of range"}
	}
	if fault = p.explainValue(err, problem); fault == nil {
		fault = &syntaxError{line: p.lineOf(line, problem), column: 1,
			message: "invalid YAML: " + problem, hint: yamlHints[problem]}
	}
	if cause := p.commonCause(fault.line); cause != nil {
		return cause
	}
	return cmp.Or(p.notJSON, fault)
}

// explainText is for an object that reads as one long string, which the parser has no quarrel with.
func (p *parsed) explainText() *syntaxError {
	line, column, _ := firstContent(p.text)
	return cmp.Or(p.commonCause(line), &syntaxError{line: line, column: column,
		message: "the document reads as text, not as an object", hint: "put a space after the colon of each key"})
}

// lineAndProblem takes a parser's message apart. The line counts from 1, and is 1 if there is none.
func lineAndProblem(err error) (int, string) {
	match := parserMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return 1, err.Error()
	}
	line, _ := strconv.Atoi(match[1])
	// The library counts from 0 for the faults that its parser finds, and from 1 for those of its scanner.
	if parserProblem.MatchString(match[2]) {
		line++
	}
	return max(line, 1), match[2]
}

// lineOf returns the line to edit for a problem that the parser noticed at line.
func (p *parsed) lineOf(line int, problem string) int {
	// For what was left open, the parser of positions names the line where it began.
	if leftOpen.MatchString(problem) {
		if err := yaml.Unmarshal(append([]byte("\n"), p.text...), &yaml.Node{}); err != nil {
			if opened, same := lineAndProblem(err); same == problem && opened > 1 {
				line = opened - 1
			}
		}
	}
	return max(min(line, bytes.Count(p.text, []byte("\n"))), 1)
}

// explainValue places the faults for which the parser names no line. It returns nil for the others.
func (p *parsed) explainValue(err error, problem string) *syntaxError {
	atOffset := func(offset int, message, hint string) *syntaxError {
		at := after(object.Location{Line: 1, Column: 1}, p.text[:max(offset, 0)])
		return &syntaxError{line: at.Line, column: at.Column, message: message, hint: hint}
	}
	atNode := func(isIt func(node *yaml.Node, isKey bool) bool, message, hint string) *syntaxError {
		if node := findNode(p.root(), false, isIt); node != nil {
			return &syntaxError{line: node.Line, column: node.Column, message: message, hint: hint}
		}
		return atOffset(0, message, hint)
	}
	switch {
	case bytes.IndexByte(p.text, 0) >= 0:
		return atOffset(bytes.IndexByte(p.text, 0),
			"the text holds NUL bytes: it is binary, or UTF-16 with no byte order mark", "save the file as UTF-8")
	case problem == "control characters are not allowed":
		isControl := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) || r == '\v' || r == '\f' }
		return atOffset(bytes.IndexFunc(p.text, isControl),
			"invalid YAML: "+problem, "remove the character, or write it as an escape in double quotes")
	case strings.HasPrefix(problem, "unknown anchor"):
		name, _, _ := strings.Cut(strings.TrimPrefix(problem, "unknown anchor '"), "'")
		return atOffset(bytes.Index(p.text, []byte("*"+name)), "this alias has no anchor before it in the document",
			"define the anchor in this document, or quote a value that begins with *")
	case errors.Is(err, errKey) || strings.HasPrefix(problem, "invalid map key"):
		return atNode(func(node *yaml.Node, isKey bool) bool {
			_, err := keyName(valueOf(node))
			return isKey && err != nil
		}, errKey.Error(), "quote the key")
	case errors.Is(err, errNumber):
		return atNode(func(node *yaml.Node, isKey bool) bool {
			value, _ := valueOf(node).(float64)
			return !isKey && (math.IsInf(value, 0) || math.IsNaN(value))
		}, "kubectl cannot send this value: "+errNumber.Error(), "quote the value")
	case strings.HasPrefix(problem, "cannot decode") || strings.HasPrefix(problem, "!!binary"):
		return atNode(func(node *yaml.Node, _ bool) bool {
			return node.Kind == yaml.ScalarNode && node.Decode(new(any)) != nil
		}, "the value is not of the type that its tag names", "remove the tag")
	case strings.HasPrefix(problem, "map merge"):
		return atNode(func(node *yaml.Node, _ bool) bool { return isMerge(node) },
			"<< merges only a map or a list of maps", "")
	}
	return nil
}

func findNode(node *yaml.Node, isKey bool, isIt func(node *yaml.Node, isKey bool) bool) *yaml.Node {
	if node == nil || isIt(node, isKey) {
		return node
	}
	for i, child := range node.Content {
		if found := findNode(child, node.Kind == yaml.MappingNode && i%2 == 0, isIt); found != nil {
			return found
		}
	}
	return nil
}

// commonCause looks near a fault for a tab, a template or what pasting brings along, which the parser never names.
func (p *parsed) commonCause(line int) *syntaxError {
	number, nearby := 0, (*syntaxError)(nil)
	for text := range bytes.Lines(p.text) {
		if number++; number > line {
			break
		}
		indent := len(text) - len(bytes.TrimLeft(text, " \t"))
		at := func(column int, message, hint string) *syntaxError {
			return &syntaxError{line: number, column: column, message: message, hint: hint}
		}
		if match := openTemplate.FindSubmatchIndex(text); match != nil && (number >= line-1 || indent == 0) {
			fault := at(utf8.RuneCount(text[:match[2]])+1, "a {{ }} template was left unrendered here",
				"render the file first, as with `helm template`, or quote the value if the braces are meant")
			fault.isAtTemplate = true
			return fault
		}
		switch content := text[indent:]; {
		case bytes.HasPrefix(content, []byte("```")):
			return at(indent+1, "a Markdown fence was pasted in", "remove this line, and the one that closes it")
		case bytes.HasPrefix(content, []byte("//")) && number >= line-2:
			nearby = at(indent+1, "kubectl knows no // comments", "remove it, or in YAML start it with #")
		case bytes.Contains(text, []byte("\u00a0")) && number >= line-1:
			nearby = at(1, "this line has a no-break space, which YAML does not take for a space",
				"type its spaces again")
		}
		if tab := bytes.IndexByte(text[:indent], '\t'); tab >= 0 && number == line {
			nearby = at(tab+1, "a tab is used as indentation, which YAML forbids", "indent with spaces")
		}
	}
	return nearby
}

func mentionsKubernetes(text []byte) bool { return kubernetesKeys.Match(text) }

// isForeign reports whether a document that kubectl cannot read was merely found in a folder, shows no sign of
// Kubernetes, and is likely right for another tool: JSON with comments, a template, or YAML beyond kubectl's.
func (p *parsed) isForeign(err error) bool {
	if p.file.IsNamed || p.list != nil || mentionsKubernetes(p.text) || bytes.IndexByte(p.text, 0) >= 0 {
		return false
	}
	return strings.EqualFold(filepath.Ext(p.file.Name), ".json") || foreignMark.Match(p.text) || p.root() != nil ||
		strings.Contains(err.Error(), "unknown anchor")
}
