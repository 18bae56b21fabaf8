// Drives the Go client.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"os"
	"time"

	"rostrum"
)

const lanes = 8

type order struct {
	Client struct {
		rostrum.Client
		TimeoutMs time.Duration `json:"timeout_ms"`
		BackoffMs time.Duration `json:"backoff_ms"`
	}
	Call string
	Args json.RawMessage
}

type arguments struct {
	Scores                      []rostrum.Score
	Prefix, State, Secret, Body string
	Groups                      []string
	Headers                     map[string]string
	UserID                      string        `json:"user_id"`
	UserIDs                     []string      `json:"user_ids"`
	UserName                    string        `json:"user_name"`
	PageSize                    int           `json:"page_size"`
	ExpiresIn                   time.Duration `json:"expires_in"`
	GrantID                     int64         `json:"grant_id"`
	ClaimID                     string        `json:"claim_id"`
}

func decode[T any](raw json.RawMessage) (value T) {
	if err := json.Unmarshal(raw, &value); err != nil {
		panic(err)
	}
	return value
}

func all[T any](items iter.Seq2[T, error]) ([]T, error) {
	found := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		found = append(found, item)
	}
	return found, nil
}

func submitEach(ctx context.Context, client *rostrum.Client, scores []rostrum.Score) (err error) {
	ends := make(chan error)
	for lane := range lanes {
		go func() {
			var err error
			for i := lane; i < len(scores) && err == nil; i += lanes {
				_, err = client.Submit(ctx, scores[i])
			}
			ends <- err
		}()
	}
	for range lanes {
		err = errors.Join(err, <-ends)
	}
	return err
}

func obey(ctx context.Context, o order) (any, error) {
	client := &o.Client.Client
	client.Timeout = o.Client.TimeoutMs * time.Millisecond
	client.Backoff = o.Client.BackoffMs * time.Millisecond
	if o.Call == "submit" {
		return client.Submit(ctx, decode[rostrum.Score](o.Args))
	}
	a, q := decode[arguments](o.Args), decode[rostrum.Query](o.Args)
	switch o.Call {
	case "submit_batch":
		return client.SubmitBatch(ctx, a.Scores)
	case "submit_each":
		return len(a.Scores), submitEach(ctx, client, a.Scores)
	case "top":
		return client.Top(ctx, q)
	case "entries":
		q.Limit = a.PageSize
		return all(client.Entries(ctx, q))
	case "standing":
		return client.Standing(ctx, a.UserID, q)
	case "around":
		return client.Around(ctx, a.UserID, q)
	case "friends":
		return client.Friends(ctx, a.UserIDs, q)
	case "boards":
		return all(client.Boards(ctx, rostrum.BoardQuery{Prefix: a.Prefix, PageSize: a.PageSize}))
	case "create_guest":
		return client.CreateGuest(ctx, a.UserName)
	case "create_token":
		options := rostrum.TokenOptions{ExpiresIn: a.ExpiresIn * time.Second, Groups: a.Groups}
		return client.CreateToken(ctx, a.UserID, options)
	case "grants":
		return all(client.Grants(ctx, rostrum.GrantQuery{
			Board: q.Board, Season: q.Season, UserID: a.UserID, State: a.State, PageSize: a.PageSize,
		}))
	case "claim":
		return client.Claim(ctx, a.GrantID, a.ClaimID)
	case "verify_webhook":
		header := http.Header{}
		for name, value := range a.Headers {
			header.Set(name, value)
		}
		return rostrum.VerifyWebhook(a.Secret, header, []byte(a.Body))
	}
	panic("no such call: " + o.Call)
}

func main() {
	orders, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var o order
		if orders.Decode(&o) != nil {
			return
		}
		result, err := obey(context.Background(), o)
		answer := map[string]any{"result": result}
		if e := new(rostrum.Error); errors.As(err, &e) {
			answer = map[string]any{"error": map[string]any{
				"code": e.Code, "detail": e.Detail, "status": e.Status, "scores": e.Scores,
				"temporary": e.Temporary(), "retry_after": e.RetryAfter.Seconds(),
			}}
		} else if err != nil {
			panic(err)
		}
		if err := answers.Encode(answer); err != nil {
			panic(err)
		}
	}
}
