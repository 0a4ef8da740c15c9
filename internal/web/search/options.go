package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/text/passage"
)

// Defaults, and the limits on one call.
const (
	DefaultMaxResults = 10
	DefaultMaxRetries = 3
	DefaultMaxChars   = passage.DefaultBudget

	queriesLimit = 20
	resultsLimit = 100
	retriesLimit = 10
	readLimit    = 20
	pagesLimit   = 40
	leastChars   = 300
)

// Options shape a search. The zero value asks for ten results, with no retries.
type Options struct {
	MaxResults *int   // for each query; by default 10, or Read if that is set; with Package, all that fit
	MaxRetries int    // further attempts after a dropped connection or a server error
	Region     string // DuckDuckGo's code, such as us-en
	Time       string // day, week, month or year, or its first letter
	Site       string // a host, with or without a path
	Read       int    // how many of each query's top results to read
	MaxChars   *int   // the most that Report.Text may hold; by default 8000 with Read or Package, else no limit
	Backend    string // the only one to ask; by default those of DEVINIFY_SEARCH, or all that are set up
	// Package, if set, is an installed package whose docs answer in place of the web.
	Package string
	Dir     string // the folder whose dependencies are meant; by default the project's root
	NoCache bool   // neither use nor keep cached answers

	Note func(string) // if set, told of waits and fallbacks as they happen
}

// Regions are DuckDuckGo's codes: a country, then a language.
func Regions() []string {
	return strings.Fields(`wt-wt ar-es at-de au-en be-fr be-nl bg-bg br-pt ca-en ca-fr ch-de ch-fr cl-es cn-zh co-es ct-ca
		cz-cs de-de dk-da ee-et es-ca es-es fi-fi fr-fr gr-el hk-tzh hr-hr hu-hu id-en ie-en il-en in-en is-is it-it jp-jp
		kr-kr lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es ph-en pk-en pl-pl pt-pt ro-ro ru-ru se-sv sg-en sk-sk sl-sl
		th-en tr-tr tw-tzh ua-uk uk-en us-en us-es vn-en xa-ar za-en`)
}

const noRegion = "wt-wt"

// checked returns the options in their plain form, with defaults filled in. A MaxChars of 0 is then no limit.
func (o Options) checked(ctx context.Context) (Options, error) {
	if err := o.checkNumbers(ctx); err != nil {
		return o, err
	}
	if err := o.checkPackage(ctx); err != nil {
		return o, err
	}
	if o.MaxResults == nil && o.Package == "" {
		o.MaxResults = new(cmp.Or(o.Read, DefaultMaxResults))
	}
	if o.MaxChars == nil {
		o.MaxChars = new(0)
		if o.Read > 0 || o.Package != "" {
			o.MaxChars = new(DefaultMaxChars)
		}
	}
	if period := strings.ToLower(o.Time); period != "" {
		name := map[byte]string{'d': "day", 'w': "week", 'm': "month", 'y': "year"}[period[0]]
		if name == "" || len(period) > 1 && period != name {
			return o, fault.Usage("%s is %q; it must be d, w, m or y", option.Spell(ctx, "time"), o.Time)
		}
		o.Time = name
	}
	o.Region = cmp.Or(strings.ToLower(o.Region), noRegion)
	if !slices.Contains(Regions(), o.Region) {
		return o, fault.Usage("unknown region %q. A region is a country, then a language:\n%s", o.Region, strings.Join(Regions(), " "))
	}
	site := strings.TrimSpace(o.Site)
	for _, prefix := range []string{"site:", "https://", "http://"} {
		site = strings.TrimPrefix(site, prefix)
	}
	if strings.ContainsFunc(site, unicode.IsSpace) || strings.ContainsAny(site, `",`) {
		return o, fault.Usage("%s is %q; it must be one host, such as docs.python.org", option.Spell(ctx, "site"), o.Site)
	}
	o.Site = strings.TrimRight(site, "/")
	return o, nil
}

func (o Options) checkNumbers(ctx context.Context) error {
	for _, number := range []struct {
		name        option.Name
		value       *int
		least, most int
	}{
		{"max-results", o.MaxResults, 1, resultsLimit},
		{"max-retries", &o.MaxRetries, 0, retriesLimit},
		{"read", &o.Read, 0, readLimit},
		{"max-chars", o.MaxChars, leastChars, math.MaxInt},
	} {
		switch name := option.Spell(ctx, number.name); {
		case number.value == nil:
		case *number.value < number.least:
			return fault.Usage("%s is %d; it must be at least %d", name, *number.value, number.least)
		case *number.value > number.most:
			return fault.Usage("%s is %d; it cannot be above %d", name, *number.value, number.most)
		}
	}
	return nil
}

// checkPackage refuses the options that would narrow a web search, and cannot narrow a package's docs.
func (o Options) checkPackage(ctx context.Context) error {
	given := []option.Name{"site", "time", "region", "backend"}
	for i, value := range []string{o.Site, o.Time, o.Region, o.Backend} {
		if o.Package != "" && value != "" {
			return fault.Usage("%s is for a web search, and cannot go with %s", option.Spell(ctx, given[i]), option.Spell(ctx, "package"))
		}
	}
	return nil
}

// withSite is the query for a backend that understands the site: operator.
func (o Options) withSite(query string) string {
	if o.Site == "" {
		return query
	}
	return query + " site:" + o.Site
}

// locale returns the region in ISO codes, or nothing for no region.
func (o Options) locale() (language, country string) {
	if o.Region == noRegion {
		return "", ""
	}
	country, language, _ = strings.Cut(o.Region, "-")
	language = cmp.Or(map[string]string{"jp": "ja", "kr": "ko", "tzh": "zh"}[language], language)
	country = cmp.Or(map[string]string{"uk": "gb", "ct": "es", "xa": "sa", "sl": "si"}[country], country)
	return language, strings.ToUpper(country)
}
