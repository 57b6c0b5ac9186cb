package fetch

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

const maxUnpacked = 512 << 20

// Artifact returns a folder with the files in the first layer of an OCI artifact. version is a tag or a digest or,
// with isRange, a range of versions.
func (f *Fetcher) Artifact(ctx context.Context, address, version string, isRange bool) (string, error) {
	into := func(ctx context.Context, folder string) (digest, path string, err error) {
		repository, err := remote.NewRepository(strings.TrimPrefix(address, registry.OCIScheme+"://"))
		if err != nil {
			return "", "", err
		}
		if repository.Client, err = dockerClient(ctx); err != nil {
			return "", "", err
		}
		layer, err := firstLayer(ctx, repository, cmp.Or(version, "latest"), isRange)
		if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) {
			repository.PlainHTTP = true
			layer, err = firstLayer(ctx, repository, cmp.Or(version, "latest"), isRange)
		}
		if err != nil {
			return "", "", err
		}
		return digestOf(layer), ".", unpack(layer, folder)
	}
	return f.get(ctx, download{
		key: "artifact " + address + " " + version, shown: Shown(address) + " " + version, into: into,
		isPinned: isPinned(version),
	})
}

func dockerClient(ctx context.Context) (*auth.Client, error) {
	client, err := newClient(ctx, account{})
	if err != nil {
		return nil, err
	}
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	return &auth.Client{Client: client, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}, err
}

func firstLayer(ctx context.Context, from *remote.Repository, version string, isRange bool) (_ []byte, err error) {
	if isRange {
		var tags []string
		if err := from.Tags(ctx, "", func(page []string) error {
			tags = append(tags, page...)
			return nil
		}); err != nil {
			return nil, err
		}
		if version, err = (ChartRef{Name: from.Reference.Repository, Version: version}).pick(tags); err != nil {
			return nil, err
		}
	}
	_, text, err := oras.FetchBytes(ctx, from, version, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(text, &manifest) != nil || len(manifest.Layers) == 0 {
		return nil, errors.New("it has no layer")
	}
	if manifest.Layers[0].Size > maxDownload {
		return nil, fmt.Errorf("it is larger than %d MiB", maxDownload>>20)
	}
	return retried(func() ([]byte, error) { return content.FetchAll(ctx, from, manifest.Layers[0]) })
}

// unpack writes the regular files of a gzipped tar archive, and none outside the folder.
func unpack(archive []byte, folder string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	for files := tar.NewReader(http.MaxBytesReader(nil, unzipped, maxUnpacked)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name) {
			continue
		}
		path := filepath.Join(folder, header.Name)
		text, err := io.ReadAll(files)
		if err := cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return err
		}
	}
}
