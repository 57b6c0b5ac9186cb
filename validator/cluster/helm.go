package cluster

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	deployedReleases = "owner=helm,status=deployed"
	// A release is stored in at most 1 MiB, and real YAML does not pack thirty-fold.
	largestRelease = 32 << 20
)

// No error of this file quotes the release: it holds the chart's values and Secrets.
var errHugeRelease = fmt.Errorf("it inflates to more than %d MiB", largestRelease>>20)

// A revision is one version of a release of Helm 3 or 4, as a Secret or ConfigMap holds it.
type revision struct {
	namespace, release string
	// record is the object that holds it, as kubectl names one.
	record   string
	number   int
	payload  string
	inSecret bool
}

// revisionOf returns false for what bears Helm's labels but names no release.
func revisionOf(stored object.Document) (revision, bool) {
	obj := object.RefOf(stored)
	number, _ := strconv.Atoi(object.Field[string](stored, "metadata", "labels", "version"))
	found := revision{
		namespace: obj.Namespace,
		release:   object.Field[string](stored, "metadata", "labels", "name"),
		record:    strings.ToLower(obj.Kind) + "/" + obj.Name,
		number:    number,
		payload:   object.Field[string](stored, "data", "release"),
		inSecret:  obj.Kind == "Secret",
	}
	return found, found.release != ""
}

func (r revision) String() string { return r.namespace + "/" + r.release }

// objects returns what the release applies, and the namespace that it applies them in: Flux, for one,
// can store a release in another. With an error, it still returns the objects that could be read.
func (r revision) objects() (objects []*object.Object, namespace string, err error) {
	release, err := r.decode()
	var faults finding.Collector
	for _, part := range append([]rendered{release.rendered}, release.Hooks...) {
		for _, obj := range manifest.Parse("manifest", []byte(part.Manifest), &faults) {
			objects = append(objects, object.New(obj.Content))
		}
	}
	switch result := faults.Result(); {
	case result.Summary.Errors > 0:
		err = errors.New("a part of its manifest is not a Kubernetes object in YAML")
	case len(result.Incomplete) > 0:
		err = errors.New("a part of its manifest is too large or too deep")
	}
	return objects, cmp.Or(release.Namespace, r.namespace), err
}

// A helmRelease is the part of a revision's payload that a scan reads.
type helmRelease struct {
	Name, Namespace string
	rendered
	Hooks []rendered
	Chart struct{ Metadata struct{ Name string } }
}

type rendered struct{ Manifest string }

func (r revision) decode() (release helmRelease, err error) {
	text, err := r.inflate()
	if err == nil && (json.Unmarshal(text, &release) != nil || release.Name == "") {
		return helmRelease{}, errors.New("it is not a release in JSON")
	}
	return release, err
}

func (r revision) inflate() ([]byte, error) {
	packed, err := base64.StdEncoding.DecodeString(r.payload)
	if err == nil && r.inSecret {
		packed, err = base64.StdEncoding.AppendDecode(nil, packed)
	}
	if err != nil {
		return nil, errors.New("it is not in base64")
	}
	if !bytes.HasPrefix(packed, []byte{0x1f, 0x8b}) {
		return packed, nil
	}
	var text []byte
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(unpacked, largestRelease+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("it does not inflate: %w", err)
	case len(text) > largestRelease:
		return nil, errHugeRelease
	}
	return text, nil
}
