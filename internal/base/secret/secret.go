// Package secret is the one definition of a credential. The sandbox withholds
// what it names, and config.Project.Redact takes the same out of any text.
//
// A setting is secret if its name says so, as DB_PASSWORD does, or if its value
// holds a credential, as a URL with a password does. A .env file is made for
// credentials, so there a value also counts if it looks generated or calls itself one.
package secret

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
)

// Is reports whether a variable, or a setting of any program, holds a credential.
func Is(name, value string) bool {
	if isSwitch(value) {
		return false
	}
	// A DSN with no login, such as sqlite:///app.db, only says where something is.
	isPlace := strings.HasSuffix(name, "DSN") && !strings.Contains(value, "@")
	if IsName(name) && !isPlace || len(partsOf(value)) > 0 {
		return true
	}
	if len(generated(value)) == 0 {
		return false
	}
	_, isToken := findToken(value)
	// PRIMARY_KEY names a column in most projects, and holds a password in some.
	return isToken || slices.ContainsFunc(words(name), isSecretWord) && value[0] != '/'
}

// IsInEnvFile is Is for a setting of a .env file.
func IsInEnvFile(name, value string) bool {
	// Bundlers give these to every visitor's browser.
	isPublic := strings.Contains(name, "PUBLIC_") || strings.HasPrefix(name, "VITE_") ||
		strings.HasPrefix(name, "REACT_APP_")
	isUnexplained := !isPublic && !describes(words(name)) && !strings.Contains(value, "://")
	saysSo := plain.ContainsAny(strings.ToLower(value), "secret", "password", "credential") && value[0] != '/'
	return Is(name, value) || strings.Contains(value, "\n") || isUnexplained && (saysSo || len(generated(value)) > 0)
}

// InLine reports whether a NAME=value, or a line of a settings file in any common format, gives a credential.
func InLine(line string) bool {
	name, value, _ := strings.Cut(line, "=")
	if value == "" {
		name, value, _ = strings.Cut(line, ":")
	}
	// An .npmrc puts a registry's URL before the name.
	name = name[strings.LastIndexByte(name, ':')+1:]
	return Is(name, strings.Trim(value, " \t\r\n\"'")) || loginPattern().MatchString(line)
}

// InComment reports whether a comment in a .env file may hold a credential, such as an old key.
func InComment(comment string) bool { return InLine(comment) || len(generated(comment)) > 0 }

// isSwitch holds for a value that only turns something on or off, or counts.
func isSwitch(value string) bool {
	_, err := strconv.ParseUint(value, 10, 8)
	return err == nil || listed("true false null none yes no on off", strings.ToLower(value)) || value == ""
}

// Spellings lists the strings to look for in other text, given a secret setting: its value and the
// credentials inside it. It leaves out those that ordinary text has too, such as "postgres" or "1234".
func Spellings(name, value string) []string {
	spellings := slices.Compact(append([]string{value}, partsOf(value)...))
	if len(spellings) > 1 {
		if login := loginPattern().FindStringSubmatch(value); login != nil && isWellKnown(login) {
			return nil
		}
	}
	return slices.DeleteFunc(spellings, func(text string) bool {
		isWord := len(text) <= 12 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz") == ""
		isShort := len(text) < 6 || len(text) < 8 && !hasLettersAndDigits(text)
		return isShort || isWord && !strings.HasSuffix(name, "_API_KEY")
	})
}

var (
	// As in user:password@tcp(host)/db and user/password@host:1521.
	bareLoginPattern = plain.Pattern(`^(?:[\w.-]*:|\w+/)([^\s/]+)@[\w.-]*(?:[(/]|:\d+\b)`)
	// As in Server=db;Password=x, ?token=x and {"token": "x"}.
	parameterPattern = plain.Pattern(`(?:^|[\s;&?,{])"?([\w.-]+)(?:=|": *")([^\s;&,"]+)`)
	// What a web hook's or a DSN's token can be in: the user, the path and the query.
	urlPattern = plain.Pattern(`://(?:([^\s/:@]+)@)?[^\s/?]+(\S*)`)
)

// partsOf returns the credentials that a value holds, whatever its name.
func partsOf(value string) (parts []string) {
	if strings.Contains(value, "@") {
		for _, login := range loginPattern().FindAllStringSubmatch(value, -1) {
			// With what stands around it, even a short password can be told from other text.
			parts = append(parts, login[2], plain.Unescaped(login[2]), ":"+login[2]+"@")
		}
		if login := bareLoginPattern().FindStringSubmatch(value); login != nil {
			parts = append(parts, login[1])
		}
	}
	if strings.ContainsAny(value, `="`) {
		for _, parameter := range parameterPattern().FindAllStringSubmatch(value, -1) {
			isPassword := IsName(parameter[1]) || strings.EqualFold(parameter[1], "pwd")
			if isPassword && !isSwitch(parameter[2]) {
				parts = append(parts, parameter[2])
			}
		}
	}
	if strings.Contains(value, "://") {
		for _, url := range urlPattern().FindAllStringSubmatch(value, -1) {
			parts = append(parts, generated(url[1]+" "+url[2])...)
		}
	}
	return parts
}

// generated returns the runs of letters and digits in text that no person would choose as a name.
func generated(text string) []string {
	runs := strings.FieldsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	return slices.DeleteFunc(runs, func(run string) bool {
		isLong := len(run) >= 24 || len(run) >= 16 && hasLettersAndDigits(run)
		isJumbled := len(run) >= 8 && 4*breaks(run) > len(run)
		return !isLong && !isJumbled
	})
}

// breaks counts the places where a new word or number would begin, as in myApp2.
func breaks(run string) (count int) {
	for i := 1; i < len(run); i++ {
		before, here := rune(run[i-1]), rune(run[i])
		if unicode.IsDigit(before) != unicode.IsDigit(here) || unicode.IsLower(before) && unicode.IsUpper(here) {
			count++
		}
	}
	return count
}

func hasLettersAndDigits(text string) bool {
	return strings.ContainsFunc(text, unicode.IsLetter) && strings.ContainsFunc(text, unicode.IsDigit)
}
