package plain

import (
	"strconv"
	"strings"
)

// Ordinal writes a list item's number in the style that HTML's type attribute names: 1, a, A, i or I.
func Ordinal(number int, style string) string {
	const maxRoman = 3999
	label := ""
	switch {
	case number < 1 || number > maxRoman:
	case style == "a" || style == "A":
		for rest := number; rest > 0; rest = (rest - 1) / 26 {
			label = string(rune('a'+(rest-1)%26)) + label
		}
	case style == "i" || style == "I":
		values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
		for i, numeral := range strings.Fields("m cm d cd c xc l xl x ix v iv i") {
			label += strings.Repeat(numeral, number/values[i])
			number %= values[i]
		}
	}
	if label == "" {
		return strconv.Itoa(number)
	}
	if style == "A" || style == "I" {
		return strings.ToUpper(label)
	}
	return label
}
