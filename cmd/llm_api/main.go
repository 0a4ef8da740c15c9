// Command llm_api sends one prompt, or thousands, to a language model.
package main

import (
	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/cli/llmapi"
	"github.com/devinify/devinify/internal/base/helper"
)

func main() {
	helper.ServeIfAsked()
	console.Main(llmapi.NewRoot)
}
