package protect

import "github.com/devinify/devinify/internal/base/secret"

// FindSecret is secret.InText.
func FindSecret(text string) (kind string, found bool) { return secret.InText(text) }
