package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
)

// orderSetting lists the backends to ask, in order.
const orderSetting = "DEVINIFY_SEARCH"

// Tavily's terms allow it to reuse queries, and an agent searches for private text, so the choice is the user's.
const keylessAdvice = "Tavily also answers with no key, but may keep and reuse queries. " +
	"If the user accepts that, they can put this line in .env:\n" + orderSetting + "=duckduckgo,tavily"

// job is one search of the web.
type job struct {
	*Engine
	options  Options
	backends []*backend // in order of preference
	advice   string     // for when all of them refuse
}

// newJob sets up the backends that the options or the settings name, or else all that have their settings.
func (e *Engine) newJob(options Options) (*job, error) {
	setting, err := e.Project.Get(orderSetting)
	if err != nil && options.Backend == "" {
		return nil, err
	}
	j := &job{Engine: e, options: options}
	listed := strings.Fields(strings.ToLower(strings.ReplaceAll(setting, ",", " ")))
	names, isChosen, chooser := listed, true, orderSetting
	switch {
	case options.Backend != "":
		names, chooser = []string{strings.ToLower(options.Backend)}, "--backend"
	case len(listed) > 0:
		j.advice = "\nTo fall back on another backend, add it to " + orderSetting
	default:
		names, isChosen = Backends(), false
		j.advice = "\nTo fall back on another backend, set SEARXNG_URL, BRAVE_SEARCH_API_KEY or TAVILY_API_KEY in .env.\n" + keylessAdvice
	}
	for _, name := range names {
		i := slices.Index(Backends(), name)
		if i < 0 {
			return nil, fault.Usage("%s names the unknown backend %q; choose from %s", chooser, name, strings.Join(Backends(), ", "))
		}
		b := &backend{service: services[i], job: j}
		b.unusable = b.setUp(slices.Contains(listed, name))
		if isChosen || !errors.Is(b.unusable, errNotSet) {
			j.backends = append(j.backends, b)
		}
	}
	return j, nil
}

// checkQuery refuses a query that the first usable backend would not take, or any query if there is none.
func (j *job) checkQuery(query string) error {
	var failures []error
	for _, b := range j.backends {
		if b.unusable == nil {
			return b.check(query)
		}
		failures = append(failures, b.unusable)
	}
	return errors.Join(failures...)
}

// answer asks one backend after another until one answers. Those that refused us lately are asked last.
func (j *job) answer(ctx context.Context, query string) Answer {
	answers := make([]Answer, len(j.backends))
	var first, last []int
	for i, b := range j.backends {
		if results := b.cacheEntry(query).load(*j.options.MaxResults); results != nil {
			return Answer{Query: query, Results: results, reach: b.reach()}
		}
		if b.unusable == nil && b.history.load().refusedLately(time.Now()) {
			answers[i].Err = errors.New(b.title + " refused a recent search")
			last = append(last, i)
		} else {
			first = append(first, i)
		}
	}
	for _, i := range append(first, last...) {
		answers[i] = j.backends[i].ask(ctx, query)
		if answers[i].Err == nil {
			j.noteFallback(answers[:i], j.backends[i])
			return answers[i]
		}
	}
	// The first failure decides the exit code, and its partial results are kept.
	failed := answers[0]
	for _, other := range answers[1:] {
		failed.Err = fmt.Errorf("%w\n%s", failed.Err, other.Err.Error())
	}
	if fault.Code(failed.Err) == fault.CodeRefused {
		failed.Err = fmt.Errorf("%w%s", failed.Err, j.advice)
	}
	return failed
}

// noteFallback says why the preferred backends gave no answer. It leaves out their advice, which is now needless.
func (j *job) noteFallback(failed []Answer, answered *backend) {
	var causes []string
	for _, answer := range failed {
		cause, _, _ := strings.Cut(answer.Err.Error(), "\n")
		cause, _, _ = strings.Cut(cause, waitAdvice)
		causes = append(causes, strings.TrimSuffix(cause, "."))
	}
	if len(causes) > 0 {
		j.notef("%s. %s answered instead.", strings.Join(causes, ". "), answered.title)
	}
}

func (j *job) notef(format string, args ...any) {
	if j.options.Note != nil {
		j.options.Note(j.Project.Redact(fmt.Sprintf(format, args...)))
	}
}

const waitAdvice = ". Wait "

// refused is a backend's refusal to search. wait is 0 if waiting is not known to help.
func refused(cause string, wait time.Duration) error {
	cause = strings.TrimSuffix(cause, ".")
	if wait == 0 {
		return fault.Refused("%s", cause)
	}
	return fault.Refused("%s%s%d seconds before the next search", cause, waitAdvice, seconds(wait))
}
