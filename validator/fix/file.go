package fix

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

var errGenerated = errors.New("it cannot be edited there: Kustomize or another tool generates it, or SOPS " +
	"has signed the file")

// An EditedFile is one of the user's files, with the edits made to it so far.
type EditedFile struct {
	Name string
	// saved is the file on disk, before its decoded text, and after the text with the edits.
	saved, before, after []byte
	encoding             encoding.Encoding
	// revisions holds before, and the text after each round of edits to it.
	revisions [][]byte
}

var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

func readFile(name string) (*EditedFile, error) {
	saved, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	f := &EditedFile{Name: name, saved: saved, before: manifest.AsUTF8(saved), encoding: encoding.Nop}
	for mark, marked := range byteOrderMarks {
		if bytes.HasPrefix(saved, []byte(mark)) {
			f.encoding = marked
		}
	}
	if again, err := f.encoding.NewEncoder().Bytes(f.before); err != nil || !bytes.Equal(again, saved) {
		return nil, errors.New("the file holds bytes that are not valid in its encoding")
	}
	f.after, f.revisions = f.before, [][]byte{f.before}
	return f, nil
}

// apply makes each change that is safe, and returns for each why it was not, or nil.
func (f *EditedFile) apply(changes []change) []error {
	if !bytes.HasSuffix(f.after, []byte("\n")) { // edits work on whole lines
		newline := []byte(layout{Text: manifest.Text{Bytes: f.after}}.newline(0))
		f.after = slices.Concat(f.after, newline)
		defer func() { f.after = bytes.TrimSuffix(f.after, newline) }()
	}
	texts, lines := manifest.Texts(f.Name, f.after), lineOffsets(f.after)
	inText, failures := make([][]int, len(texts)), make([]error, len(changes))
	for i, c := range changes {
		failures[i] = errGenerated
		k, exact := slices.BinarySearchFunc(texts, c.at, func(text manifest.Text, at object.Location) int {
			return text.Start.Compare(at)
		})
		if !exact {
			k--
		}
		if k >= 0 && object.Field[object.Document](texts[k].Value) != nil && c.isIn(texts[k]) {
			inText[k] = append(inText[k], i)
		}
	}
	var splices []splice
	for k, text := range texts {
		var own []change
		for _, i := range inText[k] {
			own = append(own, changes[i])
		}
		if own == nil {
			continue
		}
		e := editor{text: layoutOf(text), doc: object.Field[object.Document](text.Value)}
		for n, err := range e.tryAll(own) {
			failures[inText[k][n]] = err
		}
		start := offsetOf(f.after, lines, text.Start.Line, text.Start.Column)
		splices = append(splices, splice{start, start + len(text.Bytes), string(e.text.Bytes)})
	}
	f.after, _ = spliced(f.after, splices) // documents do not overlap
	return failures
}

// isIn reports whether the entry to change is one of the document's own, and not of a patch within one of its strings.
func (c change) isIn(text manifest.Text) bool {
	trail := manifest.Trail(text.Root, c.path)
	return len(trail) > 0 && len(trail) == len(c.path) && text.Place(trail[len(trail)-1].Key) == c.at
}

// Write makes the edits. It stops at the first file that cannot be written, and its error names those before it.
func (p *Plan) Write() error {
	var written []string
	for _, file := range p.Files {
		if err := file.write(); err != nil {
			changed := cmp.Or(strings.Join(written, ", "), "no file")
			return fmt.Errorf("write %s: %w; already changed: %s", file.Name, err, changed)
		}
		written = append(written, file.Name)
	}
	return nil
}

// write replaces the file in one step, behind any symbolic link and with the same mode and owner.
func (f *EditedFile) write() error {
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
