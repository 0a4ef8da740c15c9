package rows

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/model/batch/spill"
	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/text/convert"
)

// The forms of input. The empty one is chosen by a file's name and content.
const (
	JSON  = "json" // JSON Lines, or an array
	CSV   = "csv"  // with any delimiter
	Lines = "lines"
	Files = "files"
)

// Options say what to read.
type Options struct {
	Dir      string   // where relative paths start
	Inputs   []string // files, folders, globs, or "-"
	Stdin    io.Reader
	Format   string
	Encoding llm.Encoding
	Wanted   []string // the fields that the prompt names, which show where a header is

	Check    func(path string) error // may forbid a file; it sees every one, before it is read
	IsSecret func(path string) bool  // such a file is read only if it is the one input
	Output   string                  // a path that no glob or folder picks up
	Notify   func(string)
	Space    *spill.Space // for what cannot be read again, or only slowly
}

// Source is the opened input.
type Source struct {
	Options
	HasWorkbook bool // once it has been read

	inputs    []*input
	matched   bool // a glob or a folder was among the inputs
	noted     map[string]bool
	headings  map[string]string // by field
	delimiter rune              // of the first CSV file

	secretFiles, ignoredFolders int // left out

	// A document is slow to convert, so its text is kept for the next reading.
	converted *spill.File
}

type input struct {
	name, path string
	pipe       io.Reader // what can be read only once
	kept       *spill.File
	text       *io.SectionReader // of a document, once it has been converted
}

// Open finds the input's files.
func Open(ctx context.Context, options Options) (*Source, error) {
	options.Format = strings.ToLower(options.Format)
	switch options.Format {
	case "jsonl":
		options.Format = JSON
	case "tsv":
		options.Format = CSV
	case "", JSON, CSV, Lines, Files:
	default:
		return nil, fault.Usage("unknown format %q: choose json, csv, lines or files", options.Format)
	}
	s := &Source{Options: options, noted: map[string]bool{}, headings: map[string]string{}, converted: options.Space.File()}
	for _, name := range options.Inputs {
		if err := s.add(ctx, name); err != nil {
			return nil, err
		}
	}
	if leftOut := s.leftOut(); leftOut != "" {
		s.note("%s", leftOut)
	}
	if s.Format == "" && s.meansWholeFiles(ctx) {
		s.Format = Files
	}
	return s, nil
}

// Includes reports whether the file at path is among the inputs, under any name.
func (s *Source) Includes(path string) bool {
	file, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(s.inputs, func(in *input) bool {
		info, err := os.Stat(in.path)
		return err == nil && os.SameFile(info, file)
	})
}

func (s *Source) add(ctx context.Context, name string) error {
	if name == "-" {
		if s.Stdin == nil {
			return fault.Usage("there is no standard input to read: name a file")
		}
		s.inputs, s.Stdin = append(s.inputs, &input{name: "standard input", pipe: s.Stdin, kept: s.Space.File()}), nil
		return nil
	}
	info, err := os.Stat(s.path(name))
	switch {
	case err != nil && strings.ContainsAny(name, "*?[{"):
		base, pattern := doublestar.SplitPattern(filepath.ToSlash(name))
		return s.addMatches(ctx, name, base, pattern)
	case err == nil && info.IsDir():
		return s.addMatches(ctx, name, name, "**")
	}
	if forbidden := s.Check(s.path(name)); forbidden != nil {
		return forbidden
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	}
	// Several names may be a glob that the shell has expanded.
	if len(s.Inputs) > 1 && s.leavesOutSecret(name) {
		return nil
	}
	in := &input{name: name, path: s.path(name)}
	if !info.Mode().IsRegular() {
		in.kept = s.Space.File()
		in.pipe, err = os.Open(in.path)
	}
	s.inputs = append(s.inputs, in)
	return err
}

func (s *Source) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

func formatByName(name string) string {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json", ".jsonl", ".ndjson":
		return JSON
	case ".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm", ".xls", ".ods": // the last two are refused with advice
		return CSV
	case ".txt", ".text", ".log", ".lst", ".list", ".dat", "":
		return ""
	}
	return Files
}

