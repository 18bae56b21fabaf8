package rostrum

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	longestBackoff    = 10 * time.Second
	longestRetryAfter = time.Minute
)

// Error is a request that was refused, or that got no answer in any attempt.
type Error struct {
	// Code is the API's, unreachable if Rostrum did not answer, or invalid_signature for a webhook.
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// Status is 0 if there was no HTTP answer.
	Status     int           `json:"-"`
	RetryAfter time.Duration `json:"-"`
	// Scores are the request's, with their event ids.
	// They may have counted, and submitting these again is safe.
	Scores []Score `json:"-"`
	cause  error
}

func (e *Error) Error() string { return "rostrum: " + e.Code + ": " + e.Detail }

// Unwrap gives the network's or the context's error, if there was one.
func (e *Error) Unwrap() error { return e.cause }

// Temporary reports whether the same request may succeed later.
func (e *Error) Temporary() bool {
	if e.Status == 0 {
		return e.Code == "unreachable"
	}
	return e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests ||
		e.Status >= http.StatusInternalServerError
}

func unreachable(cause error) *Error {
	return &Error{Code: "unreachable", Detail: cause.Error(), cause: cause}
}

// send makes a GET, or a POST if there is a body, as often as it takes and may.
func send[T any](ctx context.Context, c *Client, path string, body any) (T, error) {
	var none T
	request, err := c.newRequest(ctx, path, body)
	if err != nil {
		return none, &Error{Code: "invalid", Detail: err.Error(), cause: err}
	}
	backoff := cmp.Or(c.Backoff, 250*time.Millisecond)
	for attempt := 1; ; attempt++ {
		var content T
		failure := c.attempt(request, &content)
		if failure == nil {
			return content, nil
		}
		if attempt >= cmp.Or(c.Attempts, 8) || !failure.Temporary() ||
			failure.RetryAfter > longestRetryAfter {
			return none, failure
		}
		select {
		case <-ctx.Done():
			return none, unreachable(ctx.Err())
		case <-time.After(failure.RetryAfter + backoff/2 + rand.N(backoff/2+1)):
			backoff = min(2*backoff, longestBackoff)
		}
	}
}

func (c *Client) newRequest(ctx context.Context, path string, body any) (*http.Request, error) {
	if !strings.HasPrefix(c.URL, "http://") && !strings.HasPrefix(c.URL, "https://") {
		return nil, errors.New("URL must start with http:// or https://")
	}
	if c.Key != "" && c.Token != "" {
		return nil, errors.New("give a key or a token, not both")
	}
	method, content, header := http.MethodGet, []byte(nil), http.Header{}
	if body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return nil, err
		}
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	if bearer := strings.TrimSpace(c.Key + c.Token); bearer != "" {
		header.Set("Authorization", "Bearer "+bearer)
	}
	address := strings.TrimRight(c.URL, "/") + "/v1/" + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content))
	if err == nil {
		request.Header = header
	}
	return request, err
}

// attempt sends the request once, and decodes a success into content.
func (c *Client) attempt(request *http.Request, content any) *Error {
	client := http.Client{
		Transport: c.Transport,
		Timeout:   cmp.Or(c.Timeout, 10*time.Second),
		// A redirect would turn a POST into a GET, whose 200 would pass for a receipt.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	request = request.Clone(request.Context())
	request.Body, _ = request.GetBody() // Reading bytes cannot fail.
	response, err := client.Do(request)
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return unreachable(err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(response, answer)
	}
	if err := json.Unmarshal(answer, content); err != nil {
		return unreachable(err)
	}
	return nil
}

func refusal(response *http.Response, answer []byte) *Error {
	failure := &Error{Status: response.StatusCode}
	if json.Unmarshal(answer, failure) != nil || failure.Code == "" {
		failure.Code = "unreachable"
		failure.Detail = fmt.Sprintf("HTTP %d, not from Rostrum.", response.StatusCode)
	}
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(after); err == nil {
		failure.RetryAfter = max(0, time.Until(date))
	}
	return failure
}
