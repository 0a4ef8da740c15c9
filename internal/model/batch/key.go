package batch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/model/batch/rows"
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
	all := fmt.Appendf(nil, "%q", []string{
		client.Provider, client.Model, job.Request.System, job.Prompt, shown.String(), string(schema), temperature,
	})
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
	if found || x.left() == 0 {
		return at, found
	}
	return x.take(r.id.wholeKey(row))
}

// newRecord is a row's record, with no result yet. Its input is as the user wrote it.
func (r *run) newRecord(number int, row rows.Row) record {
	var kept rows.Row
	for _, name := range r.Keep {
		if field, found := row.Field(name); found {
			kept.Fields = append(kept.Fields, field)
		}
	}
	if r.Keep == nil {
		kept.Fields = slices.Clone(row.Fields)
	}
	for i, field := range kept.Fields {
		kept.Fields[i].Name = r.source.Heading(field.Name)
	}
	return record{Row: number, Input: kept.JSON(), Key: r.key(row)}
}

// original returns the first row that was offered with this record's key, which may be its own.
// With a temperature, equal prompts are meant to get different answers, so every row is an original.
func (r *run) original(of record) int {
	if temperature := r.Request.Temperature; temperature != nil && *temperature > 0 {
		return of.Row
	}
	if entry, _ := r.originals.find(of.Key); entry != 0 {
		return int(r.originals.spanAt(entry).offset)
	}
	r.originals.add(of.Key, span{offset: int64(of.Row)})
	return of.Row
}
