// Package rostrum is a client for Rostrum, the self-hosted leaderboard.
package rostrum

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

const largestPage = 1000

// Client calls one Rostrum server. Only URL is required. It is safe for concurrent use.
type Client struct {
	URL string
	// Key is a server's, and Token a player's. Set one, or neither to read.
	Key, Token string
	// Attempts is the most for one request: 8 by default.
	Attempts int
	// Timeout is for each attempt: 10 s by default.
	Timeout time.Duration
	// Backoff is the first pause, which then doubles: 250 ms by default.
	Backoff time.Duration
	// Transport is http.DefaultTransport by default.
	Transport http.RoundTripper
}

// Submit sends a score, which counts once however many attempts it takes.
func (c *Client) Submit(ctx context.Context, score Score) (Receipt, error) {
	score = c.stamped(score)
	receipt, err := send[Receipt](ctx, c, "scores", score)
	return receipt, withScores(err, score)
}

// SubmitBatch sends up to 1,000 scores, of which all count or none.
func (c *Client) SubmitBatch(ctx context.Context, scores []Score) ([]Receipt, error) {
	sent := make([]Score, len(scores))
	for i, score := range scores {
		sent[i] = c.stamped(score)
	}
	receipts, err := send[page[Receipt]](ctx, c, "batches", map[string]any{"scores": sent})
	return receipts.Data, withScores(err, sent...)
}

// Top reads one page of a board, best first.
func (c *Client) Top(ctx context.Context, q Query) (Ranking, error) {
	return send[Ranking](ctx, c, "scores?"+q.encode(), nil)
}

// Entries yields every entry, best first.
// A player who moves between two pages may be missed or repeated.
func (c *Client) Entries(ctx context.Context, q Query) iter.Seq2[Entry, error] {
	q.Limit, q.Page = cmp.Or(q.Limit, largestPage), 1
	return paged(q, func(q *Query) ([]Entry, bool, error) {
		ranking, err := c.Top(ctx, *q)
		more := q.Page*q.Limit < ranking.Total
		// By name, so that a season that ends meanwhile is still read to its end.
		q.Season, q.Page = ranking.Season, q.Page+1
		return ranking.Data, more, err
	})
}

// Standing reads one player's rank. The error's code is not_ranked if they have none.
func (c *Client) Standing(ctx context.Context, userID string, q Query) (Standing, error) {
	return sendFor[Standing](ctx, c, "scores/", userID, "?"+q.encode(), nil)
}

// Around reads a player and their neighbours.
func (c *Client) Around(ctx context.Context, userID string, q Query) (Ranking, error) {
	return sendFor[Ranking](ctx, c, "scores/", userID, "/around?"+q.encode(), nil)
}

// Friends reads those of up to 1,000 players who are ranked, each with their RankAmong these.
func (c *Client) Friends(ctx context.Context, userIDs []string, q Query) (Ranking, error) {
	return send[Ranking](ctx, c, "friends", struct {
		Board   string   `json:"board"`
		Season  string   `json:"season,omitempty"`
		Group   string   `json:"group,omitempty"`
		Country string   `json:"country,omitempty"`
		UserIDs []string `json:"user_ids"`
	}{q.Board, q.Season, q.Group, q.Country, append([]string{}, userIDs...)})
}

// Boards yields every board that matches.
func (c *Client) Boards(ctx context.Context, q BoardQuery) iter.Seq2[Board, error] {
	return byCursor[Board](ctx, c, "boards", q.PageSize, "prefix", q.Prefix)
}

// CreateGuest makes a new player, whose name may be empty.
// Keep the token: it is the only way to write as them.
func (c *Client) CreateGuest(ctx context.Context, userName string) (PlayerToken, error) {
	return send[PlayerToken](ctx, c, "guests", struct {
		UserName string `json:"user_name,omitempty"`
	}{userName})
}

