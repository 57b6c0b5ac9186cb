package schemas

import (
	"context"
	"strings"
)

// CRDCatalogURL is the public collection of JSON Schemas for popular custom resources.
const CRDCatalogURL = "https://raw.githubusercontent.com/datreeio/CRDs-catalog/main"

// CRDCatalog returns the kinds of a folder that is laid out like that one, or of a kubeconform template.
// locate returns the local path for an address, or an error that wraps [io/fs.ErrNotExist] if nothing is there.
func CRDCatalog(ctx context.Context, address string, locate func(context.Context, string) (string, error)) (
	Provider, error,
) {
	if !strings.Contains(address, "{{") {
		address = folderLayouts(address)[0]
	}
	templates, err := parseTemplates(address)
	read := func(ctx context.Context, address string) (text []byte, err error) {
		if isURL(address) {
			if address, err = locate(ctx, address); err != nil {
				return nil, err
			}
		}
		return readText(ctx, address)
	}
	return &templateSource{ctx: ctx, templates: templates, release: Newest, read: read}, err
}
