package source

import (
	"encoding/base64"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/object"
)

func redrawn(obj *object.Object) (doc object.Document) {
	if text := renderedAs(obj).Redrawn; text != nil {
		_ = json.Unmarshal(text, &doc) // a renderer has written it
	}
	return doc
}

// HasRandomName reports whether an object gets another name each time that it is rendered.
func HasRandomName(obj *object.Object) bool {
	other := redrawn(obj)
	return other != nil && object.RefOf(other).Name != obj.Ref.Name
}

// WithSameDraw returns a live object as it would be, had its random values come out as those of obj.
// It is the live one that is changed, so that no Secret's value gets into what is rendered.
func WithSameDraw(live, obj *object.Object) *object.Object {
	other := redrawn(obj)
	if other == nil {
		return live
	}
	doc := live.Content
	object.Walk(obj.Content, func(path object.Path, own any) {
		second, _ := path.Get(other)
		if object.IsCollection(own) || object.IsCollection(second) || own == second {
			return
		}
		text, path := object.Field[string](own), slices.Clone(path)
		was, has := path.Get(doc)
		if path[0].Key == "stringData" {
			path[0].Key, own = "data", base64.StdEncoding.EncodeToString([]byte(text))
			was, has = path.Get(doc)
			plain, _ := base64.StdEncoding.DecodeString(object.Field[string](was)) // the server has checked it
			was = string(plain)
		}
		if has && mayBeDraw(object.Field[string](was), text, object.Field[string](second)) {
			doc = path.Set(doc, own)
		}
	})
	return object.New(doc)
}

var (
	lastWord  = regexp.MustCompile(`[\w+/=]*$`)
	firstWord = regexp.MustCompile(`^[\w+/=]*`)
	pemBlock  = regexp.MustCompile(`-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----`)
)

// mayBeDraw reports whether a text starts and ends with the words that two draws have in common.
func mayBeDraw(text, first, second string) bool {
	text, first = pemBlock.ReplaceAllString(text, ""), pemBlock.ReplaceAllString(first, "")
	second = pemBlock.ReplaceAllString(second, "")
	head, tail, shortest := 0, 0, min(len(first), len(second))
	for head < shortest && first[head] == second[head] {
		head++
	}
	for tail < shortest-head && first[len(first)-1-tail] == second[len(second)-1-tail] {
		tail++
	}
	start, end := lastWord.ReplaceAllString(first[:head], ""), firstWord.ReplaceAllString(first[len(first)-tail:], "")
	return len(text) >= len(start)+len(end) && text[:len(start)] == start && text[len(text)-len(end):] == end
}
