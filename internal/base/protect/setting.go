package protect

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
)

// Words in a setting's name. The last word says best what the value is.
const (
	plainLastWords = `NAME PATH DIR FILE HOST HOSTNAME PORT USER USERNAME REGION ENV MODE MODEL LEVEL TZ DOMAIN SCHEMA DATABASE DB
		BUCKET DRIVER CONNECTION VERSION TITLE LOCALE TTL TIMEOUT EXPIRY ENABLED ALGORITHM
		PROVIDER PREFIX METHOD TYPE SIZE LENGTH COUNT LIMIT ROUNDS IN SECONDS MINUTES DAYS
		IMAGE TAG CLASS MODULE PYTHON PROFILE STAGE NAMESPACE ZONE QUEUE TABLE INDEX COLLECTION FORMAT ENCODING CHARSET COLLATION BACKEND ENGINE`
	secretWords = `KEY KEYS TOKEN PASS PW PWD PSK PIN SALT PEPPER SEED MNEMONIC PRIVATE SIGNING SIGNATURE SECRETS
		AUTH CRED CREDS LICENSE SID JWT HMAC OTP TOTP`
)

const databaseSchemes = "postgres postgresql mysql mysql2 mariadb mssql mongodb redis rediss amqp amqps"

// SecretSetting reports whether a setting of a .env file may be a credential. Such a
// file is made for credentials, so this suspects more than SecretLine does.
func SecretSetting(name, value string) bool {
	if value == "" || slices.Contains([]string{"true", "false", "null", "0", "1"}, strings.ToLower(value)) {
		return false
	}
	_, hasToken := FindSecret(value)
	if hasToken || SecretLine(name+"="+value) || strings.Contains(value, "\n") || hasSecretParameter(value) {
		return true
	}
	// Bundlers give these to every visitor's browser.
	for _, prefix := range []string{"VITE_", "NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_", "REACT_APP_", "PUBLIC_"} {
		if strings.HasPrefix(name, prefix) {
			return false
		}
	}
	if _, err := strconv.ParseUint(value, 10, 8); err == nil {
		return false
	}
	if parsed, err := url.Parse(value); err == nil && parsed.Host != "" {
		if slices.Contains(strings.Fields(databaseSchemes), strings.Split(parsed.Scheme, "+")[0]) {
			parsed.Path = "" // it is the database's name, where a web hook's is a token
		}
		return hasRandomPart(parsed.Path + " " + parsed.RawQuery + " " + parsed.User.String())
	}
	words := strings.FieldsFunc(strings.ToUpper(name), unicode.IsPunct)
	if len(words) > 0 && slices.Contains(strings.Fields(plainLastWords), words[len(words)-1]) {
		return false
	}
	hasSecretWord := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(strings.Fields(secretWords), word) })
	return hasSecretWord || hasRandomPart(value) || plain.ContainsAny(strings.ToLower(value), "secret", "password", "credential")
}

// hasSecretParameter finds the password in a connection string or a URL's query.
func hasSecretParameter(value string) bool {
	// As in user:password@tcp(host)/db.
	if login, _, ok := strings.Cut(value, "@"); ok && strings.Contains(login, ":") && !strings.Contains(login, "://") {
		return true
	}
	parameters := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(";&?,{ ", r) })
	return slices.ContainsFunc(parameters, func(parameter string) bool {
		return SecretLine(parameter) || strings.HasPrefix(strings.ToLower(parameter), "pwd=")
	})
}

// hasRandomPart holds for text with a long run of letters and digits that is no word.
func hasRandomPart(text string) bool {
	parts := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(parts, func(part string) bool {
		mixed := strings.ContainsFunc(part, unicode.IsDigit) && strings.ContainsFunc(part, unicode.IsLetter)
		isASCII := !strings.ContainsFunc(part, func(r rune) bool { return r > unicode.MaxASCII })
		return isASCII && (len(part) >= 20 || len(part) >= 7 && mixed)
	})
}

// SecretComment reports whether a comment in a .env file may hold a credential.
func SecretComment(comment string) bool {
	name, value, isSetting := strings.Cut(comment, "=")
	if isSetting && SecretSetting(strings.TrimSpace(name), strings.Trim(value, ` "'`)) {
		return true
	}
	_, hasToken := FindSecret(comment)
	return hasToken || SecretLine(comment) || hasRandomPart(comment)
}

// SecretLine reports whether a line of a settings file, or a NAME=value from the environment, gives a credential.
func SecretLine(line string) bool {
	if hasLogin(line) {
		return true
	}
	name, value, _ := strings.Cut(line, "=")
	if value == "" {
		name, value, _ = strings.Cut(line, ":")
	}
	name = strings.Trim(name[strings.LastIndexByte(name, ':')+1:], " \t\"'#")
	name = strings.NewReplacer("-", "_", " ", "_", ".", "_").Replace(name)
	hasSecretName := config.IsSecretName("_"+name) || plain.ContainsAny(strings.ToLower(name), "extraheader", "webhook", "_dsn", "cookie")
	return hasSecretName && strings.Trim(value, " \t\r\n\"'") != ""
}

// hasLogin reports whether a line has a URL with a password, or with a user name so long that it is a token.
func hasLogin(line string) bool {
	_, url, _ := strings.Cut(line, "://")
	authority, _, _ := strings.Cut(url, "/")
	login := authority[:max(strings.LastIndexByte(authority, '@'), 0)]
	return len(login) >= 20 || strings.Contains(login, ":")
}
