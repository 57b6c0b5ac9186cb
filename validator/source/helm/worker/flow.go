package worker

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"
)

// A flow follows values through one call of a template.
type flow struct {
	*analysis
	variables []variable
	// loops counts the ranges around the current action.
	loops int
}

type variable struct {
	name  string
	value term
}

func (f *flow) variable(name string) *term {
	for i := len(f.variables) - 1; i >= 0; i-- {
		if f.variables[i].name == name {
			return &f.variables[i].value
		}
	}
	return &term{}
}

func (f *flow) list(list *parse.ListNode, dot term) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		if f.steps--; f.steps <= 0 {
			return
		}
		switch node := node.(type) {
		case *parse.ActionNode:
			if value := f.pipe(node.Pipe, dot); len(node.Pipe.Decl) == 0 {
				f.use(value)
			}
		case *parse.TemplateNode:
			f.include(node.Name, f.pipe(node.Pipe, dot))
		case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
			f.branch(node, dot)
		}
	}
}

func (f *flow) branch(node parse.Node, dot term) {
	branch, keyword := branchOf(node)
	outer, loops := len(f.variables), f.loops
	inner := f.pipe(branch.Pipe, dot)
	switch keyword {
	case "if":
		inner = dot
	case "range":
		f.loops++
		inner = union(inner.field(anyKey))
		for i, declared := range slices.Backward(branch.Pipe.Decl) {
			if *f.variable(declared.Ident[0]) = inner; i < len(branch.Pipe.Decl)-1 {
				*f.variable(declared.Ident[0]) = term{}
			}
		}
	}
	declared := len(f.variables)
	f.list(branch.List, inner)
	f.variables, f.loops = f.variables[:declared], loops
	f.list(branch.ElseList, dot)
	f.variables = f.variables[:outer]
}

func (f *flow) pipe(pipe *parse.PipeNode, dot term) (value term) {
	if pipe == nil {
		return value
	}
	for i, command := range pipe.Cmds {
		var args []term
		for _, arg := range command.Args[1:] {
			args = append(args, f.operand(arg, dot))
		}
		if i > 0 {
			args = append(args, value)
		}
		if name := functionOf(command); name != "" {
			value = f.function(name, args, command)
		} else { // which is a method if it has arguments
			value = f.operand(command.Args[0], dot)
			f.use(args...)
		}
	}
	for _, declared := range pipe.Decl {
		if !pipe.IsAssign {
			f.variables = append(f.variables, variable{declared.Ident[0], value})
			continue
		}
		if f.loops > 0 { // the next round may use it further up
			f.use(value)
		}
		*f.variable(declared.Ident[0]) = union(*f.variable(declared.Ident[0]), value)
	}
	return value
}

func (f *flow) operand(node parse.Node, dot term) (value term) {
	var fields []string
	switch node := node.(type) {
	case *parse.DotNode:
		value = dot
	case *parse.StringNode:
		value.text = node.Text
	case *parse.PipeNode:
		value = f.pipe(node, dot)
	case *parse.FieldNode:
		value, fields = dot, node.Ident
	case *parse.VariableNode:
		value, fields = *f.variable(node.Ident[0]), node.Ident[1:]
	case *parse.ChainNode:
		value, fields = f.operand(node.Node, dot), node.Field
	}
	for _, name := range fields {
		if name != "AsMap" {
			value = value.field(name)
		}
	}
	return value
}

// lookUp follows keys, of which those that are values are read.
func (f *flow) lookUp(value term, keys []term) term {
	f.use(keys...)
	for _, key := range keys {
		if key.text == "" {
			key.text = anyKey
		}
		value = value.field(key.text)
	}
	return value
}

func listOf(items ...term) term { return term{fields: map[string]term{anyKey: union(items...)}} }

// function returns what a call may give. One that is not known reads all of its arguments.
func (f *flow) function(name string, args []term, command *parse.CommandNode) term {
	if len(args) == 0 {
		return term{}
	}
	first, rest, last := args[0], args[1:], args[len(args)-1]
	if plain, isStrict := strings.CutPrefix(name, "must"); isStrict && plain != "" {
		name = strings.ToLower(plain[:1]) + plain[1:]
	}
	switch name {
	case "not", "empty", "kindIs", "kindOf", "typeIs", "typeOf", "typeIsLike":
	case "and", "or", "default", "coalesce", "ternary", "required", "deepCopy", "concat", "compact", "reverse", "rest":
		return union(args...)
	case "omit", "pick", "unset":
		f.use(rest...)
		return union(first)
	case "index", "get":
		return f.lookUp(first, rest)
	case "hasKey":
		f.lookUp(first, rest)
	case "dig":
		keys := args[:max(len(args)-2, 0)]
		return union(f.lookUp(last, keys), args[len(keys)])
	case "first", "last":
		return first.field(anyKey)
	case "list", "tuple":
		return listOf(args...)
	case "append", "prepend":
		return union(first, listOf(rest...))
	case "dict":
		return f.dict(args)
	case "merge", "mergeOverwrite":
		switch command.Args[min(1, len(command.Args)-1)].(type) {
		case *parse.PipeNode, *parse.IdentifierNode:
		default: // it changes a map that is used again
			f.use(rest...)
		}
		return union(args...)
	case "set":
		f.use(rest...)
		return union(first)
	case "include":
		f.use(first)
		f.include(first.text, last)
	case "tpl":
		f.use(first)
		for _, tree := range append(treesOf(templatesIn(first.text)), f.embedded()...) {
			if f.active[tree] == 0 {
				f.call(tree, last)
			}
		}
	default:
		f.use(args...)
		return term{text: constant(name, args)}
	}
	return term{}
}

func (f *flow) dict(args []term) term {
	made := term{fields: map[string]term{}}
	for i := 0; i+1 < len(args); i += 2 {
		if f.use(args[i]); args[i].text != "" {
			made.fields[args[i].text] = args[i+1]
		} else {
			made.fields[anyKey] = union(made.fields[anyKey], args[i+1])
		}
	}
	return made
}

// constant works out the name of a template that is put together from texts.
func constant(function string, args []term) string {
	var texts []any
	for _, arg := range args {
		if texts = append(texts, arg.text); arg.text == "" {
			return ""
		}
	}
	switch function {
	case "print":
		return fmt.Sprint(texts...)
	case "printf":
		return fmt.Sprintf(args[0].text, texts[1:]...)
	}
	return ""
}
