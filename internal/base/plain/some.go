package plain

import (
	"fmt"
	"strings"
)

// Some lists at most limit items, as in "a, b and 3 more".
func Some(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}
