package manifest

import (
	"hash/maphash"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A Digest stands for the text of a document, or of an item of a large List, wherever in a file it is.
// It is zero for text that is past a limit, and the same for equal texts only within one run.
type Digest uint64

var digestSeed = maphash.MakeSeed()

func (d *document) digest() Digest {
	if d.fault != nil {
		return 0
	}
	type identity struct {
		text   uint64
		list   object.Ref
		unread int
	}
	id := identity{text: maphash.Bytes(digestSeed, d.text), unread: d.unread}
	if d.list != nil {
		id.list = *d.list
	}
	return Digest(maphash.Comparable(digestSeed, id))
}

// DigestOf returns that of the document which an object of a file stands in.
func DigestOf(obj *object.Object) Digest {
	if source, isText := obj.Source.(*textSource); isText {
		return source.doc.digest()
	}
	return 0
}

// Digests returns those of a file's documents, without parsing them, as far as it can be read.
func (c *Cache) Digests(f *File) map[Digest]bool {
	digests := map[Digest]bool{}
	_ = c.split(f, func(doc document) { // a reading reports the error
		for part := range doc.parts() {
			digests[part.digest()] = true
		}
	})
	return digests
}

// DigestOfJSON returns that of a rendered object.
func DigestOfJSON(text []byte) Digest { return (&document{text: text}).digest() }
