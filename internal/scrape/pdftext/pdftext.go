// Package pdftext reads the text of a PDF, in the order in which it is drawn.
//
// A PDF places glyphs and has no words or lines, so spaces and line ends are
// worked out from where each string begins and the one before it ended. Each
// page starts with a heading "Page N".
//
// The PDF library believes the sizes and references that a file states, so a
// few bad bytes can exhaust its stack or memory, which no recover survives.
// Each file is therefore read by a child process: this same program, started again.
package pdftext

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"

	"github.com/devinify/devinify/internal/proc"
)

const (
	childVariable  = "DEVINIFY_PDF_HELPER"
	maxMemoryBytes = 1 << 30
	maxStackBytes  = 64 << 20
)

// answer is what the child prints.
type answer struct{ Title, Text, Failure string }

// Read returns a PDF's title and text. The text is empty if no page has any.
func Read(ctx context.Context, file []byte) (title, text string, err error) {
	if os.Getenv(childVariable) != "" {
		// Each child would start another.
		return "", "", errors.New("this program does not call helper.ServeIfAsked")
	}
	self, err := os.Executable()
	if err != nil {
		return "", "", err
	}
	var printed bytes.Buffer
	child := proc.Command(ctx, self)
	child.Env, child.Stdin, child.Stdout = append(os.Environ(), childVariable+"=1"), bytes.NewReader(file), &printed
	var got answer
	switch err := proc.Run(child); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", "", errors.New("timed out reading the PDF")
	case ctx.Err() != nil:
		return "", "", ctx.Err()
	case errors.As(err, new(*exec.ExitError)):
		got.Failure = "it is damaged, or needs more than 1 GiB of memory"
	case err != nil:
		got.Failure = err.Error()
	default:
		if err := json.Unmarshal(printed.Bytes(), &got); err != nil {
			got.Failure = err.Error()
		}
	}
	if got.Failure != "" {
		return "", "", fmt.Errorf("cannot read the PDF: %.200s", got.Failure)
	}
	return got.Title, got.Text, nil
}

// ServeIfAsked does the child's work and exits, if Read started this process. See package helper.
func ServeIfAsked() {
	if os.Getenv(childVariable) == "" {
		return
	}
	debug.SetMaxStack(maxStackBytes)
	limitMemory(maxMemoryBytes)
	file, _ := io.ReadAll(os.Stdin)
	_ = json.NewEncoder(os.Stdout).Encode(read(file))
	os.Exit(0)
}
