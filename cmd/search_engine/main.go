// Command search_engine searches the web.
package main

import (
	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/cli/searchengine"
	"github.com/devinify/devinify/internal/base/helper"
	_ "github.com/devinify/devinify/internal/web/browser/warm" // registers the browser's helper
)

func main() {
	helper.ServeIfAsked()
	console.Main(searchengine.NewRoot)
}
