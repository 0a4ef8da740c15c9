package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
)

// A tokenShape is how one issuer's credentials look: a prefix, then a random part.
type tokenShape struct{ kind, prefix, random string }

var tokenShapes = []tokenShape{
	// A header alone only describes a key, so some of the body must follow it.
	{"a private key", `BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.){0,120}?`, `[A-Za-z0-9+/]{24,}`},
	{"an API key", `sk-(?:[a-z]+\d*-)*`, `[\w-]{20,}`},
	{"an API key", `(?:gsk_|xai-|pplx-|tvly-(?:dev-|prod-)?|hf_|r8_|nvapi-)`, `[\w-]{30,}`},
	{"a GitHub token", `(?:gh[pousr]_|github_pat_)`, `\w{30,}`},
	{"a GitLab token", `gl(?:pat|dt|rt|ptt)-`, `[\w-]{20,}`},
	{"an AWS access key", `(?:AKIA|ASIA)`, `[A-Z0-9]{16}\b`},
	{"an AWS secret key", `(?i:aws_secret_access_key)["']? *[=:] *["']?`, `[A-Za-z0-9/+]{40}`},
	{"an Azure storage key", `AccountKey=`, `[A-Za-z0-9/+]{80,}`},
	{"a Google API key", `AIza`, `[\w-]{35}`},
	{"a Google OAuth secret", `(?:GOCSPX-|ya29\.)`, `[\w-]{24,}`},
	{"a Slack token", `(?:xox[abeprs]|xapp)-`, `\d[\w-]{20,}`},
	{"a Slack webhook", `hooks\.slack\.com/services/\w+/\w+/`, `\w{20,}`},
	{"a Discord webhook", `discord(?:app)?\.com/api/webhooks/\d+/`, `[\w-]{40,}`},
	{"a Stripe key", `(?:[sr]k_(?:live|test)_|whsec_)`, `\w{20,}`},
	{"a SendGrid key", `SG\.[\w-]{20,}\.`, `[\w-]{30,}`},
	{"an npm token", `npm_`, `[A-Za-z0-9]{36}`},
	{"a PyPI token", `pypi-AgE`, `[\w-]{40,}`},
	{"an access token", `(?:dckr_pat_|do[por]_v1_|shp(?:at|ca|ss)_|sbp_|hvs\.|lin_api_|ntn_|dapi)`, `[\w-]{24,}`},
	{"a JSON Web Token", `eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.`, `[\w-]{20,}`},
	{"a bearer token", `Bearer +`, `[\w.+/-]{32,}`},
}

var (
	tokenPatterns = sync.OnceValue(func() []*regexp.Regexp {
		var patterns []*regexp.Regexp
		for _, shape := range tokenShapes {
			patterns = append(patterns, regexp.MustCompile(`(?:^|[^A-Za-z0-9])`+shape.prefix+"("+shape.random+")"))
		}
		return patterns
	})
	// The user, password and host of a URL. A password may hold a slash, unless it then reads as a port and a path.
	loginPattern = lazyPattern(`://([^\s/:]*):([^\s/]+|\d*[^\s/\d][^\s@]*)@(\[[\w:]+\]|[\w.-]*)`)
)

// InText reports whether prose holds a password in a URL, a private key or a token of a well-known shape.
// The kind reads as part of a sentence, as in "a GitHub token", and never quotes the secret.
// Placeholders, references to variables and the default passwords of local servers are not secrets.
func InText(text string) (kind string, found bool) {
	if strings.Contains(text, "://") {
		for _, login := range loginPattern().FindAllStringSubmatch(text, -1) {
			if !isWellKnown(login) && !isPlaceholder(plain.Unescaped(login[2])) {
				return "a password in a URL", true
			}
		}
	}
	return findToken(text)
}

func findToken(text string) (kind string, found bool) {
	// Most prose has no word as long as the shortest token, and so needs no pattern compiled.
	if !slices.ContainsFunc(strings.Fields(text), func(word string) bool { return len(word) >= 20 }) {
		return "", false
	}
	for i, pattern := range tokenPatterns() {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			if !isFiller(match[1]) {
				return tokenShapes[i].kind, true
			}
		}
	}
	return "", false
}

// isFiller tells words and xxxx from the random part of a token.
func isFiller(text string) bool {
	isWords := !slices.ContainsFunc(strings.FieldsFunc(text, unicode.IsPunct), func(part string) bool {
		hasDigit := strings.ContainsFunc(part, unicode.IsDigit)
		mixesCase := part[1:] != strings.ToLower(part[1:]) && part != strings.ToUpper(part)
		return len(part) >= 16 || len(part) >= 8 && (hasDigit || mixesCase)
	})
	distinct := slices.Compact(slices.Sorted(slices.Values([]byte(text))))
	return isWords || len(distinct) < 6 ||
		plain.ContainsAny(strings.ToLower(text), "example", "xxxxx", "000000", "your_", "your-", "redacted")
}

// isWellKnown holds for a match of loginPattern that is the default login of a local server.
func isWellKnown(login []string) bool {
	const defaults = "postgres root admin guest test dev example mysql redis minioadmin password"
	user, password, host := login[1], login[2], login[3]
	// A name with no dot is a service in a Compose file.
	isLocal := netx.IsLocal(host) || !strings.Contains(host, ".")
	return isLocal && (password == user || listed(defaults, password))
}

// A variable, a template, filler, a constant's name, or words that describe a password.
var placeholderPattern = lazyPattern(`^(?:\$\D.*|%(?:.|.*%|.*\)s)|[<\[{#].*[>\]}]|[xX*.…•_-]+|[A-Z]*_[A-Z_]*|` +
	`(?i:(?:password|passwd|pass|pwd|pw|secret|token|key|api|access|auth|pat|your|my|the|db|database|user|here|` +
	`redacted|hidden|changeme|placeholder|x|oauth|basic)[_-]*)+)$`)

func isPlaceholder(password string) bool { return placeholderPattern().MatchString(password) }
