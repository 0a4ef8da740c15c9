package warm

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/plain"
)

// mask stands in for a credential.
const mask = "••••••"

// secrets are the passwords that a profile's pages have held. It is safe for concurrent use.
type secrets struct {
	mu        sync.Mutex
	spellings []string // each as it is, and as JSON, a URL and HTML write it; longest first
}

func (s *secrets) add(password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if password == "" || slices.Contains(s.spellings, password) {
		return
	}
	quoted := strconv.Quote(password)
	s.spellings = append(s.spellings, password, quoted[1:len(quoted)-1], html.EscapeString(password),
		url.QueryEscape(password), url.PathEscape(password), encodeURIComponent(password))
	slices.SortFunc(s.spellings, func(a, b string) int { return len(b) - len(a) })
}

// encodeURIComponent escapes text as JavaScript's function of that name does.
func encodeURIComponent(text string) string {
	return strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(url.QueryEscape(text))
}

func (s *secrets) has(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.spellings, text)
}

// mask hides the passwords in any text. One such as "admin" or "1234" is left:
// hiding it wherever it stands would garble the page, and give it away.
func (s *secrets) mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spelling := range s.spellings {
		isWord := len(spelling) < 12 && strings.Trim(strings.ToLower(spelling), "abcdefghijklmnopqrstuvwxyz") == ""
		if len(spelling) >= 6 && !isWord {
			text = strings.ReplaceAll(text, spelling, mask)
		}
	}
	return text
}

var (
	credentialName = plain.Pattern(`(?i)passw(or)?d|passphrase|passcode|secret|credential|authorization|cookie|signature|[cx]srf|(api|access|private)[-_]?key|` +
		`(token|jwt|session[-_]?(id|key)?)\]?$|(^|[-_])(pass|pwd?|auth|otp|sid|sig)$|^x-.*-key$`)
	webToken    = plain.Pattern(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	urlPassword = plain.Pattern(`(://[^/:@\s]*:)[^/@\s]+@`)
	cookieValue = plain.Pattern(`=[^;]*`)
)

// Each of these has three groups: what comes before a value, its name, and the value.
var namedValues = []func() *regexp.Regexp{
	plain.Pattern(`("([^"\\]{1,100})"\s*:\s*")((?:[^"\\]|\\.)*)`),                  // JSON
	plain.Pattern(`("([^"\\]{1,100})"\s*:\s*)(\d{4,})`),                            // a code in JSON
	plain.Pattern(`(\\"([^"\\]{1,100})\\"\s*:\s*\\")([^"\\]*)`),                    // JSON in a JSON string
	plain.Pattern(`(%22(\w{1,100})%22(?::|%3[Aa])%22)((?:[^%&\s]|%[^2]|%2[^2])*)`), // JSON in a URL
	plain.Pattern(`(([\[,])\s*")((?:[^"\\]|\\.)*(?:"\s*:)?)`),                      // a list's item; a key keeps its colon, so it is no password
	plain.Pattern(`(\b(\w{1,100})'?\s*[:=]\s*')([^'\n]*)`),                         // JavaScript and Python
	plain.Pattern(`(<([\w:.-]{1,100})(?:\s[^<>]*)?>)([^<]*)`),                      // XML
	plain.Pattern(`(\b(\w{1,100}):\s*\\?")([^"\\]*)`),                              // GraphQL, and logged objects
	plain.Pattern(`((?:^|[?&#]|: )([\w.%\[\]-]{1,100})=)([^&#\s"'<>]*)`),           // a form or a query
	plain.Pattern(`(; name="([^"]{1,100})"\r\n\r\n)([^\r]*)`),                      // a multipart form
	plain.Pattern(`(\bname="([^"]{1,100})"[^<>]*?\b(?:value|content)=")([^"<>]*)`), // a hidden field or a meta tag
}

// maskData hides the credentials in a body or a URL: by their names, their shapes, and as passwords that were typed.
func (s *secrets) maskData(text string) string {
	if s.has(text) {
		return mask
	}
	for _, pattern := range namedValues {
		text = pattern().ReplaceAllStringFunc(text, func(match string) string {
			groups := pattern().FindStringSubmatch(match)
			if groups == nil || isMissing(groups[3]) {
				return match
			}
			name, _ := url.QueryUnescape(groups[2])
			decoded, _ := url.QueryUnescape(groups[3])
			if credentialName().MatchString(name) || s.has(groups[3]) || s.has(decoded) {
				return groups[1] + mask
			}
			return match
		})
	}
	text = webToken().ReplaceAllString(text, mask)
	return s.mask(urlPassword().ReplaceAllString(text, "${1}"+mask+"@"))
}

// isMissing reports whether a value is a bug to be seen, and no secret.
func isMissing(value string) bool { return value == "" || value == "undefined" || value == "null" }

// maskURL is maskData with a quick way out, since every answer has a URL.
func (s *secrets) maskURL(location string) string {
	if !strings.ContainsAny(location, "=@") {
		return s.mask(location)
	}
	return s.maskData(location)
}

// maskHeader hides a header's credential, and keeps what helps to debug: the scheme, and cookies' names and attributes.
func (s *secrets) maskHeader(name, value string) string {
	scheme, token, hasScheme := strings.Cut(value, " ")
	switch {
	case name == "cookie":
		return cookieValue().ReplaceAllString(value, "="+mask)
	case name == "set-cookie":
		return strings.Replace(value, cookieValue().FindString(value), "="+mask, 1)
	case name == "authorization" && hasScheme && isMissing(token):
		return value
	case name == "authorization" && hasScheme:
		return scheme + " " + mask
	case credentialName().MatchString(name) && !strings.HasPrefix(name, "access-control-"):
		return mask
	}
	return s.maskData(value)
}
