package worker

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/fleetvet/fleetvet/validator/object"
)

// anyKey stands for a key or an index that is known only when a template runs.
const anyKey = "\x00*"

// A read is a value that some branch of some template uses. Its children are the fields that are used of it.
type read struct {
	children map[string]*read
	// path tells it from the others of its analysis.
	path string
	// isWhole says that all below it is used, and inSecret that a Secret's template does so.
	isWhole, inSecret bool
}

func (r *read) child(key string) *read {
	if r.children[key] == nil {
		if r.children == nil {
			r.children = map[string]*read{}
		}
		r.children[key] = &read{path: r.path + "\x01" + key}
	}
	return r.children[key]
}

func (r *read) at(keys ...string) *read {
	for _, key := range keys {
		r = r.child(key)
	}
	return r
}

func (r *read) isSecret(path object.Path) bool {
	return r != nil && (r.inSecret || len(path) > 0 &&
		(r.children[path[0].Key].isSecret(path[1:]) || r.children[anyKey].isSecret(path[1:])))
}

// A term is all that an expression may be: one of the release's values, a map or list that a template has made,
// or a text. It is never modified.
type term struct {
	reads  []*read
	fields map[string]term
	// text is set if the term is known to be just that.
	text string
}

func (t term) isEmpty() bool { return len(t.reads)+len(t.fields) == 0 }

func (t term) field(key string) term {
	found := t.fields[key]
	for name, other := range t.fields {
		if name != key && (name == anyKey || key == anyKey) {
			found = union(found, other)
		}
	}
	if len(t.reads) == 0 {
		return found
	}
	own := term{reads: make([]*read, len(t.reads))}
	for i, r := range t.reads {
		own.reads[i] = r.child(key)
	}
	return union(own, found)
}

func union(terms ...term) (all term) {
	for _, t := range terms {
		if all.isEmpty() {
			all.reads, all.fields = t.reads, t.fields
			continue
		}
		for _, r := range t.reads {
			if !slices.Contains(all.reads, r) {
				all.reads = append(slices.Clip(all.reads), r)
			}
		}
		if len(t.fields) > 0 {
			fields := maps.Clone(t.fields)
			for key, own := range all.fields {
				if other, has := fields[key]; has && (own.text != other.text || own.text == "") {
					own = union(own, other)
				}
				fields[key] = own
			}
			all.fields = fields
		}
	}
	return all
}

// appendSignature appends what is the same for terms that are.
func (t term) appendSignature(text []byte) []byte {
	text = strconv.AppendQuote(text, t.text)
	for _, r := range t.reads {
		text = append(append(text, r.path...), '\n')
	}
	for _, key := range slices.Sorted(maps.Keys(t.fields)) {
		text = append(t.fields[key].appendSignature(append(append(text, key...), '{')), '}')
	}
	return text
}

// An analysis follows every branch of the templates without running them. Where it cannot tell what becomes of a
// value, it takes all of it for read.
type analysis struct {
	root *read
	// trees holds the templates by name. Where charts define one twice, either may win.
	trees map[string][]*parse.Tree
	// embedded gives the values and files that tpl may be called on.
	embedded func() []*parse.Tree
	visited  map[visit]bool
	active   map[*parse.Tree]int
	secrets  map[*parse.Tree]bool
	inSecret bool
	// starts analyse the templates that Helm executes.
	starts []func()
	// steps is what is left before it gives up.
	steps int
}

type visit struct {
	tree     *parse.Tree
	dot      string
	inSecret bool
}

var secretKind = regexp.MustCompile(`kind"?:? *["']?Secret\b|stringData`)

// analyze takes in the subcharts that are turned off too: their values are not mistakes.
func (r *rendering) analyze() *read {
	// The user's values bear on it only by the templates among them, so most releases of a chart share it.
	given := slices.Compact(slices.Sorted(slices.Values(templatesIn(r.given))))
	return r.analyses.Get(strings.Join(given, "\x00"), func() *read { return r.analyzeWith(given) })
}

func (r *rendering) analyzeWith(given []string) *read {
	a := &analysis{
		root: &read{}, trees: map[string][]*parse.Tree{}, visited: map[visit]bool{}, active: map[*parse.Tree]int{},
		secrets: map[*parse.Tree]bool{}, steps: 2_000_000,
	}
	var embedded []*parse.Tree
	a.embedded = func() []*parse.Tree {
		if embedded == nil {
			embedded = r.embeddedIn(r.root, append([]*parse.Tree{}, treesOf(given)...))
		}
		return embedded
	}
	r.addChart(a, r.root, r.root.Name(), a.root, nil)
	for _, start := range a.starts {
		start()
	}
	if a.steps <= 0 {
		a.root.isWhole, a.root.inSecret = true, true
	}
	return a.root
}

