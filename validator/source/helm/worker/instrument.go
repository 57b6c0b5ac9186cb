package worker

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// A site is a stretch of text or an action in a template that is traced.
type site struct {
	Position
	text string
	// uses are the chains of fields that an action evaluates.
	uses []use
	// isCall is set for the template action, which prints without a pipeline.
	isCall bool
}

// A use is .a.b or $x.a.b.
type use struct {
	// base is "." or the variable, and binder the site that gave that its value, or fromCaller.
	base   string
	binder int
	fields []string
}

const fromCaller = -1

// An instrumenter rewrites a template so that it prints the same, and tells a tracer of each step.
type instrumenter struct {
	*tracer
	file   *parsedFile
	origin Origin
	out    strings.Builder
}

func (t *tracer) instrument(name string, origin Origin, file *parsedFile) []byte {
	in := &instrumenter{tracer: t, file: file, origin: origin}
	for _, defined := range slices.Sorted(maps.Keys(file.trees)) {
		root := file.trees[defined].Root
		if defined != bodyName {
			in.write("define %q", defined)
		}
		if parse.IsEmptyTree(root) { // which replaces no other definition, and must not start to
			in.out.WriteString(root.String())
		} else {
			in.write("traceEnter %q", name)
			in.list(root, map[string]int{".": fromCaller, "$": fromCaller})
			in.write("traceLeave")
		}
		if defined != bodyName {
			in.write("end")
		}
	}
	return []byte(in.out.String())
}

func (in *instrumenter) write(format string, args ...any) {
	in.out.WriteString("{{" + fmt.Sprintf(format, args...) + "}}")
}

func (in *instrumenter) add(node parse.Node, made site) int {
	made.Origin = in.origin
	made.Line, made.Column = in.file.lineAndColumn(node)
	in.sites = append(in.sites, made)
	return len(in.sites) - 1
}

// list takes, for the dot and each variable, the site that has bound it.
func (in *instrumenter) list(list *parse.ListNode, binders map[string]int) {
	binders = maps.Clone(binders)
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			in.write("traceText %d", in.add(node, site{text: string(node.Text)}))
		case *parse.ActionNode:
			if in.begin(node, node.Pipe, binders); len(node.Pipe.Decl) > 0 {
				in.write("%s", node.Pipe)
			} else {
				in.write("%s | tracePrint", node.Pipe)
			}
		case *parse.TemplateNode:
			in.sites[in.begin(node, node.Pipe, binders)].isCall = true
			in.out.WriteString(node.String())
		case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
			in.branch(node, maps.Clone(binders))
		default:
			in.out.WriteString(node.String())
		}
	}
}

func (in *instrumenter) branch(node parse.Node, binders map[string]int) {
	branch, keyword := branchOf(node)
	id, outer := in.begin(node, branch.Pipe, binders), binders["."]
	if in.write("%s %s", keyword, branch.Pipe); keyword != "if" {
		binders["."] = id
	}
	in.list(branch.List, binders)
	if binders["."] = outer; branch.ElseList != nil {
		in.write("else")
		in.list(branch.ElseList, binders)
	}
	in.write("end")
}

// begin announces an action, with the value that each of its uses starts from.
func (in *instrumenter) begin(node parse.Node, pipe *parse.PipeNode, binders map[string]int) int {
	uses := usesOf(pipe)
	uses = slices.DeleteFunc(uses, func(u use) bool { // one that the pipeline itself declares
		_, isBound := binders[u.base]
		return !isBound
	})
	call := "traceAction " + strconv.Itoa(len(in.sites))
	for i, u := range uses {
		uses[i].binder, call = binders[u.base], call+" "+u.base
	}
	in.write("%s", call)
	id := in.add(node, site{uses: uses})
	if pipe != nil {
		for _, variable := range pipe.Decl {
			if !pipe.IsAssign {
				binders[variable.Ident[0]] = id
			} else if declared := binders[variable.Ident[0]]; declared != fromCaller {
				in.assigns[id] = declared
			}
		}
	}
	return id
}

func usesOf(node parse.Node) (uses []use) {
	switch node := node.(type) {
	case *parse.DotNode:
		return []use{{base: "."}}
	case *parse.FieldNode:
		return []use{{base: ".", fields: node.Ident}}
	case *parse.VariableNode:
		return []use{{base: node.Ident[0], fields: node.Ident[1:]}}
	case *parse.ChainNode:
		if uses = usesOf(node.Node); len(uses) == 1 {
			uses[0].fields = slices.Concat(uses[0].fields, node.Field)
		}
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			uses = append(uses, usesOf(node.Cmds[i])...)
		}
	case *parse.CommandNode:
		name := functionOf(node)
		for i, arg := range node.Args {
			if key, isText := arg.(*parse.StringNode); isText && (name == "index" || name == "get") && i > 1 && len(uses) == 1 {
				uses[0].fields = slices.Concat(uses[0].fields, []string{key.Text})
			}
			uses = append(uses, usesOf(arg)...)
		}
	}
	return uses
}
