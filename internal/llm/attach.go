package llm

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/config"
)

// MaxFileBytes is the largest file or image that is sent. No provider takes more.
const MaxFileBytes = 20 << 20

// Image is a picture in a message.
type Image struct {
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

func (i Image) url() string {
	return "data:" + i.MIME + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// File is a text or an image, whatever its name suggests.
type File struct {
	Name  string
	Text  string
	Image *Image
}

// LoadFile reads the file at path.
func LoadFile(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	return ReadFile(path, file)
}

// ReadFile reads a file's content from r. It refuses anything that a model would receive as noise.
func ReadFile(name string, r io.Reader) (File, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(data) > MaxFileBytes {
		return File{}, fmt.Errorf("%s is larger than the limit of %d MiB", name, MaxFileBytes>>20)
	}
	switch mime := http.DetectContentType(data); mime {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return File{Name: name, Image: &Image{mime, data}}, nil
	case "application/pdf":
		return File{}, fmt.Errorf("%s is a PDF: get its text with web_scraper first", name)
	}
	text, err := io.ReadAll(config.DecodeText(bytes.NewReader(data)))
	if err != nil || bytes.IndexByte(text, 0) >= 0 || !utf8.Valid(text) {
		return File{}, fmt.Errorf("%s is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image", name)
	}
	return File{Name: name, Text: string(text)}, nil
}

// UserWithFiles is a user's turn that shows files and then asks about them.
// The files come first, where providers can cache them from one question to the next.
func UserWithFiles(prompt string, files ...File) Message {
	var text strings.Builder
	var images []Image
	for _, file := range files {
		if file.Image != nil {
			images = append(images, *file.Image)
		} else {
			fmt.Fprintf(&text, "<file name=%q>\n%s\n</file>\n\n", file.Name, strings.TrimRight(file.Text, "\r\n"))
		}
	}
	if text.Len() > 0 {
		prompt = text.String() + prompt
	}
	return User(prompt, images...)
}