// addChart returns the dot of a chart's templates, and adds a start for each of those.
func (r *rendering) addChart(a *analysis, c *chart.Chart, name string, values *read, above []*read) term {
	own := term{reads: []*read{values}}
	if above != nil {
		own.fields = map[string]term{"global": {reads: above}}
	}
	subcharts := map[string]term{}
	dot := term{fields: map[string]term{
		"Values": own, "Subcharts": {fields: subcharts},
		"Template": {fields: map[string]term{"BasePath": {text: path.Join(name, "templates")}}},
	}}
	for _, file := range c.Templates {
		parsed := r.parse(file)
		a.root.isWhole = a.root.isWhole || parsed.trees == nil
		hasSecret := bytes.Contains(file.Data, []byte("Secret")) && secretKind.Match(file.Data)
		for defined, tree := range parsed.trees {
			a.secrets[tree] = hasSecret && (defined == bodyName || secretKind.MatchString(tree.Root.String()))
			if defined == bodyName {
				defined = path.Join(name, file.Name)
				if !strings.HasPrefix(path.Base(file.Name), "_") {
					a.starts = append(a.starts, func() { a.call(tree, dot) })
				}
			}
			a.trees[defined] = append(a.trees[defined], tree)
		}
	}
	globals := func() []*read { return append(slices.Clip(above), values.child("global")) }
	for _, wanted := range c.Metadata.Dependencies {
		a.addDependency(wanted, values)
	}
	for _, absent := range missing(c) {
		a.use(term{reads: append(globals(), values.child(cmp.Or(absent.Alias, absent.Name)))})
	}
	for _, sub := range c.Dependencies() {
		for _, alias := range namesOf(sub, c) {
			subcharts[alias] = r.addChart(a, sub, path.Join(name, "charts", alias), values.child(alias), globals())
		}
	}
	return dot
}

// addDependency notes the values that Helm itself reads.
func (a *analysis) addDependency(wanted *chart.Dependency, values *read) {
	for condition := range strings.SplitSeq(wanted.Condition, ",") {
		values.at(strings.Split(strings.TrimSpace(condition), ".")...)
	}
	for _, tag := range wanted.Tags {
		a.root.at("tags", tag)
	}
	for _, imported := range wanted.ImportValues {
		from := cmp.Or(object.Field[string](imported, "child"), "exports")
		values.child(cmp.Or(wanted.Alias, wanted.Name)).at(strings.Split(from, ".")...).isWhole = true
	}
}

func namesOf(sub, parent *chart.Chart) (names []string) {
	for _, wanted := range parent.Metadata.Dependencies {
		if wanted.Name == sub.Name() {
			names = append(names, cmp.Or(wanted.Alias, wanted.Name))
		}
	}
	if names == nil {
		return []string{sub.Name()}
	}
	return names
}

func (r *rendering) embeddedIn(c *chart.Chart, trees []*parse.Tree) []*parse.Tree {
	trees = append(trees, treesOf(templatesIn(c.Values))...)
	for _, file := range c.Files {
		if bytes.Contains(file.Data, []byte("{{")) && !strings.HasPrefix(file.Name, "README") {
			trees = slices.AppendSeq(trees, maps.Values(r.parse(file).trees))
		}
	}
	for _, sub := range c.Dependencies() {
		trees = r.embeddedIn(sub, trees)
	}
	return trees
}

// templatesIn returns the keys and strings of some values that tpl may make something of.
func templatesIn(value any) (texts []string) {
	if text := object.Field[string](value); strings.Contains(text, "{{") {
		return []string{text}
	}
	for key, child := range object.Field[map[string]any](value) {
		texts = append(append(texts, templatesIn(key)...), templatesIn(child)...)
	}
	for _, item := range object.Field[[]any](value) {
		texts = append(texts, templatesIn(item)...)
	}
	return texts
}

func treesOf(texts []string) (trees []*parse.Tree) {
	for _, text := range texts {
		trees = slices.AppendSeq(trees, maps.Values(parseText([]byte(text)).trees))
	}
	return trees
}

// use takes all of a term for read.
func (a *analysis) use(terms ...term) {
	for _, t := range terms {
		for _, r := range t.reads {
			r.isWhole, r.inSecret = true, r.inSecret || a.inSecret
		}
		for _, field := range t.fields {
			a.use(field)
		}
	}
}

func (a *analysis) call(tree *parse.Tree, dot term) {
	outer := a.inSecret
	defer func() { a.inSecret = outer }()
	a.inSecret = outer || a.secrets[tree]
	this := visit{tree, string(dot.appendSignature(nil)), a.inSecret}
	switch {
	case a.visited[this] || dot.isEmpty():
	case a.active[tree] > 1: // it recurses into what it is given
		a.use(dot)
	default:
		a.visited[this] = true
		a.active[tree]++
		(&flow{analysis: a, variables: []variable{{"$", dot}}}).list(tree.Root, dot)
		a.active[tree]--
	}
}

// include takes an empty name for one that is not known.
func (a *analysis) include(name string, dot term) {
	if name != "" {
		for _, tree := range a.trees[name] {
			a.call(tree, dot)
		}
		return
	}
	for _, trees := range a.trees {
		for _, tree := range trees {
			if a.active[tree] == 0 {
				a.call(tree, dot)
			}
		}
	}
}
