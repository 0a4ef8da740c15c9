package llmtest

import (
	"fmt"
	"net/http"
	"strings"
)

// Error is a failure in the body that most providers use.
func Error(status int, code, message string) Reply {
	return Reply{Status: status, Body: string(marshal(object{"error": object{"message": message, "type": code, "param": nil, "code": code}}))}
}

// BadRequest refuses one request for good.
func BadRequest(message string) Reply {
	return Error(http.StatusBadRequest, "invalid_request_error", message)
}

// badKey repeats the key, as some servers do.
func badKey(header string) Reply {
	return Error(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+strings.TrimPrefix(header, "Bearer "))
}

// Failure is one of the errors that providers document, named provider/cause.
// Those worth retrying ask for a wait of a few milliseconds.
func Failure(name string) Reply {
	reply := failure(name)
	if reply.Status == http.StatusTooManyRequests && !strings.HasPrefix(name, "gemini/") || reply.Status >= 500 || reply.Status == http.StatusOK {
		reply.Header = map[string]string{"retry-after-ms": "5"}
	}
	return reply
}

func failure(name string) Reply {
	gemini := func(quota string) Reply {
		return Reply{Status: 429, Body: fmt.Sprintf(`[{"error":{"code":429,"message":"You exceeded your current quota.","status":"RESOURCE_EXHAUSTED",`+
			`"details":[{"violations":[{"quotaId":"GenerateRequests%sPerProjectPerModel"}]},{"retryDelay":"0.005s"}]}}]`, quota)}
	}
	switch name {
	case "openai/bad-key":
		return badKey(Key)
	case "openai/rate-limit":
		return Error(429, "rate_limit_exceeded", "Rate limit reached for requests.")
	case "openai/slow-down":
		return Error(429, "slow_down", "Your request rate increased too quickly.")
	case "openai/too-large":
		return Error(429, "rate_limit_exceeded", "Request too large for this model on tokens per min (TPM).")
	case "openai/overloaded":
		return Error(503, "server_is_overloaded", "The server is overloaded.")
	case "openai/server-error":
		return Error(500, "server_error", "The server had an error.")
	case "openai/quota":
		return Error(429, "insufficient_quota", "You exceeded your current quota.")
	case "openai/spend-limit":
		return Error(429, "project_spend_limit_exceeded", "The project has reached its limit.")
	case "openai/unknown-model":
		return Error(404, "model_not_found", "The model does not exist.")
	case "openai/too-long":
		return Error(400, "context_length_exceeded", "This model's maximum context length is 128000 tokens.")
	case "azure/filtered":
		return Error(400, "content_filter", "The prompt triggered the content management policy.")
	case "anthropic/overloaded":
		return Error(529, "overloaded_error", "Overloaded")
	case "anthropic/quota":
		return BadRequest("You have reached your specified API usage limits.")
	case "anthropic/spend-limit":
		return Reply{Status: 429, Body: `{"error":{"type":"rate_limit_error","message":"Limit reached.","details":{"error_code":"enforced_spend_limit_reached"}}}`}
	case "gemini/rate-limit":
		return gemini("PerMinute")
	case "gemini/quota":
		return gemini("PerDay")
	case "gemini/bad-key":
		return Reply{Status: 400, Body: `[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}]`}
	case "qwen/rate-limit":
		return Error(429, "insufficient_quota", "Allocated quota exceeded.")
	case "qwen/quota":
		return Error(400, "Arrearage", "Access denied: the account is overdue.")
	case "qwen/free-tier":
		return Error(403, "AllocationQuota.FreeTierOnly", "The free tier is exhausted.")
	case "deepseek/quota":
		return Error(402, "unknown_error", "Insufficient Balance")
	case "siliconflow/rate-limit":
		return Reply{Status: 429, Body: `{"code":50603,"message":"TPM limit reached.","data":null}`}
	case "siliconflow/unknown-model":
		return Reply{Status: 400, Body: `{"code":20012,"message":"Model does not exist.","data":null}`}
	case "openrouter/error-in-200":
		return Reply{Status: 200, Body: `{"error":{"code":502,"message":"Provider returned error"}}`}
	case "openrouter/quota-in-200":
		return Reply{Status: 200, Body: `{"error":{"code":402,"message":"Insufficient credits"}}`}
	case "openrouter/in-flight":
		return Reply{
			Status: 402, Header: map[string]string{"retry-after-ms": "5"},
			Body: `{"error":{"code":402,"message":"Too much is in flight.","metadata":{"limit_source":"openrouter_in_flight_budget"}}}`,
		}
	case "openrouter/guardrail":
		return Reply{Status: 403, Body: `{"error":{"code":403,"message":"This prompt matches a forbidden pattern."}}`}
	case "openrouter/upstream":
		return Reply{Status: 400, Body: `{"error":{"code":400,"message":"Provider returned error","metadata":{"raw":"{\"error\":\"No such tool\"}"}}}`}
	case "local/queue-full":
		return Reply{Status: 503, Body: `{"error":"server busy, please try again. maximum pending requests exceeded"}`}
	case "local/bad-gateway":
		return Reply{Status: 502, Body: "<html><body><h1>502 Bad Gateway</h1></body></html>"}
	}
	panic("llmtest: no failure named " + name)
}
