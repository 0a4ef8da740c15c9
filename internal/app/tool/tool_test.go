package tool_test

import (
	"context"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/app/tool"
)

func TestPanicIsAFailedResult(t *testing.T) {
	broken := tool.Define(tool.Tool{Name: "broken"}, func(context.Context, struct{}) (tool.Result, error) { panic("kaput") })
	if result := broken.Call(t.Context(), nil); !result.Failed || !strings.Contains(result.Text, "kaput") {
		t.Errorf("result = %+v", result)
	}
}
