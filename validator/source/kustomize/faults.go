package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/fetch"
	"github.com/fleetvet/fleetvet/validator/source/git"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

// A mistake is a reason for which `kustomize build` fails too. Any other error of a build is fleetvet's own shortfall.
type mistake struct {
	in            *kustomization
	at            object.Path
	message, hint string
	// isAboutHeader is set when a document in some resource is no object.
	isAboutHeader bool
	// missing is the file that is not there, if that is the mistake.
	missing string
}

func (m *mistake) Error() string { return m.message }

// An omission is a source of objects that fleetvet cannot build, and that the rest of an overlay can do without.
type omission struct{ error }

func (o omission) Unwrap() error { return o.error }

var errNotUTF8 = errors.New("it is not UTF-8, which Kustomize cannot read")

// cannotRead records why a file that the kustomization names is of no use.
func (k *kustomization) cannotRead(name, path string, err error) {
	fault := &mistake{in: k, at: k.pathOf(name), message: fmt.Sprintf("Kustomize cannot read %s: ", finding.Quote(name))}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		fault.message += "there is no such file or folder"
		fault.hint, fault.missing = tree.DidYouMean(k.library, path), path
	case errors.Is(err, errNotUTF8):
		fault.message, fault.hint = fault.message+"it is not UTF-8", "save the file as UTF-8"
	case tree.IsFolder(k.library, path):
		fault.message += "it is a folder with no kustomization.yaml"
		fault.hint = "add a kustomization.yaml to it, or list its files"
	default:
		k.faults = append(k.faults, fmt.Errorf("%s, which %s lists, %s", path, k.name, manifest.Unreadable(err)))
		return
	}
	k.faults = append(k.faults, fault)
}

// top returns the kustomization as it is written.
func (k *kustomization) top() manifest.Value {
	if k.amendment != nil {
		return k.amendment.By
	}
	if objects := k.Values(); len(objects) > 0 {
		return objects[0]
	}
	return k.Start()
}

// indexWords maps each string and key of the kustomization to the paths at which it stands.
func (k *kustomization) indexWords() map[string][]object.Path {
	words := map[string][]object.Path{}
	var walk func(value any, at object.Path)
	walk = func(value any, at object.Path) {
		switch value := value.(type) {
		case string:
			words[value] = append(words[value], at)
			if _, file, hasKey := strings.Cut(value, "="); hasKey {
				words[file] = append(words[file], at)
			}
		case []any:
			for i, item := range value {
				walk(item, at.Item(i))
			}
		case object.Document:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				words[key+":"] = append(words[key+":"], at.Child(key))
				walk(value[key], at.Child(key))
			}
		}
	}
	walk(k.top().Content, nil)
	return words
}

// pathOf returns where a string, or a key with its colon, first stands in the kustomization, or nil.
func (k *kustomization) pathOf(word string) object.Path {
	if paths := k.words()[word]; len(paths) > 0 {
		return paths[0]
	}
	return nil
}

var (
	// shortfall matches the failures that another Kustomize, or other flags, would not have.
	shortfall = regexp.MustCompile(`must specify --enable-helm|external plugins disabled|OpenAPI version is not built in`)
	// plainFailure matches the usual causes of a failed build, in words that quote no value.
	plainFailure = regexp.MustCompile(strings.Join([]string{
		`no resource matches strategic merge patch "[^"\s]+"`, `no matches for Id [^;\s]+`, `already registered id: [^'\s]+`,
		`cycle detected`, `unknown field "[\w.-]+"`, `lstat \S+: no such file or directory`, `kustomization.yaml is empty`,
		`mapping key "[\w.-]+" already defined at line \d+`, `yaml: line \d+: [a-z ]+? in File: [^'\s]+`,
		`unable to find field "[^"\s]+" in replacement target`, `nothing selected by \S+[^:]`,
		`var '[\w.-]+' cannot be mapped to a field`, `missing (metadata.name|kind) in object`, `missing Resource metadata`,
		`operation does not apply: doc is missing (path|key)`, `does not exist; cannot merge or replace`,
		`resource with name [\w.-]+ does not match a config`, `Found multiple kustomization files`, `cannot be absolute`,
		`cannot unmarshal \w+ into Go struct field [\w.]+ of type \S+`, `invalid literal source`, `illegally repeats the key`,
		`expected kind [!=]*\s*'Component'`, `kind should be Kustomization or Component`, `apiVersion for \w+ should be \S+`,
		`unable to parse SM or JSON patch`, `must specify a target for JSON patch`,
	}, "|"))
	headerFailure = regexp.MustCompile(`missing (Resource metadata|kind in object|metadata.name in object)`)
	mayBeSecret   = regexp.MustCompile(`(?i)secret|\b(string)?data\b`)
	namedEntry    = regexp.MustCompile(`resources from '([^']+)'|unknown field "([^"]+)"`)
	namedField    = regexp.MustCompile(`Go struct field Kustomization\.(\w+)`)
	messageWord   = regexp.MustCompile(`[\w./-]+`)
)

