package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// kubectlSends reads text with kubectl's own decoder, and returns each document as a server would get it.
func kubectlSends(text []byte) ([]any, error) {
	var documents []any
	decoder := utilyaml.NewYAMLOrJSONDecoder(Decode(bytes.NewReader(text)), 4096)
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw) == 0 || string(raw) == "null" {
			continue
		}
		var read, sent any
		if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &read); err != nil {
			return nil, err
		}
		body, _ := json.Marshal(read)
		if err := kjson.UnmarshalCaseSensitivePreserveInts(body, &sent); err != nil {
			return nil, err
		}
		documents = append(documents, sent)
	}
}

var (
	trickyScalars = strings.Split(`yes|No|ON|off|y|N|true|"yes"|'no'|~|null||Null|0644|0o644|089|`+
		`0x1F|0b101|1_000|+5|-0|1.0|1.10|-0.0|1e3|1e21|.5|`+
		`9223372036854775807|9223372036854775808|9.223372036854775e18|1e400|12:30|`+
		`2001-12-14|2001-12-14T21:59:43Z|!!str 3|!!float 3|!!binary /w==|`+
		`!custom x|plain text|"é\u00e9\n"|a#b|<<|=|[]|{}|[1.0, no]|{on: 1.50}|`+
		`100m|*shared|"a\tb"`, "|")
	brokenScalars = strings.Split(`.inf|.nan|{{ x }}|!!int x|*missing|"open|a: b|@at|{~: 1}`, "|")
	trickyKeys    = strings.Split(`a|b|c|name|yes|off|80|0x10|1.5|1e3|"quoted"|2001-12-14|.inf`, "|")
)

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

func writeRandomMap(random *rand.Rand, text *strings.Builder, indent string, merges bool) {
	for range 1 + random.IntN(4) {
		key := indent + pick(random, trickyKeys) + ":"
		switch choice := random.IntN(100); {
		case choice < 20 && len(indent) < 8:
			text.WriteString(key + "\n")
			writeRandomMap(random, text, indent+"  ", merges)
		case choice < 30:
			fmt.Fprintf(text, "%s\n%s- %s\n%[2]s- %[4]s\n", key, indent,
				pick(random, trickyScalars), pick(random, trickyScalars))
		case choice < 40:
			fmt.Fprintf(text, "%s %s\n%s  one\n\n%[3]s  --- two\n", key,
				pick(random, []string{"|", ">", "|+", ">-"}), indent)
		case choice < 50 && merges:
			text.WriteString(indent + "<<: " + pick(random, []string{"*shared", "[{b: 2}, *shared]"}) + "\n")
		case choice == 99:
			text.WriteString(key + " " + pick(random, brokenScalars) + "\n")
		default:
			text.WriteString(key + " " + pick(random, trickyScalars) + pick(random, []string{"", " # note"}) + "\n")
		}
	}
}

func randomStream(random *rand.Rand) []byte {
	var text strings.Builder
	for i := range 1 + random.IntN(3) {
		if i > 0 {
			text.WriteString(pick(random, []string{"---\n", "--- # next\n", "...\n---\n", "---\n\n---\n"}))
		} else {
			text.WriteString(pick(random, []string{"", "---\n", "# first\n"}))
		}
		text.WriteString("apiVersion: v1\nkind: Example\nmetadata: &shared {a: 1.0, b: no}\nspec:\n")
		writeRandomMap(random, &text, "  ", random.IntN(3) == 0)
	}
	stream := text.String()
	if random.IntN(4) == 0 {
		stream = strings.TrimSuffix(stream, "\n")
	}
	if random.IntN(4) == 0 {
		stream = "\uFEFF" + strings.ReplaceAll(stream, "\n", "\r\n")
	}
	return []byte(stream)
}

func TestContentIsWhatKubectlSends(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	refused := 0
	const rounds = 2000
	for range rounds {
		text := randomStream(random)
		want, err := kubectlSends(text)
		var collector finding.Collector
		var got []any
		for _, obj := range Parse("random", text, &collector) {
			got = append(got, obj.Content)
		}
		if faults := collector.Result().Summary.Errors; (faults > 0) != (err != nil) {
			t.Fatalf("%d errors, but kubectl says %v, for:\n%s", faults, err, text)
		}
		if err != nil {
			refused++
		} else if !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %#v\nwant %#v\nfor:\n%s", got, want, text)
		}
	}
	if refused == 0 || refused > rounds/2 {
		t.Errorf("kubectl refused %d of %d streams: the generator should give some of each", refused, rounds)
	}
}
