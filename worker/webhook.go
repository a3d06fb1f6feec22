package worker

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/fiedlerdb/fiedler/storage"
)

const (
	webhookTimeout = 10 * time.Second
	// An alert that its worker neither delivers nor gives back is taken by another after this long.
	alertLease      = 2 * webhookTimeout
	maxAlertBackoff = 5 * time.Minute
	maxAlertReason  = 1000 // Characters.
)

// A webhook's URL is its password, so no error here quotes any part of it.
var errWebhookURL = errors.New("--webhook is not a URL: give one that starts with https:// or http://")

func isWebURL(raw string) bool {
	u, err := url.Parse(raw)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// webhookClient follows no redirect, which would turn the POST into a GET whose success means nothing.
var webhookClient = &http.Client{
	Timeout:       webhookTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// postAlerts delivers the alerts that are due. Postgres keeps each until it has been accepted.
func (w *worker) postAlerts(ctx context.Context) error {
	for {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		alert, err := w.store.Alerts.Take(call, alertLease)
		cancel()
		if alert == nil {
			return err
		}
		failure := post(ctx, w.Webhook, alert)
		call, cancel = context.WithTimeout(context.WithoutCancel(ctx), w.handBackTime()/2)
		if failure == nil {
			w.metrics.alerts.WithLabelValues(outcomeSucceeded).Inc()
			err = w.store.Alerts.Delivered(call, alert)
		} else {
			w.metrics.alerts.WithLabelValues(outcomeFailed).Inc()
			w.Logger.Warn("alert was not delivered, and will be tried again", "job", alert.Job, "error", failure)
			err = w.store.Alerts.Postpone(call, alert, w.backoff(alert.Tries, maxAlertBackoff))
		}
		if cancel(); err != nil || failure != nil {
			return err
		}
	}
}

func post(ctx context.Context, address string, alert *storage.Alert) error {
	alert.Reason = fmt.Sprintf("%.*s", maxAlertReason, alert.Reason)
	body, err := json.Marshal(struct {
		Text string `json:"text"` // All that Slack reads.
		*storage.Alert
	}{alertText(alert), alert})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errWebhookURL
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := webhookClient.Do(request)
	if err == nil {
		if response.Body.Close(); response.StatusCode/100 == 2 {
			return nil
		}
		return fmt.Errorf("the webhook answered with the status %d", response.StatusCode)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the webhook's certificate is not trusted")
	}
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return fmt.Errorf("the webhook did not answer within %s", webhookTimeout)
	}
	return errors.New("the webhook could not be reached")
}

// slackEscaper keeps names and errors from becoming links or mentions, such as <!channel>.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func alertText(a *storage.Alert) string {
	what := map[string]string{"failed": "failed", "held_back": "was held back", "drift": "found drift"}[a.Event]
	return slackEscaper.Replace(fmt.Sprintf("Fiedler job %d (%s %s, model %s) %s: %s", a.Job, a.Kind, a.Source, a.Model, what, a.Reason))
}
