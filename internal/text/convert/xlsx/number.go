package xlsx

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
)

// Format is the part of a number format that says what a number means. It never rounds or groups digits.
type Format struct {
	date, clock, elapsed, percent bool
	fraction                      bool   // of a second
	digits                        int    // to fill with leading zeros
	before, after                 string // a currency or a unit
	negative                      *Format
}

// builtInFormat stands for the formats of ECMA-376, part 1, 18.8.30, as far as their kind goes.
func builtInFormat(id int) string {
	switch {
	case id >= 5 && id <= 8, id == 42, id == 44:
		return "$0"
	case id == 9, id == 10:
		return "0%"
	case id == 46:
		return "[h]:mm"
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return "h:mm"
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return "yyyy"
	}
	return ""
}

// formatToken matches one step of a format. Its groups hold text to print: quoted, escaped, or a currency.
var formatToken = plain.Pattern(`(?i)"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|general|am/pm|.`)

// ParseFormat reads a format's code, such as `#,##0.00 "kg"`. After a semicolon comes that for negative numbers.
func ParseFormat(code string) Format {
	const maxLength = 255 // Excel's own limit
	return parseSection(formatToken().FindAllStringSubmatch(code, maxLength))
}

func parseSection(tokens [][]string) (f Format) {
	var digits, currency string
	var hasMonth, isSpecial bool
	if end := slices.IndexFunc(tokens, func(at []string) bool { return at[0] == ";" }); end >= 0 {
		tokens, f.negative = tokens[:end], new(parseSection(tokens[end+1:]))
	}
	for _, at := range tokens {
		token, text := strings.ToLower(at[0]), at[1]+at[2]+at[3]
		switch {
		case strings.Trim(token, "0#?.,") == "", token == "general":
			// Text between digits either groups them, or makes a fraction or a phone number.
			isSpecial = isSpecial || strings.Trim(f.after, " \u00a0,.'’") != ""
			digits, f.after = digits+token, ""
		case token == "%":
			f.percent = true
		case token == "h", token == "s":
			f.clock = true
		case token == "y", token == "d":
			f.date = true
		case token == "m":
			hasMonth = true
		case strings.HasPrefix(token, "[") && strings.Trim(token, "[hms]") == "":
			f.elapsed = true
		case plain.ContainsAny(token, "[<", "[>", "[="):
			isSpecial = true
		case len([]rune(token)) == 1 && token != "@":
			text = at[0]
		}
		currency += cmp.Or(at[3], currencyName().FindString(text))
		if digits == "" {
			f.before += text
		} else {
			f.after += text
		}
	}
	// Other words would be wrong beside the whole number, as the M of "1.2 M" is, or a "Yes" that stands for 1.
	if isSpecial || digits == "" || strings.HasSuffix(digits, ",") {
		f.before, f.after, f.negative = currency, "", nil
	}
	if strings.Trim(digits, "0") == "" {
		f.digits = len(digits)
	}
	// Brackets and signs only say that a number is negative.
	if !strings.Contains(f.after, "(") {
		f.after = strings.Replace(f.after, ")", "", 1)
	}
	f.before, f.after = strings.TrimLeft(strings.TrimRight(f.before, "(+-"), " (+-"), strings.TrimRight(f.after, " -")
	f.fraction = strings.Contains(digits, ".0")
	f.date = f.date || hasMonth && !f.clock && !f.elapsed // beside hours or seconds, m is minutes
	return f
}

// currencyName matches a sign, or a code such as CHF.
var currencyName = plain.Pattern(`[A-Z]*\p{Sc}|\b[A-Z]{3}\b`)

const lastDay = 2958465 // 9999-12-31

// Apply writes a stored number in this format. Anything else comes back as it is.
func (f Format) Apply(stored string) string {
	number, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return stored
	case f.date || f.clock || f.elapsed:
		if number < 0 || number > lastDay {
			return decimal(number)
		}
		return f.timeOf(number)
	case number < 0:
		if f.negative != nil && f.negative.before+f.negative.after != "" {
			f.before, f.after = f.negative.before, f.negative.after
		}
		return "-" + f.Apply(strings.TrimPrefix(stored, "-"))
	case f.percent:
		stored = decimal(number*100) + "%"
	case strings.Trim(stored, "0123456789") == "":
		stored = strings.Repeat("0", max(0, f.digits-len(stored))) + stored
	default:
		stored = decimal(number)
	}
	return f.before + stored + f.after
}

// decimal writes the 15 digits that Excel shows, so that 0.1+0.2 is 0.3.
func decimal(number float64) string {
	short := strconv.FormatFloat(number, 'g', 15, 64)
	if size := math.Abs(number); size < 1e-9 || size > 1e21 {
		return short
	}
	rounded, _ := strconv.ParseFloat(short, 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (f Format) timeOf(days float64) string {
	const daysTo1970 = 25569
	if f.date && days < 60 {
		days++ // Excel counts a 29 February 1900
	}
	moment := time.UnixMilli(int64(math.Round((days - daysTo1970) * 24 * 3600 * 1000))).UTC()
	if !f.fraction {
		moment = moment.Round(time.Second)
	}
	if f.elapsed || !f.date && days < 1 {
		return fmt.Sprintf("%02d%s", (moment.Unix()+daysTo1970*24*3600)/3600, moment.Format(":04:05.999"))
	}
	return strings.TrimSuffix(moment.Format(time.DateTime+".999"), " 00:00:00")
}
