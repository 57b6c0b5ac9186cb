package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	fileURL = regexp.MustCompile(`(?i)^https?://([^/?]+/)+[^/?]+\.(ya?ml|json)(\?|$)`)
	// gitAddress has what leads to the host, the host with its separator, and the rest.
	gitAddress = regexp.MustCompile(`(?i)^(?:git::)?((?:https?|ssh|file)://(?:[^/]*@)?|[a-z][a-z0-9-]*@|)([^/]*?` +
		`(?::\d+)?[/:])(.*)$`)
	// repositoryEnds are the marks between a repository and a folder in it, in the order in which Kustomize looks.
	repositoryEnds = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?_git/[^/]*)/*(.*)$`), regexp.MustCompile(`^(.*?)//(.*)$`),
		regexp.MustCompile(`^(.*?\.git)(?:/(.*))?$`),
	}
	ownerAndName = regexp.MustCompile(`^([^/]+/[^/]+)/?(.*)$`)
)

// Base returns the path of a file or folder that a kustomization names by its URL, or by a repository's address.
func (f *Fetcher) Base(ctx context.Context, address string) (string, error) {
	repository, folder, err := parseBase(address)
	if local, isGiven, err := f.LocalAt(ctx, address, repository.Ref); isGiven {
		return local, err
	}
	if fileURL.MatchString(address) && !strings.Contains(address, ".git/") && !strings.Contains(address, "?ref=") {
		return f.File(ctx, address)
	}
	// Such a password may have been split between the repository and the folder.
	if err := cmp.Or(checkCredentials(address), err); err != nil {
		return "", err
	}
	root, err := f.Repository(ctx, repository)
	return filepath.Join(root, folder), err
}

// parseBase splits an address into a repository and a folder in it, as Kustomize documents.
func parseBase(address string) (repository Repository, folder string, err error) {
	address, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery)
	repository.Ref = cmp.Or(query.Get("ref"), query.Get("version"))
	repository.NoSubmodules = slices.Contains([]string{"false", "0"}, strings.ToLower(query.Get("submodules")))
	parts := gitAddress.FindStringSubmatch(address)
	if parts == nil {
		return repository, "", errors.New("it is neither a file's URL nor a git repository's address")
	}
	scheme, host, rest := parts[1], parts[2], parts[3]
	if scheme == "" {
		scheme, host = "https://", strings.TrimRight(host, ":/")+"/"
	}
	ends := repositoryEnds
	if scheme != "file://" {
		ends = append(slices.Clone(ends), ownerAndName)
	}
	for _, end := range ends {
		if split := end.FindStringSubmatch(rest); split != nil {
			rest, folder = split[1], split[2]
			break
		}
	}
	if folder = filepath.Clean(filepath.FromSlash(folder)); !filepath.IsLocal(folder) {
		return repository, "", errors.New("its folder lies outside its repository")
	}
	repository.URL = scheme + host + rest
	return repository, folder, nil
}
