package webhook

import (
	"net/http"
	"net/netip"
	"net/url"
)

// isVerified reports whether a request is taken to come from the API server, and so to name its true user.
// A client certificate shows that. So does loopback, but only if that is where the API server is: in a pod,
// what comes over loopback is a port-forward or a sidecar, which passes on anybody's requests.
func (s *AdmissionServer) isVerified(r *http.Request) bool {
	return len(r.TLS.VerifiedChains) > 0 || s.sharesLoopback && isLoopback(&url.URL{Host: r.RemoteAddr})
}

// verifiedCallers says for the log whom isVerified holds for.
func (s *AdmissionServer) verifiedCallers() string {
	switch {
	case s.options.ClientCAFile != "":
		return "those with a client certificate"
	case s.sharesLoopback:
		return "those on loopback"
	}
	return "none"
}

func isLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || address.Hostname() == "localhost"
}
