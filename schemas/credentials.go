package schemas

import (
	"errors"
	"regexp"
	"strings"
)

var (
	userInURL  = regexp.MustCompile(`//[^/\s]*@`)
	queryInURL = regexp.MustCompile(`\?[^\s"']*`)
	// mayHavePassword matches an address with a colon where a password would begin. Its first group is the "://", if
	// it has one. A password that is not escaped may hold any character, so no URL parser can find its end.
	mayHavePassword = regexp.MustCompile(`(://)[^/\s:\[]*:(\d|[^\d\s][^@\n]*)\S*|^[^/\s:@]+:[^/\s:]\S*`)
	// atVersion and soundHost tell host.example:5000/chart@1.2 from a user and a password.
	atVersion = regexp.MustCompile(`^@(sha\d+:|v?\d+(\.\d+){0,2}([/=\s]|$))`)
	soundHost = regexp.MustCompile(`^([^/?#\s]*@)?(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?[/?]`)
)

// cutUser takes an address without its scheme. The user has its password, and is empty if there is none.
func cutUser(address string) (user, rest string) {
	for at := strings.LastIndex(address, "@"); at >= 0; at = strings.LastIndex(address[:at], "@") {
		if !atVersion.MatchString(address[at:]) {
			return address[:at], address[at+1:]
		}
	}
	return "", address
}

// WithoutCredentials returns a text without the parts of its URLs that may hold a password or a token: the user and
// the query. In doubt, it leaves out more.
func WithoutCredentials(text string) string {
	text = mayHavePassword.ReplaceAllStringFunc(text, func(match string) string {
		address := strings.TrimPrefix(match, "://")
		user, rest := cutUser(address)
		if strings.Contains(user, "?") { // the rest may be the end of a query
			rest = "…"
		}
		return strings.TrimSuffix(match, address) + rest
	})
	return queryInURL.ReplaceAllString(userInURL.ReplaceAllString(text, "//"), "")
}

var errUnescapedPassword = errors.New("its address has a password that is not percent-encoded: write a / in it as %2F")

// brokenUser matches what ends a URL's host too early, and a percent sign that begins no escape.
var brokenUser = regexp.MustCompile(`[/?#\s]|%[[:xdigit:]]?([^[:xdigit:]]|$)`)

// CheckPassword refuses a URL in which a client would take parts of the password for a host, a port or a path. It
// would send those to a stranger, and quote them in its errors.
func CheckPassword(address string) error {
	user, _ := cutUser(strings.TrimPrefix(mayHavePassword.FindString(address), "://"))
	if strings.Contains(address, "://") && brokenUser.MatchString(user) && !soundHost.MatchString(user) {
		return errUnescapedPassword
	}
	return nil
}
