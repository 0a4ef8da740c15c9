package warm

import (
	"embed"
	"strings"
)

//go:embed *.js
var scripts embed.FS

// pageAPI is where page.js leaves its functions.
const pageAPI = "window[Symbol.for('devinify')]"

// script returns the text of NAME.js.
func script(name string) string {
	text, _ := scripts.ReadFile(name + ".js")
	passwordTest, _ := scripts.ReadFile("password.js")
	return strings.Replace(string(text), "PASSWORD_TEST", "("+string(passwordTest)+")", 1)
}
