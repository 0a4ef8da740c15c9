// Command search_engine searches the web.
package main

import (
	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/cli/searchengine"
)

func main() { console.Main(searchengine.NewRoot) }
