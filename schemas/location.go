package schemas

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/fleetvet/fleetvet/schemas/limits"
)

// A SchemaLocation is a place that the user named to find schemas in.
type SchemaLocation struct {
	// whole is set when the location holds all of a cluster's built-in kinds.
	whole     *Set
	kinds     kindMap
	admission *Admission
	templates []*template.Template
	parse     Parser
}

// A Parser returns the objects in the text of a manifest file.
type Parser func(text []byte) ([]map[string]any, error)

var openAPIMarker = regexp.MustCompile(`(?m)(^|")(swagger|openapi)"?\s*:\s*["']?[23]\.`)

// OpenLocation reads a snapshot, an OpenAPI document, a file or folder of CRDs, or a kubeconform
// template or folder of JSON Schemas. The address is a path or an HTTP URL.
func OpenLocation(ctx context.Context, address string, parse Parser) (SchemaLocation, error) {
	location := SchemaLocation{kinds: kindMap{}, parse: parse}
	if err := location.open(ctx, address); err != nil {
		return SchemaLocation{}, fmt.Errorf("schema location %s: %w", shown(address), err)
	}
	for _, kind := range location.kinds {
		kind.Address = shown(address)
	}
	return location, nil
}

func (l *SchemaLocation) open(ctx context.Context, address string) (err error) {
	switch {
	case address == "default": // kubeconform's word for what the catalog holds
		return nil
	case strings.Contains(address, "{{"):
		l.templates, err = parseTemplates(address)
		return err
	case isURL(address) && !isDocumentName(address):
		l.templates, err = parseTemplates(folderLayouts(address)...)
		return err
	}
	if info, err := os.Stat(address); err == nil && info.IsDir() {
		return l.openFolder(ctx, address)
	}
	text, err := readText(ctx, address)
	if err != nil {
		return err
	}
	return l.openFile(text)
}

func (l *SchemaLocation) openFile(text []byte) (err error) {
	var snapshot *Snapshot
	switch {
	case bytes.Contains(text, []byte(`"`+snapshotFormat+`"`)):
		snapshot, err = DecodeSnapshot(text)
	case !bytes.Contains(text, []byte("openAPIV3Schema:")) && isOpenAPI(text):
		if err := limits.ManifestAliases().CheckText(text); err != nil {
			return err
		}
		if text, err = yaml.ToJSON(text); err == nil {
			snapshot, err = readOpenAPI(text)
		}
		if err == nil && (snapshot.Release == 0 || snapshot.Release >= OldestPublished) {
			snapshot.APIs = slices.DeleteFunc(snapshot.APIs, isRemovedButPublished)
		}
	default:
		objects, err := l.parse(text)
		if l.kinds = kindsAmong(objects); err == nil && len(l.kinds) == 0 {
			err = errors.New("it is not a snapshot or an OpenAPI document, and holds no CRD")
		}
		return err
	}
	if err != nil {
		return err
	}
	l.kinds, l.admission = snapshot.kinds(), snapshot.Admission
	pod, _ := l.kinds.Lookup("v1", "Pod")
	if deployment, _ := l.kinds.Lookup("apps/v1", "Deployment"); pod != nil && deployment != nil {
		l.whole = newSet(snapshot.Release, l.kinds)
		l.whole.Unread = snapshot.Unread
	}
	return nil
}

func isOpenAPI(text []byte) bool {
	mentions := bytes.Contains(text, []byte("swagger")) || bytes.Contains(text, []byte("openapi"))
	return mentions && openAPIMarker.Match(text) // which takes a second for 50 MB
}

// openFolder reads the CRDs below a folder now, and leaves its JSON Schemas until a kind is asked for.
func (l *SchemaLocation) openFolder(ctx context.Context, folder string) (err error) {
	if l.templates, err = parseTemplates(folderLayouts(folder)...); err != nil {
		return err
	}
	var names []string
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && isDocumentName(name) && !schemaFileName.MatchString(name) {
			names = append(names, name)
		}
		return err
	})
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	objects := make([][]map[string]any, len(names))
	for i, name := range names {
		group.Go(func() error {
			text, err := readText(ctx, filepath.Join(folder, name))
			if err == nil && bytes.Contains(text, []byte("CustomResourceDefinition")) {
				objects[i], err = l.parse(text)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	err = errors.Join(err, group.Wait())
	l.kinds = kindsAmong(slices.Concat(objects...))
	return err
}

func kindsAmong(docs []map[string]any) kindMap {
	return customKinds(slices.DeleteFunc(docs, func(doc map[string]any) bool { return !IsCRD(doc) }))
}

// standsFor reports whether the location takes the place of the catalog for a release.
func (l SchemaLocation) standsFor(release Release) bool {
	return l.whole != nil && (l.whole.Release == 0 || l.whole.Release == release)
}

func (l SchemaLocation) source(ctx context.Context, release Release) Provider {
	switch {
	case l.whole != nil && !l.standsFor(release):
		return l.whole.Extensions()
	case l.templates != nil:
		return newSet(release, l.kinds, &templateSource{ctx: ctx, templates: l.templates, release: release, read: readText})
	}
	return l.kinds
}

func isURL(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

func isDocumentName(name string) bool {
	return slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

// readText returns a file or URL as UTF-8. The error wraps [fs.ErrNotExist] if nothing is there.
func readText(ctx context.Context, address string) (text []byte, err error) {
	if isURL(address) {
		text, err = fetch(ctx, address)
	} else {
		text, err = limits.ReadArgument(address, maxDownload)
	}
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}
