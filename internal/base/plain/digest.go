package plain

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest is a short name for a text that is not worth storing whole. Local history holds these, so it must not change.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
