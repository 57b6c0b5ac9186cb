package cluster

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"

	jsoniter "github.com/json-iterator/go"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetvet/fleetvet/validator/object"
)

// The parser's own errors quote the text around the fault, which may be a Secret's.
var errMalformed = errors.New("the answer is cut short, or is not a list in JSON")

var parsers = sync.Pool{New: func() any { return jsoniter.Parse(jsoniter.ConfigDefault, nil, 32<<10) }}

// An item is one object of a list, with its managedFields taken out of the content.
type item struct {
	content object.Document
	writes  []write
	// raw is the whole object, if it was asked for. Then content only names it.
	raw []byte
}

// A write is an entry of managedFields.
type write struct {
	manager, operation, apiVersion, subresource, time string
	// fields is what a server-side apply set.
	fields *fieldpath.Set
}

// A page is what is left of one answer once its items have been passed on.
type page struct {
	// next is the token for the next page, if there is one.
	next, resourceVersion string
	items, bytes          int
}

// decodePage passes on each whole item as it arrives, so that a page of large objects is never held in memory.
func decodePage(body io.Reader, decode func(*jsoniter.Iterator) item, each func(item)) (got page, err error) {
	source := &meteredReader{Reader: body}
	parser := parsers.Get().(*jsoniter.Iterator).Reset(source)
	defer parsers.Put(parser)
	parser.Error = nil
	isList := false
	whole := parser.ReadMapCB(func(parser *jsoniter.Iterator, key string) bool {
		switch key {
		case "kind": // an aggregated server may leave out the items of an empty list
			isList = strings.HasSuffix(object.Field[string](decodeValue(parser)), "List") || isList
		case "metadata":
			metadata := decodeValue(parser)
			got.next = object.Field[string](metadata, "continue")
			got.resourceVersion = object.Field[string](metadata, "resourceVersion")
		case "items":
			isList = true
			parser.ReadArrayCB(func(parser *jsoniter.Iterator) bool {
				if decoded := decode(parser); parser.Error == nil {
					got.items++
					each(decoded)
				}
				return parser.Error == nil
			})
		default:
			parser.Skip()
		}
		return parser.Error == nil
	})
	switch {
	case source.failure != nil:
		return page{}, source.failure
	case !whole || !isList || parser.Error != nil:
		return page{}, errMalformed
	}
	got.bytes = source.bytes
	return got, nil
}

// Decode reads one object in JSON as a list's items are read, without its managedFields.
func Decode(text []byte) (object.Document, error) {
	parser := jsoniter.ConfigDefault.BorrowIterator(text)
	defer jsoniter.ConfigDefault.ReturnIterator(parser)
	if parser.WhatIsNext() == jsoniter.ObjectValue {
		if decoded := decodeItem(parser); parser.Error == nil {
			return decoded.content, nil
		}
	}
	return nil, errors.New("it is not an object in JSON")
}

type meteredReader struct {
	io.Reader
	bytes   int
	failure error
}

func (m *meteredReader) Read(buffer []byte) (int, error) {
	n, err := m.Reader.Read(buffer)
	m.bytes += n
	if err != nil && !errors.Is(err, io.EOF) {
		m.failure = err
	}
	return n, err
}

func decodeItem(parser *jsoniter.Iterator) item {
	decoded := item{content: object.Document{}}
	parser.ReadMapCB(func(parser *jsoniter.Iterator, key string) bool {
		if key == "metadata" && parser.WhatIsNext() == jsoniter.ObjectValue {
			decoded.content[key], decoded.writes = decodeMetadata(parser)
		} else {
			decoded.content[key] = decodeValue(parser)
		}
		return parser.Error == nil
	})
	return decoded
}

func decodeRawItem(parser *jsoniter.Iterator) item {
	raw := bytes.Clone(parser.SkipAndReturnBytes()) // which leaves spare room
	var named struct {
		Metadata struct{ UID, Namespace, Name string }
	}
	if parser.Error == nil && jsoniter.Unmarshal(raw, &named) != nil {
		parser.ReportError("decodeRawItem", "not an object")
	}
	name := object.Document{"uid": named.Metadata.UID, "namespace": named.Metadata.Namespace, "name": named.Metadata.Name}
	return item{content: object.Document{"metadata": name}, raw: raw}
}

func decodeMetadata(parser *jsoniter.Iterator) (metadata object.Document, writes []write) {
	metadata = object.Document{}
	parser.ReadMapCB(func(parser *jsoniter.Iterator, key string) bool {
		if key != "managedFields" {
			metadata[key] = decodeValue(parser)
			return parser.Error == nil
		}
		return parser.ReadArrayCB(func(parser *jsoniter.Iterator) bool {
			writes = append(writes, decodeWrite(parser))
			return parser.Error == nil
		})
	})
	return metadata, writes
}

func decodeWrite(parser *jsoniter.Iterator) (entry write) {
	parser.ReadMapCB(func(parser *jsoniter.Iterator, key string) bool {
		switch {
		case key == "manager":
			entry.manager = parser.ReadString()
		case key == "operation":
			entry.operation = parser.ReadString()
		case key == "apiVersion":
			entry.apiVersion = parser.ReadString()
		case key == "subresource":
			entry.subresource = parser.ReadString()
		case key == "time":
			entry.time = parser.ReadString()
		case key == "fieldsV1" && entry.operation != "Update": // half the bytes of a typical object
			if fields := (&fieldpath.Set{}); fields.FromJSON(bytes.NewReader(parser.SkipAndReturnBytes())) == nil {
				entry.fields = fields
			}
		default:
			parser.Skip()
		}
		return parser.Error == nil
	})
	return entry
}

// decodeValue differs from the parser's own Read in that whole numbers become int64.
func decodeValue(parser *jsoniter.Iterator) any {
	switch parser.WhatIsNext() {
	case jsoniter.ObjectValue:
		fields := object.Document{}
		parser.ReadMapCB(func(parser *jsoniter.Iterator, key string) bool {
			fields[key] = decodeValue(parser)
			return parser.Error == nil
		})
		return fields
	case jsoniter.ArrayValue:
		list := []any{}
		parser.ReadArrayCB(func(parser *jsoniter.Iterator) bool {
			list = append(list, decodeValue(parser))
			return parser.Error == nil
		})
		return list
	case jsoniter.NumberValue:
		number := parser.ReadNumber()
		if whole, err := number.Int64(); err == nil {
			return whole
		}
		fraction, err := strconv.ParseFloat(string(number), 64)
		if err != nil {
			parser.ReportError("decodeValue", "bad number")
		}
		return fraction
	default:
		return parser.Read()
	}
}
