package protect

import (
	"net/url"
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
	// A header alone is only a description of a key, so some of the body must follow it.
	privateKeyPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.){0,120}?([A-Za-z0-9+/]{24,})`)
	})
	urlPasswordPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://([^\s/:]*):([^\s/]+)@(\[[\w:]+\]|[\w.-]*)`)
	})
)

// FindSecret reports whether prose holds a password in a URL, a private key or a token of a well-known shape.
// The kind reads as part of a sentence, as in "a GitHub token", and never quotes the secret.
// Placeholders, references to variables and the default passwords of local servers are not secrets.
func FindSecret(text string) (kind string, found bool) {
	if strings.Contains(text, "://") && hasURLPassword(text) {
		return "a password in a URL", true
	}
	if strings.Contains(text, "PRIVATE KEY") && hasRandomMatch(privateKeyPattern(), text) {
		return "a private key", true
	}
	// Most prose has no word as long as the shortest token, and so needs no pattern compiled.
	if !slices.ContainsFunc(strings.Fields(text), func(word string) bool { return len(word) >= 20 }) {
		return "", false
	}
	for i, pattern := range tokenPatterns() {
		if hasRandomMatch(pattern, text) {
			return tokenShapes[i].kind, true
		}
	}
	return "", false
}

func hasRandomMatch(pattern *regexp.Regexp, text string) bool {
	return slices.ContainsFunc(pattern.FindAllStringSubmatch(text, -1), func(match []string) bool {
		return looksRandom(match[1])
	})
}

// looksRandom tells a generated string from words and from filler such as xxxx.
func looksRandom(text string) bool {
	if plain.ContainsAny(strings.ToLower(text), "example", "xxxxx", "000000", "your_", "your-", "redacted") {
		return false
	}
	isWords := !slices.ContainsFunc(strings.FieldsFunc(text, unicode.IsPunct), func(part string) bool {
		hasDigit := strings.ContainsFunc(part, unicode.IsDigit)
		mixesCase := part[1:] != strings.ToLower(part[1:]) && part != strings.ToUpper(part)
		return len(part) >= 16 || len(part) >= 8 && (hasDigit || mixesCase)
	})
	distinct := slices.Compact(slices.Sorted(slices.Values([]byte(text))))
	return !isWords && len(distinct) >= 6
}

func hasURLPassword(text string) bool {
	return slices.ContainsFunc(urlPasswordPattern().FindAllStringSubmatch(text, -1), func(match []string) bool {
		user, password, host := match[1], match[2], strings.Trim(match[3], "[]")
		if decoded, err := url.PathUnescape(password); err == nil {
			password = decoded
		}
		// A name with no dot is a service in a Compose file.
		isLocal := netx.IsLocal(host) || !strings.Contains(host, ".")
		isDefault := password == user || slices.Contains(strings.Fields(defaultPasswords), password)
		isWellKnown := isLocal && isDefault
		return !isWellKnown && !isPlaceholder(password)
	})
}

const (
	defaultPasswords = "postgres root admin guest test dev example mysql redis minioadmin"
	placeholderWords = `password passwd pass pwd pw secret token key apikey api access auth pat your my the db database
		user here redacted hidden changeme placeholder x oauth basic`
)

// isPlaceholder reports whether text only stands for a password: a variable, a template, filler or a description.
func isPlaceholder(text string) bool {
	isVariable := text[0] == '$' && len(text) > 1 && !unicode.IsDigit(rune(text[1])) ||
		text[0] == '%' && (len(text) == 2 || strings.HasSuffix(text, "%") || strings.HasSuffix(text, ")s"))
	isTemplate := strings.ContainsAny(text[:1], "<[{#") && strings.ContainsAny(text[len(text)-1:], ">]}")
	isFiller := strings.Trim(text, "xX*.…•_-") == ""
	isConstantName := strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" && strings.Contains(text, "_")
	return isVariable || isTemplate || isFiller || isConstantName || isMadeOfPlaceholderWords(strings.ToLower(text))
}

func isMadeOfPlaceholderWords(text string) bool {
	const longest = 40
	if text == "" || len(text) > longest {
		return text == ""
	}
	return slices.ContainsFunc(strings.Fields(placeholderWords), func(word string) bool {
		rest, ok := strings.CutPrefix(text, word)
		return ok && isMadeOfPlaceholderWords(strings.TrimLeft(rest, "_-"))
	})
}
