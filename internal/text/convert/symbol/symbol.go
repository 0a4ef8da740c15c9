// Package symbol reads text in fonts that draw something else than the character that is stored.
// In the font Symbol, the "m" of "5 mg" is a μ.
package symbol

import (
	"cmp"
	"fmt"
	"strings"
)

// The font Symbol from code 0x21 to 0x7E, and from 0xA0 to 0xE5. The pieces of tall brackets follow.
const (
	symbolLow  = "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
	symbolHigh = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
)

// Read returns what a font draws for text. A symbol that it does not know is named, as in "[Wingdings 0x4D]".
func Read(font, text string) string {
	// Of a font of pictures, these pair the codes that people insert most with what is drawn for them.
	var codes, pictures string
	isSymbol, isText := false, false
	switch strings.ToLower(font) {
	case "symbol", "symbolmt":
		isSymbol = true
	case "wingdings":
		codes, pictures = "JKLlnopqr\xa7\xa8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺😐☹●■☐☐☐☐▪☐←→→✗✓☒☑"
	case "wingdings 2":
		codes, pictures = "OPQRST\xa3", "✗✓☒☑☒☒☐"
	case "webdings":
		codes, pictures = "ar", "✓✗"
	case "opensymbol": // LibreOffice draws all of those fonts with this one, and keeps their codes
		codes, pictures = "\xa7\xb7\xfc\xfd\xfe", "▪•✓☒☑"
	case "wingdings 3":
	default:
		isText = true
	}
	if isText && !strings.ContainsFunc(text, IsPrivate) {
		return text
	}
	var drawn strings.Builder
	for _, r := range text {
		code := r & 0xff
		switch known := strings.IndexByte(codes, byte(code)); {
		case !IsPrivate(r) && (isText || r < ' ' || r > 0xff):
			drawn.WriteRune(r)
		case code == ' ':
			drawn.WriteRune(code)
		case known >= 0:
			drawn.WriteRune([]rune(pictures)[known])
		case isSymbol && code < 0x7f:
			drawn.WriteRune([]rune(symbolLow)[code-0x21])
		case isSymbol && code >= 0xa0 && code <= 0xe5:
			drawn.WriteRune([]rune(symbolHigh)[code-0xa0])
		default:
			fmt.Fprintf(&drawn, "[%s 0x%X]", cmp.Or(font, "Symbol"), code)
		}
	}
	return drawn.String()
}

// IsPrivate reports whether r is in the private range where Office keeps the codes of such fonts.
func IsPrivate(r rune) bool { return r >= 0xf020 && r <= 0xf0ff }
