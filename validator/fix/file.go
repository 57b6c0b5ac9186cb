package fix

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
)

var errGenerated = errors.New("the value is not written there: Kustomize or another tool generates it")

// A File is one of the user's files, with the edits made to it so far.
type File struct {
	Name string
	// saved is the file on disk, before its decoded text, and after the text with the edits.
	saved, before, after []byte
	encoding             encoding.Encoding
	// showableBefore tells which lines of before a diff may show.
	showableBefore []bool
}

var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

func readFile(name string) (*File, error) {
	saved, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, saved: saved, encoding: encoding.Nop}
	for mark, marked := range byteOrderMarks {
		if bytes.HasPrefix(saved, []byte(mark)) {
			f.encoding = marked
		}
	}
	if f.before, err = io.ReadAll(manifest.Decode(bytes.NewReader(saved))); err != nil {
		return nil, err
	}
	if again, err := f.encoding.NewEncoder().Bytes(f.before); err != nil || !bytes.Equal(again, saved) {
		return nil, errors.New("the file holds bytes that are not valid in its encoding")
	}
	f.after = f.before
	return f, nil
}

// apply makes each change that is safe, and returns for each why it was not, or nil.
func (f *File) apply(changes []change) []error {
	if !bytes.HasSuffix(f.after, []byte("\n")) { // edits work on whole lines
		newline := []byte(layout{Text: manifest.Text{Bytes: f.after}}.newline(0))
		f.after = slices.Concat(f.after, newline)
		defer func() { f.after = bytes.TrimSuffix(f.after, newline) }()
	}
	texts, lines := manifest.Texts(f.Name, f.after), lineOffsets(f.after)
	if f.showableBefore == nil {
		f.showableBefore = showable(texts, f.after)
	}
	editors, failures := make([]*editor, len(texts)), make([]error, len(changes))
	for i, c := range changes {
		failures[i] = errGenerated
		k, exact := slices.BinarySearchFunc(texts, c.at, func(text manifest.Text, at finding.Location) int { return text.Start.Compare(at) })
		if !exact {
			k--
		}
		if k < 0 {
			continue
		}
		// Locations are those of the text before this round, and paths outlast its edits.
		path, found := pathAt(texts[k], texts[k].Root, nil, c.at)
		if doc := finding.Field[finding.Document](texts[k].Value); found && doc != nil {
			if editors[k] == nil {
				editors[k] = &editor{text: layoutOf(texts[k]), doc: doc}
			}
			failures[i] = editors[k].try(c, path)
		}
	}
	var splices []splice
	for k, e := range editors {
		if e != nil {
			start := offsetOf(f.after, lines, texts[k].Start.Line, texts[k].Start.Column)
			splices = append(splices, splice{start, start + len(texts[k].Bytes), string(e.text.Bytes)})
		}
	}
	f.after, _ = spliced(f.after, splices) // documents do not overlap
	return failures
}

// try makes a change whole or not at all.
func (e *editor) try(c change, path finding.Path) error {
	attempt := *e
	attempt.object = nil
	c.edit(&attempt, path)
	if attempt.err == nil && !attempt.keepsComments(e.text) {
		return errors.New("a comment would be lost")
	}
	if attempt.err == nil {
		*e = attempt
	}
	return attempt.err
}

// pathAt returns the path of the innermost entry that starts at a location.
func pathAt(text manifest.Text, node *yaml.Node, path finding.Path, at finding.Location) (finding.Path, bool) {
	step := 1
	if node.Kind == yaml.MappingNode {
		step = 2
	}
	for i := len(node.Content) - step; i >= 0; i -= step {
		order := text.Place(node.Content[i]).Compare(at)
		if order > 0 {
			continue
		}
		child := path.Item(i)
		if node.Kind == yaml.MappingNode {
			child = path.Child(node.Content[i].Value)
		}
		if inner, found := pathAt(text, node.Content[i+step-1], child, at); found {
			return inner, true
		}
		return child, order == 0
	}
	return nil, false
}

// Write replaces the file in one step, behind any symbolic link and with the same mode and owner.
func (f *File) Write() error {
	info, err := os.Stat(f.Name)
	if err != nil {
		return err
	}
	if now, err := os.ReadFile(f.Name); err != nil || !bytes.Equal(now, f.saved) {
		return errors.Join(err, fmt.Errorf("%s has changed since it was read", f.Name))
	}
	encoded, err := f.encoding.NewEncoder().Bytes(f.after)
	if err != nil {
		return err
	}
	if err := schemas.WriteFile(f.Name, encoded, info.Mode()); err != nil {
		return err
	}
	keepOwner(f.Name, info)
	return nil
}
