package convert

import (
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

// formulaOf writes one of Office's formulas as TeX. A structure that it does not know appears under its own name.
func formulaOf(e *archive.Element) string {
	if e == nil {
		return ""
	}
	parts := map[string]string{} // by name
	var all []string
	for _, child := range e.Children {
		if !strings.HasSuffix(child.Name, "Pr") && child.Name != "del" {
			parts[child.Name] = formulaOf(child)
			all = append(all, parts[child.Name])
		}
	}
	setting := func(name, usual string) string {
		if given := e.Child(e.Name+"Pr", name); given != nil {
			return given.Val()
		}
		return usual
	}
	base, scripts := parts["e"], group("_", parts["sub"])+group("^", parts["sup"])
	switch e.Name {
	case "t":
		return escapeTeX(e.Text())
	case "f":
		if setting("type", "") == "noBar" { // between brackets, a binomial
			return "{" + parts["num"] + ` \atop ` + parts["den"] + "}"
		}
		return `\frac{` + parts["num"] + "}{" + parts["den"] + "}"
	case "sSup", "sSub", "sSubSup":
		if utf8.RuneCountInString(base) > 1 {
			base = group("", base)
		}
		return base + scripts
	case "sPre":
		return "{}" + scripts + base
	case "nary":
		return setting("chr", "∫") + scripts + " " + base
	case "rad":
		return strings.TrimSuffix(`\sqrt[`+parts["deg"]+"]", "[]") + group("", base)
	case "func":
		return parts["fName"] + " " + base
	case "limLow":
		return group(`\underset`, parts["lim"]) + group("", base)
	case "limUpp":
		return group(`\overset`, parts["lim"]) + group("", base)
	case "acc":
		return group(`\overset`, " "+setting("chr", "\u0302")) + group("", base)
	case "groupChr":
		return setting("chr", "⏟") + group("", base)
	case "bar":
		if setting("pos", "") == "top" {
			return group(`\overline`, base)
		}
		return group(`\underline`, base)
	case "d":
		inside := strings.Join(all, setting("sepChr", "|"))
		return escapeTeX(setting("begChr", "(")) + inside + escapeTeX(setting("endChr", ")"))
	case "mr":
		return strings.Join(all, " & ")
	}
	switch {
	case e.Name == "eqArr" || e.Child("mr") != nil:
		return `\begin{matrix}` + strings.Join(all, ` \\ `) + `\end{matrix}`
	case base != "" && e.Name != "box":
		return group(`\operatorname`, e.Name) + group("", strings.Join(all, "}{"))
	}
	return strings.Join(all, "")
}

// group is text in braces after a mark, or nothing if there is no text.
func group(mark, text string) string {
	if text == "" {
		return ""
	}
	return mark + "{" + text + "}"
}

func escapeTeX(text string) string {
	return strings.NewReplacer("{", `\{`, "}", `\}`, "%", `\%`).Replace(text)
}
