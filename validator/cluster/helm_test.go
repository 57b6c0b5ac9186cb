package cluster

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

const secretValue = "hunter2-hunter2"

// FuzzHelmRelease takes the input for each layer in turn: the stored text, the bytes in it, and the manifest.
func FuzzHelmRelease(f *testing.F) {
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: " + secretValue + "}\n"
	payload := testenv.HelmPayload(f, secret, secret)
	packed, _ := base64.StdEncoding.DecodeString(payload)
	for _, seed := range []string{
		"", payload, string(packed), string(packed[:len(packed)/2]), "\x1f\x8b", "null",
		`{"name":"a","manifest":3,"hooks":[null]}`, `{"name":"a","config":{"password":` + secretValue + `}}`,
		"---\n# Source: a/b.yaml\n" + secret + "---\n---\n" + secret, secret + "b: *" + secretValue, secret + "b: !!int " +
			secretValue,
		"kind: List\nitems: [{apiVersion: v1, kind: Pod}]", "- " + secretValue,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, release := range []revision{
			{payload: input},
			{payload: input, inSecret: true},
			{payload: base64.StdEncoding.EncodeToString([]byte(input))},
			{payload: testenv.HelmPayload(t, input)},
		} {
			objects, _, err := release.objects()
			if err != nil && strings.Contains(err.Error(), secretValue) {
				t.Errorf("the error quotes the release: %v", err)
			}
			for _, obj := range objects {
				if obj.Ref.APIVersion == "" || obj.Ref.Kind == "" || obj.Source != nil {
					t.Errorf("got %#v, want a live object with an apiVersion and a kind", obj)
				}
			}
		}
	})
}
