package httpapi

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fiedlerdb/fiedler/internal/testenv/teststore"
	"github.com/fiedlerdb/fiedler/jobs/model"
)

// Not parallel: it measures the whole process's allocations.
func TestABodyTakesMemoryOnlyForWhatTheModelReads(t *testing.T) {
	objects := "[" + strings.Repeat(`{"a":0},`, maxBody/8-100) + "{}]"
	for name, body := range map[string]string{
		"an ignored field": `{"x": 1, "other": ` + objects + `}`,
		"a column":         `{"x": ` + objects + `}`,
	} {
		var before, after runtime.MemStats
		data := []byte(body)
		runtime.ReadMemStats(&before)
		if _, err := parseRecords(data, []string{"x"}); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 24*maxBody {
			t.Errorf("small objects in %s took %d MiB", name, spent>>20)
		}
	}
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	records, err := parseRecords([]byte(`{"a": -1e3, "b": "x\n", "c": null, "d": true, "e": [1, 12345678901234567890], "f": [1, null], "g": ["[x]"],
		"h": [[1]], "i": {"j": 1}, "other": 1}`), strings.Split("abcdefghi", ""))
	want := model.Record{
		"a": json.Number("-1e3"), "b": "x\n", "c": nil, "d": true, "e": []json.Number{"1", "12345678901234567890"},
		"f": []any{json.Number("1"), nil}, "g": []string{"[x]"}, "h": nested{}, "i": nested{}, "other": nil,
	}
	if err != nil || !reflect.DeepEqual(records[0], want) {
		t.Errorf("got %#v and %v, want %#v", records, err, want)
	}
}

func TestAStalledUploadHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	const row = `{"x": 0, "y": 0}`
	stalled, feed := io.Pipe()
	answer := make(chan string)
	go func() { answer <- r.send(http.MethodPost, classifyPath, stalled, nil) }()
	_, err := io.WriteString(feed, strings.Repeat(" ", 1<<20))
	r.Must(err)
	r.expect(r.post(strings.Repeat(" ", 2*smallBody)+row), "200 ")
	_, _ = io.WriteString(feed, row)
	r.Must(feed.Close())
	r.expect(<-answer, "200 ") // So the other did not wait for this one to be cut off.
}

func TestUploadsBeyondTheMemoryTakeTurns(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	body, answers := strings.Repeat(" ", maxBody/2)+`{"x": 0, "y": 0}`, make(chan string)
	for range 6 {
		go func() { answers <- r.post(body) }()
	}
	for range 6 {
		r.expect(<-answers, "200 ")
	}
}

func TestIdleConnectionsGiveWay(t *testing.T) {
	t.Parallel()
	r := &rig{Installation: &teststore.Installation{TB: t}}
	listener, err := Listen("127.0.0.1:0", "")
	r.Must(err)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() {
		stopped <- Server{Registry: prometheus.NewRegistry(), Logger: slog.New(slog.DiscardHandler)}.Serve(ctx, listener)
	}()
	for range maxConnections + 3 {
		conn, err := net.Dial("tcp", listener.Addr().String())
		r.Must(err)
		defer conn.Close()
		r.Must(conn.SetDeadline(time.Now().Add(idleTimeout / 2)))
		fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
		status, err := bufio.NewReader(conn).ReadString('\n')
		r.Must(err)
		r.expect(status, "200")
	}
	stop()
	r.Must(<-stopped)
}
