package tool

import (
	"cmp"
	"context"

	"github.com/devinify/devinify/internal/web/search"
)

type searchInput struct {
	Query      string `json:"query" jsonschema:"a question, plus the names you expect in the answer"`
	Package    string `json:"package,omitempty" jsonschema:"search the docs of this installed library instead"`
	Read       int    `json:"read,omitempty" jsonschema:"add the best passages of this many top results"`
	MaxResults *int   `json:"max_results,omitempty"`
	Site       string `json:"site,omitempty"`
	Time       string `json:"time,omitempty" enum:"d w m y" jsonschema:"from the last day, week, month or year"`
	Region     string `json:"region,omitempty" jsonschema:"such as us-en"`
	MaxChars   *int   `json:"max_chars,omitempty"`
}

func (b *Box) searchTool() Tool {
	return Define(Tool{Name: "search", ReadOnly: true, OpenWorld: true,
		Description: "Search the web. For a library that the project uses, try package first."}, b.search)
}

func (b *Box) search(ctx context.Context, in searchInput) (Result, error) {
	const roomForNotes = 300
	var fallbacks notes
	report, err := b.engine.Search(ctx, []string{in.Query}, search.Options{
		Package: in.Package, Read: in.Read, MaxResults: in.MaxResults, Site: in.Site, Time: in.Time, Region: in.Region,
		MaxChars: cmp.Or(in.MaxChars, new(Budget-roomForNotes)), MaxRetries: search.DefaultMaxRetries, Note: fallbacks.add,
	})
	if err != nil {
		return Result{}, err
	}
	return Text(fallbacks.String()+report.Text(), report.Err())
}
