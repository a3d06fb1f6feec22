package words

import (
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{ // A bar stands before a word that does not follow the last.
		"Don't PAY 12.50, it's a 401k!":                  "|don't pay |it's a 401k",
		"Ｃafe\u0301 — Привет мир":                        "|café |привет мир",
		"<p>Hi&amp;bye<script>x()</script></p> a<b":      "|hi |bye a |b",
		"see https://a.org/b?c=d or (jo@a.org) www.a.fr": "|see |or",
		"请访问http://a.cn查看订单":                             "|请访 访问 |查看 看订 订单",
		"猫。カードが":                                         "|猫 |カード が",
		"มาก":                                            "|มา าก",
		"ok 👍 " + strings.Repeat("a", 61):                "|ok 👍",
		"\xff\xfe 12 ...":                                "",
	} {
		var got []string
		for w := range Split([]byte(text)) {
			got = append(got, map[bool]string{false: "|"}[w.Follows]+string(w.Text))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", text, strings.Join(got, " "), want)
		}
	}
}

func TestPieces(t *testing.T) {
	for text, want := range map[string]string{"größe": "<grö größ röße öße>", "a": "", "订单": "订 单", "카드를": "<카 카드 드를 를>"} {
		var got []string
		for w := range Split([]byte(text)) {
			for piece := range w.Pieces(new([]byte)) {
				got = append(got, string(piece))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestIsProse(t *testing.T) {
	for text, want := range map[string]bool{
		"weather in paris": true, "Meine Karte wurde gestern gesperrt": true, "我的信用卡丢了": true,
		"Markets Fall As Oil Prices Rise Again On Monday": true,
		"Ludwig van Beethoven":                            false, "john smith": false, "12 Main Street Springfield": false, "王小明": false, "ab-cd-ef-12": false,
	} {
		if got := IsProse([][]byte{[]byte(text), nil}); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestTellJoinsPhrases(t *testing.T) {
	var groups [][][]byte
	for _, texts := range []string{
		"the source of funds is|check the source of funds|so the source of funds|my cards",
		"the card is lost|lost the cards|a card and cards|the card",
		"我的信用卡|办信用卡吗|信用卡丢了|你好",
	} {
		var group [][]byte
		for text := range strings.SplitSeq(texts, "|") {
			group = append(group, []byte(text))
		}
		groups = append(groups, group)
	}
	for g, told := range Tell(groups, []float64{4, 4, 4}, 2) {
		var got []string
		for _, p := range told.Phrases {
			got = append(got, p.Text)
		}
		if want := []string{"source of funds", "card,lost", "信用卡"}[g]; strings.Join(got, ",") != want || told.Phrases[0].Share != 0.75 {
			t.Errorf("got %+v, want %s", told.Phrases, want)
		}
	}
}
