package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	kjson "sigs.k8s.io/json"
)

var (
	errKey    = errors.New("a key must be a string, a number or a boolean")
	errNumber = errors.New("JSON has no infinity and no NaN")
)

// decode returns the value that kubectl would send for the text, and whether a map in it repeats a key.
func (p *parsed) decode() (value any, repeats bool, err error) {
	if p.fault != nil {
		return nil, false, p.fault
	}
	if p.isJSON {
		duplicates, err := kjson.UnmarshalStrict(p.text, &value, kjson.DisallowDuplicateFields)
		if err != nil {
			return nil, false, err
		}
		value, err = new(converter).value(value, 0)
		return value, len(duplicates) > 0, err
	}
	if p.expandsTooFar() {
		return nil, false, errAliases
	}
	return decodeYAML(p.text)
}

// decodeYAML uses kubectl's own parser, without kubectl's detour through JSON text.
func decodeYAML(text []byte) (value any, repeats bool, err error) {
	var c converter
	// An ordered map is quicker to fill and shows repeated keys, but it loses what "<<" merges in.
	_, _, content := firstContent(text)
	if len(content) > 0 && isLetter(content[0]) && !bytes.Contains(text, []byte("<<")) {
		var ordered yamlv2.MapSlice
		if yamlv2.Unmarshal(text, &ordered) == nil && ordered != nil {
			// A fault may lie in a value that a repeated key replaces, which kubectl never sees.
			if value, err := c.value(ordered, 0); err == nil {
				return value, c.repeats, nil
			}
		}
	}
	if err := yamlv2.Unmarshal(text, &value); err != nil {
		return nil, false, err
	}
	value, err = c.value(value, 0)
	return value, true, err
}

// A converter turns what a parser gives into the values of an object.Document.
type converter struct{ repeats bool }

func (c *converter) value(value any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, errDepth
	}
	switch typed := value.(type) {
	case string:
		if !utf8.ValidString(typed) { // only from !!binary
			return string([]rune(typed)), nil
		}
	case int:
		return int64(typed), nil
	case uint64:
		return float64(typed), nil
	case float64:
		return number(typed)
	case []any:
		for i := 0; i < len(typed) && err == nil; i++ {
			typed[i], err = c.value(typed[i], depth+1)
		}
	case map[string]any:
		for key, field := range typed {
			if typed[key], err = c.value(field, depth+1); err != nil {
				break
			}
		}
	case yamlv2.MapSlice:
		fields := make(map[string]any, len(typed))
		for i := 0; i < len(typed) && err == nil; i++ {
			err = c.set(fields, typed[i].Key, typed[i].Value, depth)
		}
		c.repeats = c.repeats || len(fields) < len(typed)
		return fields, err
	case map[any]any:
		fields := make(map[string]any, len(typed))
		for key, field := range typed {
			if err = c.set(fields, key, field, depth); err != nil {
				break
			}
		}
		return fields, err
	}
	return value, err
}

func (c *converter) set(fields map[string]any, key, value any, depth int) error {
	name, err := keyName(key)
	if err == nil {
		fields[name], err = c.value(value, depth+1)
	}
	return err
}

// number gives a whole number as an integer, since that is how it reads once kubectl has written it as JSON.
func number(value float64) (any, error) {
	if math.IsInf(value, 0) || math.IsNaN(value) {
		return nil, errNumber
	}
	if whole, err := strconv.ParseInt(strconv.FormatFloat(value, 'f', -1, 64), 10, 64); err == nil {
		return whole, nil
	}
	return value, nil
}

var yamlFloatNames = strings.NewReplacer("+Inf", ".inf", "-Inf", "-.inf", "NaN", ".nan")

// keyName returns the string that kubectl makes of a map key.
func keyName(key any) (string, error) {
	switch key := key.(type) {
	case string:
		return key, nil
	case int, int64, bool:
		return fmt.Sprint(key), nil
	case float64:
		return yamlFloatNames.Replace(strconv.FormatFloat(key, 'g', -1, 32)), nil
	}
	return "", errKey
}

// ToJSON converts one YAML document, within the limits.
func ToJSON(text []byte) ([]byte, error) {
	value, _, err := (&parsed{document: document{text: text}}).decode()
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// AsUTF8 returns a file's text without its byte order mark, however it is saved.
func AsUTF8(raw []byte) []byte {
	text, _ := io.ReadAll(Decode(bytes.NewReader(raw))) // it replaces what it cannot decode
	return text
}
