package llm

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/config"
)

const (
	usageFile    = "usage.jsonl"
	usageVersion = 1
)

// Spending is what one model used on one day.
type Spending struct {
	Day      string `json:"day"` // in local time
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Requests int    `json:"requests"`
	Usage
	Unpriced bool `json:"unpriced,omitempty"` // Cost leaves out requests whose price is unknown
}

// usageLine is a line of the usage file.
type usageLine struct {
	Version int `json:"v"`
	Spending
	Offline bool `json:"offline,omitempty"` // through the Batch API, at half price
}

// ledger gathers usage that is not yet on disk.
type ledger struct {
	mu      sync.Mutex
	pending usageLine
	holds   int
	written time.Time
	warned  bool
}

// GatherUsage makes the client write its usage once a second, and not after
// each request, until the returned function is called.
func (c *Client) GatherUsage() (flush func()) {
	l := &c.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holds++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.holds--
		c.writeUsage()
	}
}

func (c *Client) record(requests int, usage Usage, offline bool) {
	l := &c.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending.Offline != offline {
		c.writeUsage()
	}
	l.pending.Offline = offline
	l.pending.Requests += requests
	l.pending.Add(usage)
	if l.holds == 0 || time.Since(l.written) > time.Second {
		c.writeUsage()
	}
}

// writeUsage never fails a request: the answer has been paid for.
func (c *Client) writeUsage() {
	l := &c.ledger
	line := l.pending
	if line.Requests == 0 {
		return
	}
	l.pending, l.written = usageLine{}, time.Now()
	line.Version, line.Day, line.Provider, line.Model = usageVersion, l.written.Format(time.DateOnly), c.Provider, c.Model
	if err := appendUsage(line); err != nil && !l.warned {
		l.warned = true
		c.notify("usage was not recorded: %s", err)
	}
}

// appendUsage needs no lock, since the system keeps one short append whole.
func appendUsage(line usageLine) error {
	path, err := config.UserPath(usageFile)
	if err != nil {
		return err
	}
	data, err := json.Marshal(line)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(data, '\n'))
	return errors.Join(err, file.Close())
}

// Spendings totals the recorded usage by day and model, oldest first. Where
// the provider reported no cost, the prices in the user's config.toml give it.
func Spendings() ([]Spending, error) {
	user, err := config.User()
	if err != nil {
		return nil, err
	}
	path, err := config.UserPath(usageFile)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()

	var totals []Spending
	places := map[[3]string]int{}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		// A full disk can leave half a line in front of a whole one.
		text := lines.Text()
		var line usageLine
		if json.Unmarshal([]byte(text[max(0, strings.LastIndex(text, `{"v":`)):]), &line) != nil {
			continue
		}
		key := [3]string{line.Day, line.Provider, line.Model}
		if _, seen := places[key]; !seen {
			places[key] = len(totals)
			totals = append(totals, Spending{Day: line.Day, Provider: line.Provider, Model: line.Model})
		}
		total := &totals[places[key]]
		priced := line.price(user.Prices)
		total.Unpriced = total.Unpriced || !priced
		total.Requests += line.Requests
		total.Add(line.Usage)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	slices.SortFunc(totals, func(a, b Spending) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model))
	})
	return totals, nil
}

// price fills in the line's cost, and reports whether it is known.
func (line *usageLine) price(prices map[string]config.Price) bool {
	price, listed := prices[line.Model]
	if line.Cost > 0 || !listed {
		return line.Cost > 0
	}
	cached := float64(line.CachedTokens) * *cmp.Or(price.Cached, &price.Input)
	line.Cost = (float64(line.InputTokens-line.CachedTokens)*price.Input + cached + float64(line.OutputTokens)*price.Output) / 1e6
	if line.Offline {
		line.Cost /= 2
	}
	return true
}
