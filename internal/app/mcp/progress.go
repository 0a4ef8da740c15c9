package mcp

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
)

const reportEvery = 500 * time.Millisecond

// reportProgress keeps a host that asked for progress informed until stop is
// called. It reports even when nothing has moved, since hosts time out a silent
// call; the protocol wants a number that rises each time, so that is the seconds
// spent, and the tool's own count goes in the message.
func reportProgress(ctx context.Context, request *sdk.CallToolRequest) (_ context.Context, stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx, func() {}
	}
	var message atomic.Value
	message.Store("working")
	var reporter sync.WaitGroup
	reporting, cancel := context.WithCancel(ctx)
	reporter.Go(func() {
		for start := time.Now(); netx.Sleep(reporting, reportEvery) == nil; {
			_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
				ProgressToken: token,
				Progress:      time.Since(start).Seconds(),
				Message:       message.Load().(string),
			})
		}
	})
	counted := tool.WithProgress(ctx, func(done, total int) { message.Store(plain.OutOf(done, total) + " done") })
	return counted, func() {
		cancel()
		reporter.Wait()
	}
}
