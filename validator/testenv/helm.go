package testenv

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"
)

// HelmPayload packs a release with these manifests as Helm 3 does: the first is the release's
// own, and the others are hooks. It is for tests that must run without helm.
func HelmPayload(t testing.TB, manifests ...string) string {
	t.Helper()
	var hooks []map[string]string
	for _, hook := range manifests[1:] {
		hooks = append(hooks, map[string]string{"manifest": hook})
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	must(t, json.NewEncoder(zipper).Encode(map[string]any{"name": "release", "manifest": manifests[0], "hooks": hooks}))
	must(t, zipper.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

// A HelmRecord is Helm 3's record of one revision of a release.
type HelmRecord struct {
	Namespace, Release, Status, Payload string
	Number                              int
	InConfigMap                         bool
}

// String gives the manifest of the Secret or ConfigMap that holds the revision.
func (r HelmRecord) String() string {
	storage := "kind: Secret, type: helm.sh/release.v1, stringData"
	if r.InConfigMap {
		storage = "kind: ConfigMap, data"
	}
	return fmt.Sprintf(`{apiVersion: v1, %s: {release: %q}, metadata: {namespace: %s, name: sh.helm.release.v1.%s.v%d,
  labels: {owner: helm, name: %[4]s, version: "%[5]d", status: %[6]s}}}`,
		storage, r.Payload, r.Namespace, r.Release, r.Number, r.Status)
}
