package protect

import "github.com/devinify/devinify/internal/base/secret"

// SecretSetting is secret.IsInEnvFile.
func SecretSetting(name, value string) bool { return secret.IsInEnvFile(name, value) }

// SecretComment is secret.InComment.
func SecretComment(comment string) bool { return secret.InComment(comment) }

// SecretLine is secret.InLine.
func SecretLine(line string) bool { return secret.InLine(line) }

// FindSecret is secret.InText.
func FindSecret(text string) (kind string, found bool) { return secret.InText(text) }
