package rostrum

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const webhookTolerance = 5 * time.Minute

// WebhookMessage is a verified message. A ping has only its Type.
type WebhookMessage struct {
	Type     string `json:"type"`
	Board    string `json:"board,omitempty"`
	Season   string `json:"season,omitempty"`
	Revision int    `json:"revision,omitempty"`
}

// VerifyWebhook returns the message in a request's raw body.
// The error's code is invalid_signature if it is forged or stale.
func VerifyWebhook(secret string, header http.Header, body []byte) (WebhookMessage, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil {
		return WebhookMessage{}, fmt.Errorf("rostrum: reading the webhook's secret: %w", err)
	}
	sent := header.Get("webhook-timestamp")
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", header.Get("webhook-id"), sent, body)
	right := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	signed := slices.ContainsFunc(strings.Fields(header.Get("webhook-signature")),
		func(signature string) bool { return hmac.Equal(right, []byte(signature)) })
	seconds, err := strconv.ParseInt(sent, 10, 64)
	fresh := err == nil && time.Since(time.Unix(seconds, 0)).Abs() <= webhookTolerance
	if len(key) == 0 || !signed || !fresh {
		return WebhookMessage{}, &Error{Code: "invalid_signature", Detail: "The message is forged or stale."}
	}
	var message struct {
		Type string
		Data WebhookMessage
	}
	err = json.Unmarshal(body, &message)
	message.Data.Type = message.Type
	return message.Data, err
}
