// Command devinify sets a project up for an IDE agent, and keeps its plan and lessons.
package main

import (
	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/cli/devinify"
)

func main() { console.Main(devinify.NewRoot) }
