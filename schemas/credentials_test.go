package schemas

import (
	"strings"
	"testing"
)

func TestAnAddressIsShownWithoutItsCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"https://ci:hunter2@git.example/shop?token=hunter2":   "https://git.example/shop",
		"https://hunter2@git.example/shop":                    "https://git.example/shop",
		"https://ci:/hun/ter2@git.example/shop":               "https://git.example/shop",
		"https://ci:12/hunter2@git.example/shop":              "https://git.example/shop",
		"https://me@shop.example:h@un/t#er2@git.example":      "https://git.example",
		"https://ci:hun ter2@git.example":                     "https://git.example",
		"https://ci:hun?ter2@git.example/shop":                "https://…",
		"https://ci:a@git.example/?by=me@shop&token=hunter2":  "https://…",
		"ci:hun/ter2@git.example/shop":                        "git.example/shop",
		"oci://ci:hun/ter2@charts.example/web@sha256:abc":     "oci://charts.example/web@sha256:abc",
		"no access to 'http://ci:hun/ter2@127.0.0.1:80/': no": "no access to 'http://127.0.0.1:80/': no",
		"oci://charts.example:5000/web@1.2.0":                 "oci://charts.example:5000/web@1.2.0",
		"https://cdn.example/web@latest/crds.yaml":            "https://cdn.example/web@latest/crds.yaml",
		"git@git.example:shop/web.git":                        "git@git.example:shop/web.git",
	} {
		if got := WithoutCredentials(text); got != want {
			t.Errorf("%s is shown as %s, want %s", text, got, want)
		}
	}
}

func TestOnlyAnUnescapedPasswordIsRefused(t *testing.T) {
	for address, isRefused := range map[string]bool{
		"https://ci:hun/ter2@git.example": true, "https://ci:hun%ter2@git.example": true,
		"https://ci:hun%2Fter2@git.example": false, "https://ci:a@cdn.example:8443/web@latest/a.yaml": false,
		"oci://registry:5000/web@sha256:abc": false, "git@git.example:shop/web@main": false,
	} {
		if err := CheckPassword(address); (err != nil) != isRefused {
			t.Errorf("%s gives %v", address, err)
		}
	}
	if _, err := fetch(t.Context(), "http://ci:hun/ter2@127.0.0.1/crds.yaml"); err == nil ||
		strings.Contains(err.Error(), "hun") || strings.Contains(err.Error(), "ter2") {
		t.Errorf("got %v, want an error without the password", err)
	}
}
