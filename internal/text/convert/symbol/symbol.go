// Package symbol reads text in fonts that draw something else than the character that is stored.
// In the font Symbol, the "m" of "5 mg" is a μ.
package symbol

import (
	"fmt"
	"strings"
	"unicode/utf8"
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
	isPictures := true
	switch strings.ToLower(font) {
	case "symbol", "symbolmt":
		isPictures = false
	case "wingdings":
		codes, pictures = "JKLlnopqr\xa7\xa8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺😐☹●■☐☐☐☐▪☐←→→✗✓☒☑"
	case "wingdings 2":
		codes, pictures = "OPQRST\xa3", "✗✓☒☑☒☒☐"
	case "webdings":
		codes, pictures = "ar", "✓✗"
	case "wingdings 3":
	default:
		return text
	}
	var drawn strings.Builder
	for _, r := range text {
		if IsPrivate(r) {
			r &= 0xff
		}
		switch known := strings.IndexByte(codes, byte(r)); {
		case r <= ' ' || r > 0xff: // another font draws these
			drawn.WriteRune(r)
		case known >= 0:
			drawn.WriteRune([]rune(pictures)[known])
		case !isPictures && r < 0x7f:
			drawn.WriteRune([]rune(symbolLow)[r-0x21])
		case !isPictures && r >= 0xa0 && int(r-0xa0) < utf8.RuneCountInString(symbolHigh):
			drawn.WriteRune([]rune(symbolHigh)[r-0xa0])
		default:
			fmt.Fprintf(&drawn, "[%s 0x%X]", font, r)
		}
	}
	return drawn.String()
}

// IsPrivate reports whether r is in the private range where Office keeps the codes of such fonts.
func IsPrivate(r rune) bool { return r >= 0xf020 && r <= 0xf0ff }
