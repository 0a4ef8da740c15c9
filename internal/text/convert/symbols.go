package convert

import (
	"strconv"
	"strings"
)

// symbolFonts pairs the codes of the symbols that people insert most with what the font draws for them.
var symbolFonts = map[string]struct{ codes, symbols string }{
	"Symbol":      {"abdelmpsDSW-\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd6", "αβδελμπσΔΣΩ−≤∞←→°±≥×•÷≠≈√"},
	"Wingdings":   {"o\xa8\xdf\xe0\xfb\xfc\xfd\xfe", "☐☐←→✗✓☒☑"},
	"Wingdings 2": {"OPRT\xa3", "✗✓☑☒☐"},
}

// symbolOf reads a character that Word stores as a code in a symbol font, such as F0FC.
func symbolOf(font, hex string) string {
	code, _ := strconv.ParseUint(hex, 16, 16)
	known := symbolFonts[font]
	i := strings.IndexByte(known.codes, byte(code&0xff))
	if i < 0 {
		return "[symbol]"
	}
	return string([]rune(known.symbols)[i])
}
