//go:build unix

package mcp_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func TestLongAnswerIsSavedWhole(t *testing.T) {
	t.Parallel()
	user := testkit.NewUser(t, map[string]string{"notes.txt": "my notes"})
	model := withModel(t, user, llmtest.Text(strings.Repeat("A long answer.\n", 700)+"The end."))
	h := connect(t, user)
	text := h.ok("ask_model", `{"prompt":"Go on","files":["notes.txt"]}`)
	rest := regexp.MustCompile(`urls=("\S+") and offset=(\d+)`).FindStringSubmatch(text)
	if len(text) > tool.Budget || rest == nil || !strings.Contains(model.Requests()[0].Last(), "my notes") {
		t.Fatalf("answer:\n%s", text)
	}
	h.ok("read_page", `{"urls":`+rest[1]+`,"offset":`+rest[2]+`}`, "The end.")
}
