package convert

import (
	"errors"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

const epubContainer = "META-INF/container.xml"

// fromEPUB joins a book's chapters in reading order.
func fromEPUB(files *archive.Archive) (Document, error) {
	container, err := files.Tree(epubContainer)
	if err != nil {
		return Document{}, err
	}
	packagePart := container.First("rootfile").Attr("full-path")
	book, err := files.Tree(packagePart)
	if err != nil {
		return Document{}, err
	}
	encryption, err := files.OptionalTree("META-INF/encryption.xml")
	if err != nil {
		return Document{}, err
	}
	var encrypted []string // often only fonts
	for reference := range encryption.All("CipherReference") {
		encrypted = append(encrypted, archive.Resolve("", reference.Attr("URI")))
	}
	parts := map[string]string{}
	for item := range book.Child("manifest").All("item") {
		if strings.Contains(item.Attr("media-type"), "html") {
			parts[item.Attr("id")] = archive.Resolve(packagePart, item.Attr("href"))
		}
	}
	var chapters []string
	for entry := range book.Child("spine").All("itemref") {
		part := parts[entry.Attr("idref")]
		if part == "" {
			continue
		}
		if slices.Contains(encrypted, part) {
			return Document{}, errors.New("its text is encrypted (DRM)")
		}
		html, err := files.Read(part)
		if err != nil {
			return Document{}, err
		}
		chapter, err := markdownOf(html)
		if err != nil {
			return Document{}, err
		}
		if chapter != "" {
			chapters = append(chapters, chapter)
		}
	}
	return Document{Title: book.Child("metadata").First("title").Text(), Markdown: strings.Join(chapters, "\n\n")}, nil
}
