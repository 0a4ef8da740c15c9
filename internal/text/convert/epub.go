package convert

import (
	"errors"
	"strings"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

const epubContainer = "META-INF/container.xml"

// fromEPUB joins a book's chapters in reading order.
func fromEPUB(files *archive.Archive) (Document, error) {
	name := files.Part(epubContainer).First("rootfile").Attr("full-path")
	book := files.Part(name)
	encrypted := map[string]bool{} // often only fonts
	for reference := range files.Optional("META-INF/encryption.xml").All("CipherReference") {
		encrypted[archive.Resolve("", reference.Attr("URI"))] = true
	}
	parts := map[string]string{}
	for item := range book.Child("manifest").All("item") {
		if strings.Contains(item.Attr("media-type"), "html") {
			parts[item.Attr("id")] = archive.Resolve(name, item.Attr("href"))
		}
	}
	var chapters []string
	for entry := range book.Child("spine").All("itemref") {
		part := parts[entry.Attr("idref")]
		if part == "" {
			continue
		}
		if encrypted[part] {
			return Document{}, errors.New("its text is encrypted (DRM)")
		}
		chapter, err := markdownOf(string(files.Read(part)))
		if err != nil {
			return Document{}, err
		}
		chapters = append(chapters, chapter)
	}
	return Document{Title: book.Child("metadata").First("title").Text(), Markdown: joinBlocks(chapters)}, nil
}