// meansWholeFiles decides whether each file is one row, or holds rows.
func (s *Source) meansWholeFiles(ctx context.Context) bool {
	beyondFiles := func(name string) bool { return loose(name) != TextField && loose(name) != PathField }
	if slices.ContainsFunc(s.Wanted, beyondFiles) || slices.ContainsFunc(s.inputs, func(in *input) bool { return in.pipe != nil }) {
		return false
	}
	many := s.matched || len(s.Inputs) > 1
	for _, in := range s.inputs {
		format := formatByName(in.name)
		if format == Files || format == "" && many {
			return true
		}
	}
	// They could hold rows. They do, unless no file's first row has the prompt's fields.
	wantsPath := slices.ContainsFunc(s.Wanted, func(name string) bool { return loose(name) == PathField })
	if !many && !wantsPath {
		return false
	}
	if slices.ContainsFunc(s.inputs, func(in *input) bool { return s.startsWithWanted(ctx, in) }) {
		return false
	}
	if !wantsPath {
		s.note("no file has rows with the prompt's fields, so each file is one row")
	}
	return true
}

// startsWithWanted also holds for a file that is broken, so that its fault is reported.
func (s *Source) startsWithWanted(ctx context.Context, in *input) (has bool) {
	err := s.read(ctx, in, func(row Row) error {
		has = !slices.ContainsFunc(s.Wanted, func(name string) bool { return !row.Has(name) })
		return errEnough
	})
	isBroken := err != nil && !errors.Is(err, errEnough) && !errors.Is(err, errNoColumn)
	return has || isBroken
}

// All yields every row from the start. An error is the last thing that it yields.
func (s *Source) All(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for _, in := range s.inputs {
			err := s.read(ctx, in, func(row Row) error {
				if !yield(row, nil) {
					return errEnough
				}
				return nil
			})
			if err != nil {
				if !errors.Is(err, errEnough) {
					yield(Row{}, err)
				}
				return
			}
		}
	}
}

var errEnough = errors.New("the reader has had enough")

func (s *Source) read(ctx context.Context, in *input, emit func(Row) error) error {
	if s.Format == Files {
		file, err := s.readWhole(ctx, in)
		fields := []Field{textField(PathField, filepath.ToSlash(in.name)), textField(TextField, file.Text)}
		return emit(Row{Fields: fields, Image: file.Image, Err: err})
	}
	content, err := in.open()
	if err != nil {
		return err
	}
	defer content.Close()
	return s.readRows(ctx, in.name, content, emit)
}

func (s *Source) readWhole(ctx context.Context, in *input) (llm.File, error) {
	if in.text != nil {
		text, err := io.ReadAll(io.NewSectionReader(in.text, 0, in.text.Size()))
		return llm.File{Text: string(text)}, err
	}
	content, err := in.open()
	if err != nil {
		return llm.File{}, err
	}
	defer content.Close()
	file, err := llm.ReadFile(ctx, in.name, content, s.Encoding)
	if err != nil || file.Image != nil || !convert.HasExtension(in.name) {
		return file, err
	}
	if file.Warning != "" {
		s.note("%s", file.Warning)
	}
	in.text = io.NewSectionReader(s.converted, s.converted.Size, int64(len(file.Text)))
	if _, err := io.WriteString(s.converted, file.Text); err != nil {
		in.text = nil
	}
	return file, nil
}

// open starts at the beginning. A pipe's content is kept on disk as it passes, for the next reading.
func (in *input) open() (io.ReadCloser, error) {
	if in.pipe == nil {
		return os.Open(in.path)
	}
	return io.NopCloser(io.MultiReader(io.NewSectionReader(in.kept, 0, in.kept.Size), in)), nil
}

func (in *input) Read(p []byte) (int, error) {
	n, err := in.pipe.Read(p)
	if _, lost := in.kept.Write(p[:n]); lost != nil {
		return 0, lost
	}
	if errors.Is(err, io.EOF) {
		in.pipe = strings.NewReader("") // a terminal would wait for a second end
	}
	return n, err
}

// note says a thing once, however often the source is read.
func (s *Source) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !s.noted[text] {
		s.noted[text] = true
		s.Notify(text)
	}
}