// failingFields say which fields of a kustomization a failure is about, by words that only such failures have.
var failingFields = []struct {
	words  *regexp.Regexp
	fields []string
}{
	{regexp.MustCompile(`does not match a config`), []string{"replicas"}},
	{regexp.MustCompile(`generator|KV pairs|repeats the key`),
		[]string{"configMapGenerator", "secretGenerator", "generators"}},
	{regexp.MustCompile(`replacement|selected by|selector|fieldPath`), []string{"replacements"}},
	{regexp.MustCompile(`\bvars?\b`), []string{"vars"}},
	{regexp.MustCompile(`(?i)patch|operation|for Id`), []string{"patches", "patchesStrategicMerge", "patchesJson6902"}},
	{regexp.MustCompile(`(?i)component`), []string{"components", "kind"}},
}

// mistakeIn words one of Kustomize's errors, and places it in k. The errors may quote any of the texts
// that Kustomize has read, so if those may hold a Secret only known words are kept.
func mistakeIn(k *kustomization, failure string, texts ...[]byte) *mistake {
	const longest = 300
	fault := &mistake{in: k, at: k.blame(failure), isAboutHeader: headerFailure.MatchString(failure)}
	cause := []rune(strings.Join(strings.Fields(failure), " "))
	switch causes := plainFailure.FindAllString(failure, -1); {
	case causes != nil:
		cause = []rune(causes[len(causes)-1])
	case slices.ContainsFunc(texts, mayBeSecret.Match):
		cause = []rune("run `kustomize build` to see why; its message may quote a Secret")
	case len(cause) > longest:
		cause = append([]rune("…"), cause[len(cause)-longest:]...)
	}
	fault.message = "Kustomize cannot build this: " + string(cause)
	return fault
}

// innermost returns the kustomization that a failure comes from, and its own part of the message.
func (o *overlay) innermost(failure string) (*kustomization, string) {
	for _, k := range o.chain {
		marker := "of path '" + o.library.RealPath(filepath.Dir(k.name)) + "'"
		if _, own, found := strings.Cut(failure, marker); found {
			return k, own
		}
	}
	// What an amendment and the kustomization both may have caused is the kustomization's, if that fails alone too.
	if own := o.root().amends; own != nil {
		if _, faults := newOverlay(own).built(); faults != nil && own.blame(failure) != nil {
			return own, failure
		}
	}
	return o.root(), failure
}

// blame returns the entry that a failure is about. Kustomize tells no line, so it goes by what the message names.
func (k *kustomization) blame(failure string) object.Path {
	if match := namedEntry.FindStringSubmatch(failure); match != nil && match[2] != "" {
		return k.pathOf(match[2] + ":")
	} else if match != nil {
		return k.pathOf(match[1])
	}
	if match := namedField.FindStringSubmatch(failure); match != nil {
		return object.NewPath(match[1])
	}
	isNamed := func(patch manifest.Value) bool { return namesPatch(failure, patch.Content) }
	for _, patch := range k.patches() {
		if slices.ContainsFunc(k.patchDocuments(patch), isNamed) {
			return k.pathOf(patch.Path + patch.Patch)
		}
	}
	for _, failing := range failingFields {
		if !failing.words.MatchString(failure) {
			continue
		}
		for _, word := range slices.Backward(messageWord.FindAllString(failure, -1)) {
			for _, at := range k.words()[word] {
				if slices.Contains(failing.fields, at[0].Key) {
					return at
				}
			}
		}
		for _, field := range failing.fields {
			if _, isSet := object.NewPath(field).Get(k.top().Content); isSet {
				return object.NewPath(field)
			}
		}
	}
	return nil
}

