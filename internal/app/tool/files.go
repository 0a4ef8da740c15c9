package tool

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/safety/undo"
	"github.com/devinify/devinify/internal/text/codesearch"
)

const (
	fileBudget  = 40_000 // bytes: a model must see most source files whole to change them well
	maxEditable = 16 << 20
)

type readFileInput struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty" jsonschema:"from 1"`
	Lines     int    `json:"lines,omitempty" jsonschema:"how many to read"`
}

func (b *Box) readFileTool() Tool {
	return Define(Tool{Name: "read_file", ReadOnly: true, Description: "Read a text file."}, b.readFile)
}

func (b *Box) readFile(ctx context.Context, in readFileInput) (Result, error) {
	file, err := b.files.open(in.Path)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(config.DecodeText(file), fileBudget)
	if start, _ := reader.Peek(1024); bytes.IndexByte(start, 0) >= 0 {
		return Result{}, fmt.Errorf("%s is not text. read_page reads a PDF, and ask_model can look at an image", in.Path)
	}
	first := max(in.StartLine, 1)
	var text strings.Builder
	for number := 1; ctx.Err() == nil; {
		line, err := reader.ReadSlice('\n')
		overlong := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case err != nil && !overlong && !errors.Is(err, io.EOF):
			return Result{}, err
		case len(line) == 0 && text.Len() == 0 && first > 1:
			return Result{}, fmt.Errorf("%s ends before line %d", in.Path, first)
		case len(line) == 0:
			return Result{Text: cmp.Or(text.String(), "[The file is empty.]")}, nil
		case number < first:
		case overlong && text.Len() == 0:
			return Result{Text: fmt.Sprintf("%s\n[Line %d is cut. read_page with offset pages through it by characters.]",
				bytes.ToValidUTF8(line, nil), number)}, nil
		case text.Len()+len(line) > fileBudget || in.Lines > 0 && number >= first+in.Lines:
			return Result{Text: fmt.Sprintf("%s[The file goes on: read it with start_line=%d.]", text.String(), number)}, nil
		default:
			text.Write(line)
		}
		if !overlong {
			number++
		}
	}
	return Result{}, ctx.Err()
}

type writeFileInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (b *Box) writeFileTool() Tool {
	return Define(Tool{Name: "write_file", Destructive: true,
		Description: "Create or replace a file, making its folders."}, b.writeFile)
}

func (b *Box) writeFile(ctx context.Context, in writeFileInput) (Result, error) {
	// The model saw a name in place of any secret, and would write that name back.
	if old, err := b.content(in.Path); err == nil && b.project.Redact(old) != old {
		return Result{}, fmt.Errorf("%s holds a secret that you were not shown, so rewriting it would lose that. Use edit_file", in.Path)
	}
	if err := b.keepCopy(ctx, in.Path); err != nil {
		return Result{}, err
	}
	if err := b.files.write(in.Path, []byte(in.Content)); err != nil {
		return Result{}, err
	}
	return Result{Text: fmt.Sprintf("Wrote %d bytes to %s.", len(in.Content), in.Path)}, nil
}

// keepCopy saves the file that a write would replace, if there is one, for `devinify undo`.
func (b *Box) keepCopy(ctx context.Context, path string) error {
	name, err := b.files.name(path, true)
	if err != nil {
		return err
	}
	info, err := b.files.root.Stat(name)
	if err != nil || info.IsDir() {
		return nil // there is nothing to lose, or the write fails
	}
	name = filepath.ToSlash(name)
	err = undo.Open(b.project, b.files.paths).Save(ctx, "write_file "+name, []undo.File{{Name: name, Info: info}})
	if err != nil {
		return fmt.Errorf("%s was not replaced, because no copy could be saved: %w", path, err)
	}
	return nil
}

type editFileInput struct {
	Path string `json:"path"`
	Old  string `json:"old_string" jsonschema:"exact text that stands once in the file"`
	New  string `json:"new_string"`
}

