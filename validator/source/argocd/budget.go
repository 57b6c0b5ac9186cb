package argocd

import (
	"errors"
	"reflect"
	"regexp"
	"strings"
	"text/template"
	"text/template/parse"
	"time"
)

// An ApplicationSet in a pull request is someone else's program. Its templates spend a budget with each call, each
// turn of a loop and each byte that they make.

const (
	mostTime  = 5 * time.Second
	mostBytes = 64 << 20
	// mostDepth is that of a value which a function makes.
	mostDepth = 10_000
	tick      = "fleetvetTick"
)

var (
	errOverBudget = errors.New("its templates take more than 5 s or 64 MiB: make them simpler")
	takesCount    = regexp.MustCompile(`^(until|untilStep|seq|repeat|n?indent|rand[A-Z]\w+)$`)
)

type budget struct {
	deadline time.Time
	bytes    int
}

func newBudget() *budget { return &budget{time.Now().Add(mostTime), mostBytes} }

func (b *budget) spend(bytes int) error {
	if b.bytes -= bytes; b.bytes < 0 || time.Now().After(b.deadline) {
		return errOverBudget
	}
	return nil
}

type limitedText struct {
	builder strings.Builder
	budget  *budget
}

func (t *limitedText) String() string { return t.builder.String() }

func (t *limitedText) Write(text []byte) (int, error) {
	if err := t.budget.spend(len(text)); err != nil {
		return 0, err
	}
	return t.builder.Write(text)
}

// limited returns a function that pays for its result. A template turns its panic into an error.
func (b *budget) limited(name string, function any) any {
	call := reflect.ValueOf(function)
	return reflect.MakeFunc(call.Type(), func(args []reflect.Value) (results []reflect.Value) {
		// No result is larger than the product of the arguments, and only some functions come near that.
		product := 1
		for _, arg := range args {
			if takesCount.MatchString(name) || strings.Contains(strings.ToLower(name), "replace") {
				product = min(product*(weigh(arg, takesCount.MatchString(name))+1), mostBytes+1)
			}
		}
		if product > mostBytes {
			panic(errOverBudget)
		}
		if call.Type().IsVariadic() {
			results = call.CallSlice(args)
		} else {
			results = call.Call(args)
		}
		if err := b.spend(weigh(results[0], false)); err != nil {
			panic(err)
		}
		return results
	}).Interface()
}

// weigh returns about the bytes that a value takes when it is printed, or for a count the bytes that it leads to.
func weigh(value reflect.Value, isCount bool) int {
	total := 0
	var add func(reflect.Value, int)
	add = func(value reflect.Value, depth int) {
		if total++; depth > mostDepth { // it holds itself
			total += mostBytes
		}
		switch {
		case total > mostBytes:
		case value.CanInt() && isCount:
			total += 8 * int(min(uint64(max(value.Int(), -value.Int())), mostBytes))
		case value.Kind() == reflect.String:
			total += value.Len()
		case value.Kind() == reflect.Interface:
			add(value.Elem(), depth+1)
		case value.Kind() == reflect.Slice || value.Kind() == reflect.Map:
			for _, item := range value.Seq2() {
				add(item, depth+1)
			}
		}
	}
	add(value, 0)
	return total
}

// meter makes each template, and each turn of its loops, look at the clock.
func (t *templates) meter(tree *parse.Tree) {
	if tree == nil || strings.HasPrefix(tree.Root.String(), "{{"+tick) {
		return
	}
	call := template.Must(template.New("").Funcs(template.FuncMap{tick: time.Now}).Parse("{{" + tick + "}}")).Root.Nodes[0]
	var add func(*parse.ListNode)
	add = func(list *parse.ListNode) {
		if list == nil {
			return
		}
		for _, node := range list.Nodes {
			switch node := node.(type) {
			case *parse.IfNode:
				add(node.List)
				add(node.ElseList)
			case *parse.WithNode:
				add(node.List)
				add(node.ElseList)
			case *parse.RangeNode:
				add(node.List)
				add(node.ElseList)
			}
		}
		list.Nodes = append([]parse.Node{call}, list.Nodes...)
	}
	add(tree.Root)
}
