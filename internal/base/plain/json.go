package plain

import (
	"encoding/json"
	"io"
)

// JSONEncoder writes JSON Lines in which <, > and & stay as they are, since the readers are not web pages.
func JSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