func (b *Box) editFileTool() Tool {
	return Define(Tool{Name: "edit_file", Destructive: true, Description: "Replace one unique string in a file."}, b.editFile)
}

func (b *Box) editFile(_ context.Context, in editFileInput) (Result, error) {
	if in.Old == "" {
		return Result{}, errors.New("old_string is empty. To make a file, use write_file")
	}
	text, err := b.content(in.Path)
	if err != nil {
		return Result{}, err
	}
	// UTF-8 written into a file of another encoding would leave it in neither.
	ascii := utf8.RuneCountInString(in.Old+in.New) == len(in.Old+in.New)
	if strings.ContainsRune(text, 0) || !ascii && !utf8.ValidString(text) {
		return Result{}, fmt.Errorf("%s is not UTF-8, so this edit would damage it. Convert it first, as with iconv", in.Path)
	}
	// Models write \n whatever the file has.
	if crlf := strings.Count(text, "\r\n"); crlf > 0 && (crlf == strings.Count(text, "\n") || !strings.Contains(text, in.Old)) {
		toCRLF := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		in.Old, in.New = toCRLF.Replace(in.Old), toCRLF.Replace(in.New)
	}
	at := strings.Index(text, in.Old)
	switch {
	case at < 0:
		return Result{}, fmt.Errorf("old_string is not in %s. Read the file and copy the text exactly", in.Path)
	case at != strings.LastIndex(text, in.Old):
		return Result{}, fmt.Errorf("old_string stands more than once in %s. Add the lines around it to make it unique", in.Path)
	}
	if err := b.files.write(in.Path, []byte(text[:at]+in.New+text[at+len(in.Old):])); err != nil {
		return Result{}, err
	}
	return Result{Text: fmt.Sprintf("Edited %s at line %d.", in.Path, 1+strings.Count(text[:at], "\n"))}, nil
}

// content is a file's very bytes, so that an edit keeps those it does not mean to change.
func (b *Box) content(path string) (string, error) {
	file, err := b.files.open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxEditable+1))
	if len(data) > maxEditable {
		return "", fmt.Errorf("%s is larger than the 16 MiB limit for editing", path)
	}
	return string(data), err
}

type listDirectoryInput struct {
	Path string `json:"path,omitempty" jsonschema:"the project's root by default"`
}

func (b *Box) listDirectoryTool() Tool {
	return Define(Tool{Name: "list_directory", ReadOnly: true, Description: "List a folder. Folders end in a slash."}, b.listDirectory)
}

func (b *Box) listDirectory(_ context.Context, in listDirectoryInput) (Result, error) {
	name, err := b.files.name(in.Path, false)
	if err != nil {
		return Result{}, err
	}
	entries, err := fs.ReadDir(b.files.root.FS(), filepath.ToSlash(name))
	if err != nil {
		return Result{}, describeMissing(in.Path, err)
	}
	var listing strings.Builder
	for _, entry := range entries {
		listing.WriteString(entry.Name())
		if entry.IsDir() {
			listing.WriteByte('/')
		}
		listing.WriteByte('\n')
	}
	return b.fit(cmp.Or(listing.String(), "[The folder is empty.]"), nil)
}

type searchCodeInput struct {
	Query string `json:"query"`
	Path  string `json:"path,omitempty" jsonschema:"look only here"`
}

func (b *Box) searchCodeTool() Tool {
	return Define(Tool{Name: "search_code", ReadOnly: true,
		Description: "Find the passages of the project's code and docs that best match some words or names."}, b.searchCode)
}

func (b *Box) searchCode(ctx context.Context, in searchCodeInput) (Result, error) {
	name, err := b.files.name(in.Path, false)
	if err != nil {
		return Result{}, err
	}
	results, err := codesearch.Search(ctx, b.project, in.Query, codesearch.Options{Path: name, MaxChars: Budget, Hide: b.files.paths.Secret})
	if err != nil {
		return Result{}, err
	}
	return Result{Text: results.Text()}, nil
}
