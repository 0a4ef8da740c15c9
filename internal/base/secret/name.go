package secret

import (
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
)

// Words in a setting's name. The last word says best what the value is.
const (
	secretWords     = "SECRET SECRETS PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS KEY TOKEN WEBHOOK DSN"
	secretLastWords = `KEYS PASS PW PWD PSK PIN PAT SALT PEPPER MNEMONIC PHRASE AUTH CRED CREDS JWT HMAC OTP TOTP
		SK DBPASS COOKIE EXTRAHEADER AUTHORIZATION BEARER`
	describingLastWords = `NAME PATH DIR FILE URL URI ENDPOINT HOST HOSTNAME PORT REGION MODE MODEL DOMAIN BUCKET VERSION
		TITLE TTL TIMEOUT EXPIRY ENABLED ALGORITHM PROVIDER PREFIX METHOD TYPE SIZE LENGTH COUNT LIMIT IN SECONDS
		MINUTES DAYS IMAGE TAG CLASS MODULE PYTHON PROFILE NAMESPACE QUEUE TABLE INDEX COLLECTION BACKEND ENGINE
		FIELD COLUMN ISSUER AUDIENCE SCOPE EXPIRES EXPIRATION LIFETIME DURATION AGE HOURS ROUNDS`
	// A key of these kinds finds something, and unlocks nothing.
	lookupKeys = "CACHE SORT PARTITION PRIMARY FOREIGN ROUTING OBJECT CONFIG PROJECT LOCK IDEMPOTENCY"
)

// IsName reports whether a setting's name marks it as a credential.
func IsName(name string) bool {
	all := words(strings.Replace(strings.ToUpper(name), "WEBHOOK_URL", "WEBHOOK", 1))
	// PWD alone is the working folder.
	if len(all) == 0 || describes(all) || name == "PWD" {
		return false
	}
	for i, word := range all {
		isLookupKey := word == "KEY" && i > 0 && listed(lookupKeys, all[i-1])
		if isSecretWord(word) && !isLookupKey {
			return true
		}
	}
	// As in PGPASSWORD and _authToken.
	last := all[len(all)-1]
	return listed(secretLastWords, last) || strings.HasSuffix(last, "TOKEN") || strings.HasSuffix(last, "SECRET") ||
		plain.ContainsAny(last, "PASSWORD", "APIKEY", "SECRETKEY", "ACCESSKEY")
}

func isSecretWord(word string) bool { return listed(secretWords, word) }

// describes reports whether a name says that its value is something plain, such as a path or a port.
func describes(name []string) bool {
	return len(name) > 0 && listed(describingLastWords, name[len(name)-1])
}

// words leaves out numbers, so that DB_PASS2 is as DB_PASS.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

func listed(list, word string) bool {
	return strings.Contains(list, word) && slices.Contains(strings.Fields(list), word)
}

// IsEnvFile reports whether a file's own name is that of .env or one of its variants.
func IsEnvFile(name string) bool {
	name = strings.ToLower(name)
	rest, ok := strings.CutPrefix(name, ".env")
	if !ok {
		rest, ok = strings.CutPrefix(name, ".dev.vars")
	}
	isVariant := rest == "" || rest == "rc" || strings.ContainsAny(rest[:1], ".-_~")
	return ok && isVariant && !IsExample(rest)
}

// IsExample reports whether a file's name says that it only shows what to fill in.
func IsExample(name string) bool {
	return plain.ContainsAny(name, "example", "sample", "template", ".tpl", ".dist", ".defaults", ".schema", ".d.ts")
}
