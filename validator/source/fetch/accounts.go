package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	clienttransport "k8s.io/client-go/transport"
	"sigs.k8s.io/yaml"
)

// An account is a chart repository as `helm repo add` has saved it. Helm's own reader of that file
// would bring its plugin runtime into the program.
type account struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
	CAFile   string `json:"caFile"`
	Insecure bool   `json:"insecure_skip_tls_verify"`
}

func readAccounts() ([]account, error) {
	path := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file struct {
		Repositories []account `json:"repositories"`
	}
	if err == nil && yaml.Unmarshal(text, &file) != nil { // whose message may quote a password
		err = fmt.Errorf("%s is not a list of repositories as Helm writes it", path)
	}
	return file.Repositories, err
}

// accountFor takes a repository's URL, or its name as "@name" or "alias:name".
func (f *Fetcher) accountFor(repository string) (account, error) {
	accounts, err := f.accounts()
	for _, known := range accounts {
		if repository == "@"+known.Name || repository == "alias:"+known.Name ||
			strings.TrimSuffix(repository, "/") == strings.TrimSuffix(known.URL, "/") {
			return known, nil
		}
	}
	address, parseErr := url.Parse(repository)
	if parseErr != nil || address.Scheme != "http" && address.Scheme != "https" {
		return account{}, cmp.Or(err,
			fmt.Errorf("%s is no HTTP or OCI repository, nor one that `helm repo add` has named", Shown(repository)))
	}
	anonymous := account{Username: address.User.Username()}
	anonymous.Password, _ = address.User.Password()
	address.User = nil
	anonymous.URL = address.String()
	return anonymous, err
}

func (a account) transport() (http.RoundTripper, error) {
	return clienttransport.New(&clienttransport.Config{TLS: clienttransport.TLSConfig{
		CertFile: a.CertFile, KeyFile: a.KeyFile, CAFile: a.CAFile, Insecure: a.Insecure && a.CAFile == "",
	}})
}
