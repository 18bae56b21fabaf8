package rostrum

import (
	"encoding/json"
	"strconv"
	"time"
)

// Number is a score's exact digits, such as "83.456". It has the methods Int64 and Float64.
type Number = json.Number

// Int returns n as a Number.
func Int(n int64) Number { return Number(strconv.FormatInt(n, 10)) }

// Float returns the shortest Number that stands for f.
func Float(f float64) Number { return Number(strconv.FormatFloat(f, 'f', -1, 64)) }

// Score is one result for one player.
type Score struct {
	Board  string `json:"board"`
	Points Number `json:"points,omitempty"`
	// UserID may be left out by a client with a token.
	UserID string `json:"user_id,omitempty"`
	// EventID makes the score count once. It is random if left out; the match's own id is better.
	EventID string `json:"event_id,omitempty"`
	// At picks the season, and is now if left out. A client with a token must leave it out.
	At        *time.Time        `json:"at,omitempty"`
	Group     string            `json:"group,omitempty"`
	Columns   map[string]Number `json:"columns,omitempty"`
	Version   Number            `json:"version,omitempty"`
	UserName  string            `json:"user_name,omitempty"`
	Country   string            `json:"country,omitempty"`
	AvatarURL string            `json:"avatar_url,omitempty"`
	Metadata  any               `json:"metadata,omitempty"`
}

// Receipt is a score's outcome.
type Receipt struct {
	Board  string `json:"board"`
	Season string `json:"season"`
	UserID string `json:"user_id"`
	// Score is empty if none of the player's events counts.
	Score Number `json:"score,omitempty"`
	// Rank is 0 if the player is not ranked, or if ranks cannot be read just now.
	Rank    int  `json:"rank,omitempty"`
	Changed bool `json:"changed"`
	// Duplicate is also true if only the answer to an attempt was lost.
	Duplicate      bool              `json:"duplicate"`
	Columns        map[string]Number `json:"columns,omitempty"`
	Group          string            `json:"group,omitempty"`
	Tier           string            `json:"tier,omitempty"`
	ResultsNeeded  int               `json:"results_needed,omitempty"`
	ProfileIgnored bool              `json:"profile_ignored,omitempty"`
}

// Entry is a player's row on a board.
type Entry struct {
	Rank      int               `json:"rank"`
	Position  int               `json:"position"`
	UserID    string            `json:"user_id"`
	UserName  string            `json:"user_name"`
	Country   string            `json:"country,omitempty"`
	AvatarURL string            `json:"avatar_url,omitempty"`
	Score     Number            `json:"score"`
	Columns   map[string]Number `json:"columns,omitempty"`
	Group     string            `json:"group,omitempty"`
	Tier      string            `json:"tier,omitempty"`
	Zone      string            `json:"zone,omitempty"`
	// RankAmong is the rank among the friends that were asked for.
	RankAmong int             `json:"rank_among,omitempty"`
	Metadata  json.RawMessage `json:"metadata,omitempty"`
}

// Standing is one player's entry, and the table that it is in.
type Standing struct {
	Entry
	Board      string  `json:"board"`
	Season     string  `json:"season"`
	Total      int     `json:"total"`
	Percentile float64 `json:"percentile"`
}

// Ranking is some entries of a table that has Total in all.
type Ranking struct {
	Board  string  `json:"board"`
	Season string  `json:"season"`
	Total  int     `json:"total"`
	Data   []Entry `json:"data"`
}

// Board is what a game needs to show a board. Season is the current one.
type Board struct {
	Slug     string `json:"slug"`
	Name     string `json:"name"`
	Season   string `json:"season,omitempty"`
	Rule     string `json:"rule"`
	Order    string `json:"order"`
	Period   string `json:"period"`
	Decimals int    `json:"decimals"`
	Format   string `json:"format"`
}

// PlayerToken lets a client write as one player.
type PlayerToken struct {
	UserID string `json:"user_id"`
	Token  string `json:"token"`
	// ExpiresAt is nil for a guest.
	ExpiresAt *time.Time `json:"expires_at"`
}

// Grant is a reward that a player has won.
type Grant struct {
	ID       int64  `json:"id"`
	Board    string `json:"board"`
	Season   string `json:"season"`
	Group    string `json:"group,omitempty"`
	UserID   string `json:"user_id,omitempty"`
	Reward   string `json:"reward"`
	Rank     int    `json:"rank"`
	State    string `json:"state"`
	Deserved bool   `json:"deserved"`
	// Duplicate says, after a claim, whether that claim id had come before.
	Duplicate bool `json:"duplicate"`
}

// Query says what to read. Only Board is required; the season is the current one by default.
type Query struct {
	Board, Season, Group, Country string
	// Limit and Page are for Top, which gives the first 10 by default.
	// For Entries, Limit is how many to fetch at a time.
	Limit, Page int
	// Span is for Around: the neighbours on each side, 4 by default.
	Span int
	// Metadata gives each entry of a list the metadata of the event that decided it.
	Metadata bool
}

// BoardQuery picks the boards whose slugs start with Prefix.
type BoardQuery struct {
	Prefix string
	// PageSize is how many to fetch at a time: 1,000 by default, and at most.
	PageSize int
}

// GrantQuery picks grants. An empty field matches any.
type GrantQuery struct {
	Board, Season, UserID, State string
	// PageSize is how many to fetch at a time: 1,000 by default, and at most.
	PageSize int
}

// TokenOptions limits a player's token.
type TokenOptions struct {
	// ExpiresIn is the server's default if zero.
	ExpiresIn time.Duration
	// Groups are those that the token may write to.
	Groups []string
}
