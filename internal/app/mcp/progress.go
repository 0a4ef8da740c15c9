package mcp

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/app/tool"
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
	var done, total atomic.Int64
	var reporter sync.WaitGroup
	reporting, cancel := context.WithCancel(ctx)
	reporter.Go(func() {
		start := time.Now()
		for ticks := time.Tick(reportEvery); ; {
			select {
			case <-reporting.Done():
				return
			case <-ticks:
				_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
					ProgressToken: token,
					Progress:      time.Since(start).Seconds(),
					Message:       progressMessage(done.Load(), total.Load()),
				})
			}
		}
	})
	counted := tool.WithProgress(ctx, func(finished, all int) {
		done.Store(int64(finished))
		total.Store(int64(all))
	})
	return counted, func() {
		cancel()
		reporter.Wait()
	}
}

func progressMessage(done, total int64) string {
	switch {
	case total > 0:
		return fmt.Sprintf("%d of %d done", done, total)
	case done > 0:
		return fmt.Sprintf("%d done", done)
	}
	return "working"
}
