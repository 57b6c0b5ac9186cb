package worker

import (
	"bytes"
	"sort"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
)

// A parsedFile is a template's text as trees: its body, which is under bodyName, and what it defines.
// It has none if it cannot be parsed.
type parsedFile struct {
	trees map[string]*parse.Tree
	// lineStarts holds the offset of each line.
	lineStarts []int
}

const bodyName = "\x00"

func parseText(text []byte) *parsedFile {
	p, tree := &parsedFile{trees: map[string]*parse.Tree{}, lineStarts: []int{0}}, parse.New(bodyName)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(string(text), "", "", p.trees); err != nil {
		p.trees = nil
	}
	for line := range bytes.Lines(text) {
		p.lineStarts = append(p.lineStarts, p.lineStarts[len(p.lineStarts)-1]+len(line))
	}
	return p
}

func (l *loaded) parse(file *common.File) *parsedFile {
	if l.parsed[file] == nil {
		l.parsed[file] = parseText(file.Data)
	}
	return l.parsed[file]
}

func (p *parsedFile) lineAndColumn(node parse.Node) (line, column int) {
	offset := int(node.Position())
	line = sort.SearchInts(p.lineStarts, offset+1)
	return line, offset - p.lineStarts[line-1] + 1
}

// branchOf returns the parts that if, with and range have in common, and the keyword.
func branchOf(node parse.Node) (*parse.BranchNode, string) {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode, "if"
	case *parse.WithNode:
		return &node.BranchNode, "with"
	case *parse.RangeNode:
		return &node.BranchNode, "range"
	}
	return nil, ""
}

// functionOf returns the name of the function that a command calls, or "".
func functionOf(command *parse.CommandNode) string {
	if name, isCall := command.Args[0].(*parse.IdentifierNode); isCall {
		return name.Ident
	}
	return ""
}