// namesPatch reports whether a failure names the object of a strategic merge patch, or a path of a JSON patch.
func namesPatch(failure string, patch any) bool {
	if operations, isJSONPatch := patch.([]any); isJSONPatch {
		words := messageWord.FindAllString(failure, -1)
		return slices.ContainsFunc(operations, func(operation any) bool {
			return slices.Contains(words, object.Field[string](operation, "path"))
		})
	}
	ref := object.RefOf(object.Field[object.Document](patch))
	return ref.Kind != "" && strings.Contains(failure, ref.Kind+".") && strings.Contains(failure, "/"+ref.Name+".")
}

// reportFaults tells why an overlay, or some of it, was not built.
func (o *overlay) reportFaults(to *finding.Collector, built build, faults []error) {
	if o.isTemplate {
		to.Incomplete(o.root().name, manifest.IsTemplate)
		return
	}
	aboutHeader := false
	for _, err := range faults {
		fault, isMistake := errors.AsType[*mistake](err)
		if !isMistake {
			to.AddGaps(finding.Gaps{Incomplete: []finding.Gap{fetch.GapFor(o.label(), err)}})
			continue
		}
		if o.awaits(fault.missing) {
			name, _ := filepath.Rel(o.name, fault.missing)
			to.Incomplete(o.label(), fmt.Sprintf("it needs %s, which git ignores: make that file first",
				finding.Quote(filepath.ToSlash(name))))
			continue
		}
		found := finding.BuildFailed.At(nil, "%s", fault.message)
		found.Hint, aboutHeader = fault.hint, aboutHeader || fault.isAboutHeader
		o.report(to, fault.in, fault.at, found)
		// Ignoring the error must not turn what nobody has checked green.
		to.Incomplete(o.label(), "Kustomize cannot build it, so its objects are not checked: mend the error first")
	}
	if len(faults) > 0 && built.objects == nil && o.refusedEntries() == nil {
		o.reportSyntax(to, aboutHeader)
	}
}

// awaits reports whether a missing file is one that its users make before they build, as a .env is.
// A controller has only what git has.
func (o *overlay) awaits(missing string) bool {
	return missing != "" && o.root().amendment == nil && git.Ignores(o.library.ctx, o.library.RealPath(missing))
}

func (o *overlay) report(to *finding.Collector, k *kustomization, at object.Path, found finding.Finding) {
	if at == nil && k.amendment != nil {
		at = k.pathOf("path:")
	}
	to.Add(found.At(&object.Object{Source: o.editable(k.top().Source)}, at))
}

// reportSyntax names the line where a broken file is the cause of a failed build.
func (o *overlay) reportSyntax(to *finding.Collector, withNonObjects bool) {
	for _, k := range o.chain {
		if k.download() != "" {
			continue
		}
		k.ReportSyntax(to)
		for _, name := range k.spec.Resources {
			if p := k.partNamed(name); p != nil && k.copies[name] == "" {
				if p.ReportSyntax(to); withNonObjects {
					p.ReportNonObjects(to)
				}
			}
		}
		for _, patch := range k.patches() {
			if p := k.partNamed(patch.Path); p != nil {
				p.ReportSyntax(to)
			}
		}
	}
}

// label names the overlay in a gap: by its folder or, if the user has no such folder, by the line that asks for it.
func (o *overlay) label() string {
	if _, isCopied := o.library.FS.(*tree.Copied); isCopied || o.root().rendered != nil || o.root().download() != "" {
		return o.root().top().Source.Start().String()
	}
	return o.name
}
