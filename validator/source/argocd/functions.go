package argocd

import (
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

// functions returns those that an ApplicationSet's Go templates have.
func (b *budget) functions() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["print"], all["printf"], all["println"] = fmt.Sprint, fmt.Sprintf, fmt.Sprintln
	all["normalize"], all["slugify"] = normalize, slugify
	all["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	all["fromYaml"] = func(text string) object.Document { return object.Field[object.Document](fromYAML(text)) }
	all["fromYamlArray"] = func(text string) []any { return object.Field[[]any](fromYAML(text)) }
	for name, function := range all {
		all[name] = b.limited(name, function)
	}
	all[tick] = func() (string, error) { return "", b.spend(0) }
	return all
}

func fromYAML(text string) any {
	return append(manifest.NewOriginal("", []byte(text)).Values(), manifest.Value{})[0].Content
}

var (
	notInName = regexp.MustCompile(`[^-a-z0-9.]`)
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
)

func normalize(name string) string {
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// slugify takes a text, with a length and whether to cut between words before it.
func slugify(args ...any) string {
	text, length, keepsWords := "", 50, true
	for _, arg := range args {
		switch arg := arg.(type) {
		case string:
			text = strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(arg), "-"), "-")
		case int:
			length = max(arg, 0)
		case bool:
			keepsWords = arg
		}
	}
	if len(text) <= length {
		return text
	}
	if end := strings.LastIndexByte(text[:length+1], '-'); keepsWords && end > 0 {
		length = end
	}
	return strings.TrimRight(text[:length], "-")
}
