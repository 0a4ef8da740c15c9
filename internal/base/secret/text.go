package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
)

// tokenShapes say how each issuer's credentials look: one of the prefixes, then a pattern whose group is random.
var tokenShapes = []struct{ kind, prefixes, rest string }{
	// A header alone only describes a key, so some of the body must follow it.
	{"a private key", "BEGIN", ` [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.){0,120}?([A-Za-z0-9+/]{24,})`},
	{"an API key", "sk-", `(?:[a-z]+\d*-)*([\w-]{20,})`},
	{"an API key", "gsk_ xai- pplx- tvly- hf_ r8_ nvapi-", `([\w-]{30,})`},
	{"a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `(\w{30,})`},
	{"a GitLab token", "glpat- gldt- glrt- glptt-", `([\w-]{20,})`},
	{"an AWS access key", "AKIA ASIA", `([A-Z0-9]{16})\b`},
	{"an AWS secret key", "aws_secret_access_key AWS_SECRET_ACCESS_KEY", `["']? *[=:] *["']?([A-Za-z0-9/+]{40})`},
	{"an Azure storage key", "AccountKey=", `([A-Za-z0-9/+]{80,})`},
	{"a Google API key", "AIza", `([\w-]{35})`},
	{"a Google OAuth secret", "GOCSPX- ya29.", `([\w-]{24,})`},
	{"a Slack token", "xox xapp", `[abeprs]?-(\d[\w-]{20,})`},
	{"a Slack webhook", "hooks.slack.com/services/", `\w+/\w+/(\w{20,})`},
	{"a Discord webhook", "discord", `(?:app)?\.com/api/webhooks/\d+/([\w-]{40,})`},
	{"a Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", `(\w{20,})`},
	{"a SendGrid key", "SG.", `[\w-]{20,}\.([\w-]{30,})`},
	{"an npm token", "npm_", `([A-Za-z0-9]{36})`},
	{"a PyPI token", "pypi-AgE", `([\w-]{40,})`},
	{"an access token", "dckr_pat_ dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shpss_ sbp_ hvs. lin_api_ ntn_ dapi", `([\w-]{24,})`},
	{"a JSON Web Token", "eyJ", `[\w-]{8,}\.eyJ[\w-]{8,}\.([\w-]{20,})`},
	{"a bearer token", "Bearer", ` +([\w.+/-]{32,})`},
}

// The user, password and host of a URL. A password may hold a slash, unless it then reads as a port and a path.
var loginPattern = plain.Pattern(`://([^\s/:\[]*):([^\s/]+|\d*[^\s/\d][^\s@]*[^\s@/])@(\[[\w:]+\]|[\w.-]*)`)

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
	for _, shape := range tokenShapes {
		for prefix := range strings.FieldsSeq(shape.prefixes) {
			// To compile them all would slow every command's start.
			if !strings.Contains(text, prefix) {
				continue
			}
			pattern := regexp.MustCompile(`(?:^|[^A-Za-z0-9])` + regexp.QuoteMeta(prefix) + shape.rest)
			for _, match := range pattern.FindAllStringSubmatch(text, -1) {
				if !isFiller(match[1]) {
					return shape.kind, true
				}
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
var placeholderPattern = plain.Pattern(`^(?:\$\D.*|%(?:.|.*%|.*\)s)|[<\[{#].*[>\]}]|[xX*.…•_-]+|[A-Z]*_[A-Z_]*|` +
	`(?i:(?:password|passwd|pass|pwd|pw|secret|token|key|api|access|auth|pat|your|my|the|db|database|user|here|` +
	`redacted|hidden|changeme|placeholder|x|oauth|basic)[_-]*)+)$`)

func isPlaceholder(password string) bool { return placeholderPattern().MatchString(password) }
