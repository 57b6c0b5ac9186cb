package cluster

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/manifest"
)

const (
	deployedReleases = "owner=helm,status=deployed"
	// A release is stored in at most 1 MiB, and real YAML does not pack thirty-fold.
	largestRelease = 32 << 20
)

// No error of this file quotes the release: it holds the chart's values and Secrets.
var errHugeRelease = fmt.Errorf("it inflates to more than %d MiB", largestRelease>>20)

// A revision is one version of a Helm 3 release, as a Secret or ConfigMap holds it.
type revision struct {
	namespace, release string
	number             int
	payload            string
	inSecret           bool
}

// revisionOf returns false for what bears Helm's labels but names no release.
func revisionOf(stored finding.Document) (revision, bool) {
	object := finding.ObjectOf(stored)
	number, _ := strconv.Atoi(finding.Field[string](stored, "metadata", "labels", "version"))
	found := revision{
		namespace: object.Namespace,
		release:   finding.Field[string](stored, "metadata", "labels", "name"),
		number:    number,
		payload:   finding.Field[string](stored, "data", "release"),
		inSecret:  object.Kind == "Secret",
	}
	return found, found.release != ""
}

func (r revision) String() string { return r.namespace + "/" + r.release }

// objects returns what the release applies. With an error, it still returns those that could be read.
func (r revision) objects() (objects []*manifest.Object, err error) {
	manifests, err := r.manifests()
	var faults finding.Collector
	for _, text := range manifests {
		for _, object := range manifest.Parse("manifest", []byte(text), &faults) {
			objects = append(objects, manifest.NewObject(object.Content))
		}
	}
	switch result := faults.Result(); {
	case result.Summary.Errors > 0:
		err = errors.New("a part of its manifest is not a Kubernetes object in YAML")
	case len(result.Incomplete) > 0:
		err = errors.New("a part of its manifest is too large or too deep")
	}
	return objects, err
}

// manifests returns the YAML that Helm rendered: the release's own, then each hook's.
func (r revision) manifests() ([]string, error) {
	text, err := r.inflate()
	if err != nil {
		return nil, err
	}
	var release struct {
		Name, Manifest string
		Hooks          []struct{ Manifest string }
	}
	if json.Unmarshal(text, &release) != nil || release.Name == "" {
		return nil, errors.New("it is not a release in JSON")
	}
	manifests := []string{release.Manifest}
	for _, hook := range release.Hooks {
		manifests = append(manifests, hook.Manifest)
	}
	return manifests, nil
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
