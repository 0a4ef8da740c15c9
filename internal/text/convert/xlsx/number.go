package xlsx

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

// numberFormat is the part of a cell's format that changes what its number means.
type numberFormat struct {
	date, clock, elapsed, percent bool
	digits                        int // to fill with leading zeros
}

// formatsOf returns the format of each cell style.
func formatsOf(styles *archive.Element) []numberFormat {
	custom := map[int]string{}
	for format := range styles.Child("numFmts").All("numFmt") {
		custom[format.Int("numFmtId")] = format.Attr("formatCode")
	}
	var formats []numberFormat
	for style := range styles.Child("cellXfs").All("xf") {
		id := style.Int("numFmtId")
		code, found := custom[id]
		if !found {
			code = builtInFormat(id)
		}
		formats = append(formats, parseFormat(code))
	}
	return formats
}

// builtInFormat stands for the formats of ECMA-376, part 1, 18.8.30, as far as their kind goes.
func builtInFormat(id int) string {
	switch {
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

// formatLiterals are the quoted text, colours and locales in a format.
var formatLiterals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm`) })

func parseFormat(code string) numberFormat {
	code, _, _ = strings.Cut(strings.ToLower(code), ";")
	if code != "" && strings.Trim(code, "0") == "" {
		return numberFormat{digits: len(code)}
	}
	elapsed := strings.Contains(code, "[h") || strings.Contains(code, "[m]") || strings.Contains(code, "[mm]")
	code = formatLiterals().ReplaceAllString(code, "")
	clock := strings.ContainsAny(code, "hs")
	date := strings.ContainsAny(code, "yd") || strings.Contains(code, "m") && !clock
	return numberFormat{date: date, clock: clock, elapsed: elapsed, percent: strings.Contains(code, "%")}
}

const (
	secondsInDay = 24 * 60 * 60
	lastDay      = 2958465 // 9999-12-31
)

func (f numberFormat) apply(stored string, from1904 bool) Cell {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return Cell{Text: stored}
	}
	isTime := (f.date || f.clock || f.elapsed) && number >= 0 && number <= lastDay
	switch {
	case isTime:
		return Cell{Text: f.timeOf(number, from1904)}
	case f.percent:
		return Cell{Text: decimal(number*100) + "%"}
	case f.digits > len(stored) && number >= 0 && number == math.Trunc(number):
		return Cell{Text: fmt.Sprintf("%0*.0f", f.digits, number)}
	case strings.Trim(stored, "-0123456789") == "":
		return Cell{Text: stored, IsNumber: true}
	}
	return Cell{Text: decimal(number), IsNumber: true}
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

func (f numberFormat) timeOf(days float64, from1904 bool) string {
	seconds := int64(math.Round(days * secondsInDay))
	if f.elapsed || !f.date && days < 1 {
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		start = start.AddDate(0, 0, 1) // Excel counts a 29 February 1900
	}
	moment := time.Unix(start.Unix()+seconds, 0).UTC()
	if seconds%secondsInDay == 0 {
		return moment.Format(time.DateOnly)
	}
	return moment.Format(time.DateTime)
}
