package llm

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/secret"
	"github.com/devinify/devinify/internal/text/convert"
)

// MaxFileBytes is the largest file or image that is read.
const MaxFileBytes = 20 << 20

// File is a text or an image, whatever its name suggests. A document is its Markdown.
type File struct {
	Name    string
	Text    string
	Image   *Image
	Warning string // about what the text lacks
}

// LoadFile reads the file at path.
func LoadFile(ctx context.Context, path string, encoding Encoding) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	return ReadFile(ctx, path, file, encoding)
}

// ReadFile reads a file's content from r. It refuses anything that a model would receive as noise.
func ReadFile(ctx context.Context, name string, r io.Reader, encoding Encoding) (File, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(data) > MaxFileBytes {
		return File{}, fmt.Errorf("%s is larger than the limit of %d MiB", name, MaxFileBytes>>20)
	}
	switch mime := http.DetectContentType(data); mime {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		picture := Image{mime, data}
		if size := picture.size(); size.X*size.Y > maxPixels {
			return File{}, fmt.Errorf("%s is larger than the limit of %d megapixels", name, maxPixels/1_000_000)
		}
		return File{Name: name, Image: &picture}, nil
	}
	if format := convert.Detect(name, data); format != "" {
		return readDocument(ctx, name, format, data)
	}
	text, err := encoding.decodeWhole(data)
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return File{}, fmt.Errorf("%s is neither text, a document nor a PNG, JPEG, GIF or WebP image", name)
	case err != nil || !utf8.Valid(text):
		return File{}, fmt.Errorf("%s is not UTF-8 text: %s", name, EncodingAdvice(ctx))
	}
	if secret.IsEnvFile(filepath.Base(name)) {
		return File{Name: name, Text: config.RedactEnvFile(string(text))}, nil
	}
	return File{Name: name, Text: string(text)}, nil
}

func readDocument(ctx context.Context, name string, format convert.Format, data []byte) (File, error) {
	document, err := convert.ToMarkdown(ctx, format, data, convert.Options{})
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	file := File{Name: name, Text: document.Markdown}
	if blank := len(document.Blank); blank > 0 {
		file.Warning = fmt.Sprintf("%s has no text on %d of its %d pages, so the model does not see those",
			name, blank, document.Total)
	}
	return file, nil
}

// UserWithFiles is a user's turn that shows files and then asks about them.
// The files come first, where providers can cache them from one question to the next.
func UserWithFiles(prompt string, files ...File) Message {
	var text strings.Builder
	var images []Image
	for _, file := range files {
		if file.Image == nil {
			fmt.Fprintf(&text, "<file name=%q>\n%s\n</file>\n\n", file.Name, strings.TrimRight(file.Text, "\r\n"))
			continue
		}
		tiles := file.Image.Tiles()
		if len(tiles) > 1 {
			fmt.Fprintf(&text, "Images %d to %d are slices of the tall picture %q, from top to bottom. They overlap a little.\n\n",
				len(images)+1, len(images)+len(tiles), file.Name)
		}
		images = append(images, tiles...)
	}
	if text.Len() > 0 {
		prompt = text.String() + prompt
	}
	return User(prompt, withinCrowdLimit(images)...)
}
