package pdf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image/png"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"

	"github.com/devinify/devinify/internal/base/plain"
)

// pagesPerWorker is about where opening the file a second time pays.
const pagesPerWorker = 16

// document is a file that is open in one instance of the engine.
// Nothing is closed, because the helper process ends with its one job.
type document struct {
	pdfium.Pdfium
	engine pdfium.Pool
	file   []byte
	handle references.FPDF_DOCUMENT
	form   references.FPDF_FORMHANDLE // once a field has been met
	total  int
}

// orZero is the engine's answer, or an empty one if it has none.
func orZero[T any](answer *T, err error) (value T) {
	if err == nil {
		value = *answer
	}
	return value
}

func open(engine pdfium.Pool, file []byte) (*document, error) {
	instance, err := engine.GetInstanceWithContext(context.Background())
	if err != nil {
		return nil, err
	}
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, pdferrors.ErrPassword) {
		return nil, errors.New("it needs a password")
	}
	d := &document{Pdfium: instance, engine: engine, file: file, handle: orZero(opened, err).Document}
	d.total = orZero(d.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: d.handle})).PageCount
	if d.total == 0 {
		return nil, errors.New("it is damaged or cut short")
	}
	return d, nil
}

func (d *document) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: d.handle, Index: number - 1}}
}

func (d *document) draw(page, width int) ([]byte, error) {
	const maxAspect = 4 // a very long page is drawn narrower
	drawn, err := d.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: d.page(page), Width: width, Height: maxAspect * width, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
	})
	if err != nil {
		return nil, errCrashed
	}
	var picture bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	err = encoder.Encode(&picture, drawn.Result.RenderedImage)
	return picture.Bytes(), err
}

func (d *document) read(wanted Pages) (Text, error) {
	pages := make([]page, wanted.Last-wanted.First+1)
	var taken atomic.Int64
	work := func(own *document) {
		for i := int(taken.Add(1)) - 1; i < len(pages); i = int(taken.Add(1)) - 1 {
			lines, err := own.lines(wanted.First + i)
			pages[i] = page{wanted.First + i, lines, err}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(pages)/pagesPerWorker+1) - 1 {
		workers.Go(func() {
			if own, err := open(d.engine, d.file); err == nil { // or else the others do its share
				work(own)
			}
		})
	}
	bookmarks := map[int][]bookmark{}
	d.addBookmarks(bookmarks, orZero(d.GetBookmarks(&requests.GetBookmarks{Document: d.handle})).Bookmarks, 1)
	work(d)
	workers.Wait()

	title := orZero(d.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: d.handle, Tag: "Title"})).Value
	text := Text{Title: title, Total: d.total}
	var failure error
	for _, p := range pages {
		failure = cmp.Or(failure, p.err)
		if p.lines == nil {
			text.Blank = append(text.Blank, p.number)
		}
	}
	if len(text.Blank) == len(pages) {
		return text, failure
	}
	text.Markdown = markdown(pages, bookmarks)
	return text, nil
}

// bookmark is an entry of the file's outline.
type bookmark struct {
	title string
	level int
	y     float32 // the height on the page that it points to
}

// addBookmarks sorts the entries of an outline by page.
func (d *document) addBookmarks(byPage map[int][]bookmark, entries []responses.GetBookmarksBookmark, level int) {
	for _, entry := range entries {
		target := entry.DestInfo
		if target == nil && entry.ActionInfo != nil {
			target = entry.ActionInfo.DestInfo
		}
		if title := plain.OneLine(entry.Title); target != nil && title != "" {
			y := orZero(d.FPDFDest_GetLocationInPage(&requests.FPDFDest_GetLocationInPage{Dest: target.Reference})).Y
			number, top := target.PageIndex+1, new(float32(math.MaxFloat32))
			byPage[number] = append(byPage[number], bookmark{title, level, *cmp.Or(y, top)})
		}
		d.addBookmarks(byPage, entry.Children, min(level+1, 6))
	}
}
