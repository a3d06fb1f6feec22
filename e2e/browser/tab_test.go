package browser

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// tab is a page in headless Chromium. A message on its console, or a request
// for anything but a page that was opened, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so the report was not opened in a browser")
	}
	// chromedp turns off background networking, and the sandbox only as root.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var (
		mu     sync.Mutex
		faults []string
	)
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		cancel()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Error(fault)
		}
	})
	check(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, "exception: "+e.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, fmt.Sprintf("console.%s: %s", e.Type, e.Args[0].Value))
		case *log.EventEntryAdded:
			if e.Entry.Level == "error" {
				faults = append(faults, "browser log: "+e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; !strings.HasPrefix(url, "data:") && e.Type != "Document" {
				faults = append(faults, "request for "+url)
			}
		}
	}))
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

func (b tab) open(path string, width int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+path))
}

func evaluate[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	check(b.t, err)
	return value
}

// await waits until an expression is true.
func (b tab) await(expression string) {
	b.t.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](expression)); err != nil {
		b.t.Fatalf("waiting for %s: %v", expression, err)
	}
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// changes checks that an action makes a chart draw something else.
func (b tab) changes(chart string, action func()) {
	b.t.Helper()
	picture := fmt.Sprintf(`document.querySelector("#%s canvas").toDataURL()`, chart)
	evaluate[chromedp.Void](b, "window.before = "+picture)
	action()
	b.await(picture + " !== window.before")
}

// wantCharts checks that the page fits its width and has these charts, each with something drawn.
func (b tab) wantCharts(ids ...string) {
	b.t.Helper()
	drawn := evaluate[[]string](b, `[...document.querySelectorAll(".chart")].map((chart) => {
		const canvas = chart.querySelector("canvas");
		const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
		return pixels.filter(Boolean).length > 300 ? chart.id : chart.id + " (blank)";
	})`)
	if !slices.Equal(drawn, ids) {
		b.t.Errorf("charts: got %v, want %v", drawn, ids)
	}
	if evaluate[bool](b, `document.documentElement.scrollWidth > innerWidth`) {
		b.t.Error("the page is wider than the window")
	}
}

// hoverFirstDot moves the mouse to a dot of the main chart.
func (b tab) hoverFirstDot() {
	b.t.Helper()
	at := evaluate[[2]float64](b, `(() => {
		const element = document.querySelector("#scatter"), chart = echarts.getInstanceByDom(element);
		element.scrollIntoView({block: "center"});
		const [x, y] = chart.convertToPixel("grid", chart.getOption().series[0].data[0]), box = element.getBoundingClientRect();
		return [box.left + x, box.top + y];
	})()`)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]))
}

// download clicks a button and checks that it saves a PNG of that name, whose height it returns.
func (b tab) download(button, name string) int {
	b.t.Helper()
	folder := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	check(b.t, err)
	b.click(button)
	for {
		if data, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
			if picture, err := png.Decode(bytes.NewReader(data)); err == nil {
				return picture.Bounds().Dy()
			}
		}
		b.do(chromedp.Sleep(50 * time.Millisecond))
	}
}

// text is that of the first element that a selector finds.
func (b tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`document.querySelector(%q)?.textContent ?? "(no such element)"`, selector))
}

// wantText checks an element's text against a regular expression.
func (b tab) wantText(selector, pattern string) {
	b.t.Helper()
	if text := b.text(selector); !regexp.MustCompile(pattern).MatchString(text) {
		b.t.Errorf("%s reads %.300q, want %s", selector, text, pattern)
	}
}

// wantTrue checks an expression, in which option(id) gives a chart's options.
func (b tab) wantTrue(what, expression string) {
	b.t.Helper()
	if !evaluate[bool](b, `((option) => !!(`+expression+`))((id) => echarts.getInstanceByDom(document.getElementById(id)).getOption())`) {
		b.t.Errorf("not so: %s", what)
	}
}

// table opens a chart's table by keyboard, and returns its rows with their cells parted by bars.
func (b tab) table(chart string) []string {
	b.t.Helper()
	details := fmt.Sprintf(`document.querySelector("#%s + details")`, chart)
	if !evaluate[bool](b, details+`.open`) {
		evaluate[chromedp.Void](b, details+`.querySelector("summary").focus()`)
		b.do(chromedp.KeyEvent(kb.Enter))
	}
	b.await(details + `.querySelector("tr") !== null`)
	return evaluate[[]string](b, `[...`+details+`.querySelectorAll("tr")].map((row) => [...row.cells].map((cell) => cell.textContent).join("|"))`)
}

// plot chooses a column for an axis of the main chart.
func (b tab) plot(axis, column string) {
	b.t.Helper()
	b.do(chromedp.SetValue(chromedp.CSS("#axis-"+axis), evaluate[string](b, fmt.Sprintf(`String(axes.findIndex((a) => a.name === %q))`, column))))
}
