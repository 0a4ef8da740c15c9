package scrape

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	maxRobotsBytes = 512 << 10 // what RFC 9309 asks a crawler to read
	maxCrawlDelay  = time.Minute
)

// robots is what a robots.txt asks of us. It is read line by line as RFC 9309
// says, so that one bad line does not void the rules around it, as it does
// in github.com/temoto/robotstxt.
type robots struct {
	rules    []robotsRule
	delay    time.Duration
	sitemaps []string
}

type robotsRule struct {
	pattern string
	allow   bool
}

func parseRobots(text string) robots {
	var ours, anyone robots
	var sitemaps []string
	var named, forUs, forAnyone, inRules bool
	for line := range strings.Lines(strings.ReplaceAll(text[:min(len(text), maxRobotsBytes)], "\r", "\n")) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch key {
		case "sitemap":
			sitemaps = append(sitemaps, value)
		case "user-agent":
			if inRules {
				forUs, forAnyone, inRules = false, false, false
			}
			product, _, _ := strings.Cut(value, "/")
			forUs, forAnyone = forUs || strings.EqualFold(product, fetch.Agent), forAnyone || value == "*"
			named = named || forUs
		case "allow", "disallow", "crawl-delay":
			inRules = true
			if forUs {
				ours.add(key, value)
			} else if forAnyone {
				anyone.add(key, value)
			}
		}
	}
	if !named {
		ours = anyone
	}
	ours.sitemaps = sitemaps
	return ours
}

func (r *robots) add(key, value string) {
	if key != "crawl-delay" {
		if value != "" {
			r.rules = append(r.rules, robotsRule{normalized(value), key == "allow"})
		}
	} else if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		r.delay = time.Duration(min(seconds, maxCrawlDelay.Seconds()) * float64(time.Second))
	}
}

var percentEscape = plain.Pattern(`%[0-9a-fA-F]{2}`)

// normalized undoes the escapes that change nothing. That of a reserved character does: %2F parts no folders.
func normalized(path string) string {
	return percentEscape().ReplaceAllStringFunc(path, func(escape string) string {
		if char := plain.Unescaped(escape); !strings.ContainsAny(char, ":/?#[]@!$&'()*+,;=%") {
			return char
		}
		return strings.ToUpper(escape)
	})
}

// allows applies the longest rule that matches. In a tie, Allow wins.
func (r robots) allows(u *url.URL) bool {
	// In a rule, these two stand for themselves only when they are escaped.
	target := strings.NewReplacer("*", "%2A", "$", "%24").Replace(normalized(u.RequestURI()))
	best := robotsRule{allow: true}
	for _, rule := range r.rules {
		stronger := len(rule.pattern) > len(best.pattern) || len(rule.pattern) == len(best.pattern) && rule.allow
		pattern, anchored := strings.CutSuffix(rule.pattern, "$")
		pattern = strings.ReplaceAll(pattern, "$", "%24")
		if !anchored {
			pattern += "*"
		}
		if stronger && plain.Wildcard(pattern, target) {
			best = rule
		}
	}
	return best.allow
}
