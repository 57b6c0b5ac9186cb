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
	"slices"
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

// An Artifact is one layer of what an OCI registry holds.
type Artifact struct {
	// Version is a tag or a digest or, with IsRange, a range of versions. Empty stands for latest.
	URL, Version string
	IsRange      bool
	// TagFilter is a regular expression for the tags that a range looks at.
	TagFilter string
	// SkipsShortVersions says that a range passes over tags such as v2 and 20240101.
	SkipsShortVersions bool
	// MediaType, if set, picks the first layer of that type, and not the first of all.
	MediaType string
}

// Artifact returns a folder with the files of one.
func (f *Fetcher) Artifact(ctx context.Context, a Artifact) (string, error) {
	into := func(ctx context.Context, folder string) (digest, path string, err error) {
		repository, err := remote.NewRepository(strings.TrimPrefix(a.URL, registry.OCIScheme+"://"))
		if err != nil {
			return "", "", err
		}
		if repository.Client, err = dockerClient(ctx); err != nil {
			return "", "", err
		}
		layer, err := a.readLayer(ctx, repository)
		if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) {
			repository.PlainHTTP = true
			layer, err = a.readLayer(ctx, repository)
		}
		if err != nil {
			return "", "", err
		}
		return digestOf(layer), ".", unpack(layer, folder)
	}
	key := "artifact " + a.URL + " " + a.Version
	if a.IsRange && a.SkipsShortVersions {
		key += " whole"
	}
	return f.get(ctx, download{
		key: withOptions(key, a.TagFilter, a.MediaType), address: a.URL, version: a.Version,
		isPinned: isPinned(a.Version), into: into,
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

func (a Artifact) readLayer(ctx context.Context, from *remote.Repository) (_ []byte, err error) {
	version := cmp.Or(a.Version, "latest")
	if a.IsRange {
		var tags []string
		if err := from.Tags(ctx, "", func(page []string) error {
			tags = append(tags, page...)
			return nil
		}); err != nil {
			return nil, err
		}
		if a.SkipsShortVersions {
			tags = slices.DeleteFunc(tags, shortVersion.MatchString)
		}
		if version, err = newestTag(from.Reference.Repository, version, a.TagFilter, tags); err != nil {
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
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return a.MediaType == "" || layer.MediaType == a.MediaType
	})
	if i < 0 {
		return nil, fmt.Errorf("it has no layer of the type %s", a.MediaType)
	}
	if manifest.Layers[i].Size > maxDownload {
		return nil, fmt.Errorf("it is larger than %d MiB", maxDownload>>20)
	}
	return retried(func() ([]byte, error) { return content.FetchAll(ctx, from, manifest.Layers[i]) })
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