// CreateToken makes a token for one of your players. It needs a key.
func (c *Client) CreateToken(ctx context.Context, userID string, o TokenOptions) (PlayerToken, error) {
	return sendFor[PlayerToken](ctx, c, "players/", userID, "/tokens", struct {
		ExpiresIn int64    `json:"expires_in,omitempty"`
		Groups    []string `json:"groups,omitempty"`
	}{int64(math.Ceil(o.ExpiresIn.Seconds())), o.Groups})
}

// Grants yields every grant that matches. It needs a key with the scope reward.
func (c *Client) Grants(ctx context.Context, q GrantQuery) iter.Seq2[Grant, error] {
	return byCursor[Grant](ctx, c, "grants", q.PageSize,
		"board", q.Board, "season", q.Season, "user_id", q.UserID, "state", q.State)
}

// Claim takes a grant for claimID, which may ask again. Any other gets already_claimed.
func (c *Client) Claim(ctx context.Context, grantID int64, claimID string) (Grant, error) {
	path := fmt.Sprintf("grants/%d/claim", grantID)
	return send[Grant](ctx, c, path, map[string]string{"claim_id": claimID})
}

// stamped adds what makes every attempt the same event, in the same season.
func (c *Client) stamped(score Score) Score {
	if score.EventID == "" {
		var id [16]byte
		if _, err := rand.Read(id[:]); err != nil {
			panic(err)
		}
		score.EventID = hex.EncodeToString(id[:])
	}
	if score.At == nil && c.Key != "" {
		now := nextTime()
		score.At = &now
	}
	return score
}

var last struct {
	sync.Mutex
	microseconds int64
}

// nextTime is now, but later than the last one, unless the clock has been set back.
// A latest board orders results by their times.
func nextTime() time.Time {
	last.Lock()
	defer last.Unlock()
	now := time.Now().UnixMicro()
	if now <= last.microseconds && last.microseconds < now+time.Second.Microseconds() {
		now = last.microseconds + 1
	}
	last.microseconds = now
	return time.UnixMicro(now).UTC()
}

func withScores(err error, scores ...Score) error {
	var failure *Error
	if errors.As(err, &failure) {
		failure.Scores = scores
	}
	return err
}

// sendFor is send for a path with a player's id in it.
func sendFor[T any](ctx context.Context, c *Client, before, userID, after string, body any) (T, error) {
	if userID == "" || userID == "." || userID == ".." {
		var none T
		return none, &Error{Code: "invalid", Detail: fmt.Sprintf("user_id cannot be %q.", userID)}
	}
	return send[T](ctx, c, before+url.PathEscape(userID)+after, body)
}

func (q Query) encode() string {
	query := values("season", q.Season, "group", q.Group, "country", q.Country)
	// Even if it is empty, since a request that names no board is about main.
	query.Set("board", q.Board)
	for name, n := range map[string]int{"limit": q.Limit, "page": q.Page, "span": q.Span} {
		if n != 0 {
			query.Set(name, strconv.Itoa(n))
		}
	}
	if q.Metadata {
		query.Set("metadata", "true")
	}
	return query.Encode()
}

// values makes a query of names and values in turn, without those that are empty.
func values(pairs ...string) url.Values {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return query
}

type page[T any] struct {
	Data       []T    `json:"data"`
	NextCursor string `json:"next_cursor"`
}

func byCursor[T any](ctx context.Context, c *Client, path string, size int, pairs ...string) iter.Seq2[T, error] {
	limit := strconv.Itoa(cmp.Or(size, largestPage))
	return paged("", func(cursor *string) ([]T, bool, error) {
		query := values(append([]string{"limit", limit, "cursor", *cursor}, pairs...)...)
		found, err := send[page[T]](ctx, c, path+"?"+query.Encode(), nil)
		*cursor = found.NextCursor
		return found.Data, *cursor != "", err
	})
}

// paged yields the items of each page. fetch moves the place on, and says if more follow.
func paged[T, P any](start P, fetch func(place *P) ([]T, bool, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		place := start
		for {
			items, more, err := fetch(&place)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}
