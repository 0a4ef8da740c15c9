package batch

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/batch/spill"
	"github.com/devinify/devinify/internal/model/llm"
)

const digestBytes = 16

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:digestBytes])
}

// jobID is a digest of all that shapes an answer, but the row.
// Stored keys are compared with it, so what goes into it must never change.
type jobID string

func identify(client *llm.Client, job Job) jobID {
	var shown strings.Builder
	for _, file := range job.Files {
		shown.WriteString(file.Text + "\x00")
		if file.Image != nil {
			shown.WriteString(digest(file.Image.Data))
		}
	}
	var schema []byte
	if job.Request.Schema != nil {
		schema = job.Request.Schema.JSON()
	}
	temperature := ""
	if job.Request.Temperature != nil {
		temperature = fmt.Sprint(*job.Request.Temperature)
	}
	// The token limit is left out: it never changes an answer that was whole, and raising it is how cut rows are fixed.
	all := fmt.Appendf(nil, "%q", []string{client.Provider, client.Model, job.Request.System, job.Prompt, shown.String(), string(schema), temperature})
	return jobID(digest(all)[:12])
}

func (id jobID) made(r record) bool { return strings.HasPrefix(r.Key, string(id)+"-") }

// wholeKey covers every field of a row. Version 0.1 stored such keys.
func (id jobID) wholeKey(row rows.Row) string {
	content := row.JSON()
	if row.Image != nil {
		content = append(content, row.Image.Data...)
	}
	return string(id) + "-" + digest(content)
}

// key covers only what the model is shown of a row, so rows that ask the same have one key.
func (r *run) key(row rows.Row) string {
	if used, err := r.template.usedFields(row); err == nil {
		row.Fields = used
	}
	return r.id.wholeKey(row)
}

// currentKey is the key that a stored record would get today.
func (r *run) currentKey(old record) string {
	if !strings.HasSuffix(old.Key, digest(old.Input)) {
		return old.Key
	}
	return r.key(rows.Row{Fields: rows.Fields(old.Input)})
}

// takeFor finds a row's entry under its key, or under the one that version 0.1 gave it.
func (r *run) takeFor(x *index, row rows.Row, key string) (span, bool) {
	at, found := x.take(key)
	if found || x.taken == x.added {
		return at, found
	}
	return x.take(r.id.wholeKey(row))
}

// newRecord is a row's record, with no result yet.
func (r *run) newRecord(number int, row rows.Row) record {
	return record{Row: number, Input: r.redact(r.kept(row)).JSON(), Key: r.key(row)}
}

// kept is the part of a row that goes into the output.
func (r *run) kept(row rows.Row) rows.Row {
	if r.Keep == nil {
		return row
	}
	var kept rows.Row
	for _, name := range r.Keep {
		if field, found := row.Field(name); found {
			kept.Fields = append(kept.Fields, field)
		}
	}
	return kept
}

// redact keeps the user's credentials out of the output, which is made to be passed on.
func (r *run) redact(row rows.Row) rows.Row {
	for _, secret := range r.secrets {
		for i, field := range row.Fields {
			if !bytes.Contains(field.Value, []byte(secret.Value)) {
				continue
			}
			value := json.RawMessage(secret.RedactIn(string(field.Value)))
			if field.Value[0] != '"' && !json.Valid(value) {
				value = rows.Quote(string(value))
			}
			row.Fields = slices.Clone(row.Fields)
			row.Fields[i].Value = value
		}
	}
	return row
}

// originals remembers the first row that has each key: a hash table on disk.
type originals struct {
	slots spill.Array // two words each: part of the key, and the row
	size  int         // in slots; 0 makes every row an original
}

// find returns the first row that was offered with this key, which may be this one.
func (o *originals) find(key string, row int) (int, error) {
	if o.size == 0 {
		return row, nil
	}
	high, low, _ := keyWords(key)
	for slot := int(uint64(low) % uint64(o.size)); o.slots.Err() == nil; slot = (slot + 1) % o.size {
		original := int(o.slots.Get(2*slot + 1))
		if original == 0 {
			o.slots.Set(2*slot, high)
			o.slots.Set(2*slot+1, int64(row))
			break
		}
		if o.slots.Get(2*slot) == high {
			return original, o.slots.Err()
		}
	}
	return row, o.slots.Err()
}
