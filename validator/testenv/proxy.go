package testenv

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"
)

// An Interceptor sees each request on its way to the real server, which is next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Through returns a client that reaches the same server, as the same user, through a proxy on
// loopback. Answers pass the interceptor uncompressed. The proxy stops when the test ends.
func (c *Client) Through(t testing.TB, intercept Interceptor) *Client {
	t.Helper()
	upstream, err := url.Parse(c.Config.Host)
	must(t, err)
	next := httputil.NewSingleHostReverseProxy(upstream)
	next.ErrorLog = log.New(io.Discard, "", 0)
	next.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	must(t, err)
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		intercept(w, r, next)
	}))
	proxy.Config.ErrorLog = next.ErrorLog
	proxy.StartTLS()
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	config := rest.CopyConfig(c.Config)
	config.Host = proxy.URL
	config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})
	return newClient(t, t.TempDir(), c.Context, config)
}
