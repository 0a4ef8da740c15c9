// Command llm_api sends one prompt, or thousands, to a language model.
package main

import (
	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/cli/llmapi"
)

func main() { console.Main(llmapi.NewRoot) }
