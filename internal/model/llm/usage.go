package llm

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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

// Plus adds the counts of other.
func (s Spending) Plus(other Spending) Spending {
	s.Requests += other.Requests
	s.Unpriced = s.Unpriced || other.Unpriced
	s.Add(other.Usage)
	return s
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
	written time.Time
	warning sync.Once
}

// record counts requests, and writes all that it has counted if the last line is older than maxAge.
func (c *Client) record(requests int, usage Usage, maxAge time.Duration) {
	l := &c.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending.Requests += requests
	l.pending.Add(usage)
	if time.Since(l.written) >= maxAge {
		c.writeUsage(l.pending)
		l.pending, l.written = usageLine{}, time.Now()
	}
}

// FlushUsage writes the last of the usage of requests with a Gate, which is otherwise written once a second.
func (c *Client) FlushUsage() { c.record(0, Usage{}, 0) }

// RecordBatch adds a collected batch to the usage record.
func (c *Client) RecordBatch(requests int, usage Usage) {
	c.writeUsage(usageLine{Spending: Spending{Requests: requests, Usage: usage}, Offline: true})
}

// writeUsage never fails a request: the answer has been paid for.
func (c *Client) writeUsage(line usageLine) {
	if line.Requests == 0 {
		return
	}
	line.Version, line.Day, line.Provider, line.Model = usageVersion, time.Now().Format(time.DateOnly), c.Provider, c.Model
	if err := appendUsage(line); err != nil {
		c.ledger.warning.Do(func() { c.notify("usage was not recorded: %s", err) })
	}
}

// appendUsage needs no lock, since the system keeps one short append whole.
func appendUsage(line usageLine) error {
	path, err := config.UserPath(usageFile)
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
	return errors.Join(json.NewEncoder(file).Encode(line), file.Close())
}

// Spendings totals the recorded usage by day and model, oldest first. Where
// the provider reported no cost, the prices in the user's config.toml give it.
func Spendings() (sorted []Spending, err error) {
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

	totals := map[string]Spending{}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		// A full disk can leave half a line in front of a whole one.
		text := lines.Text()
		var line usageLine
		if json.Unmarshal([]byte(text[max(0, strings.LastIndex(text, `{"v":`)):]), &line) != nil {
			continue
		}
		line.price(user.Prices)
		key := line.Day + " " + line.Provider + " " + line.Model
		totals[key] = line.Plus(totals[key])
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	for _, key := range slices.Sorted(maps.Keys(totals)) {
		sorted = append(sorted, totals[key])
	}
	return sorted, nil
}

// price fills in the line's cost, or marks it as unknown.
func (line *usageLine) price(prices map[string]config.Price) {
	price, listed := prices[line.Model]
	if line.Cost > 0 || !listed {
		line.Unpriced = line.Cost == 0
		return
	}
	cached := float64(line.CachedTokens) * *cmp.Or(price.Cached, &price.Input)
	line.Cost = (float64(line.InputTokens-line.CachedTokens)*price.Input + cached + float64(line.OutputTokens)*price.Output) / 1e6
	if line.Offline {
		line.Cost /= 2
	}
}
