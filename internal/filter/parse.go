package filter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxBytes = 64 << 10 // Also keeps the constants well below the 65,535 that a statement can bind.
	maxDepth = 50
)

// Parse reads a condition. Its error goes on from the words "the condition".
func Parse(condition string) (Condition, error) {
	switch {
	case len(condition) > maxBytes:
		return nil, fmt.Errorf("is longer than %d KiB", maxBytes>>10)
	case !utf8.ValidString(condition) || strings.ContainsRune(condition, 0):
		return nil, fmt.Errorf("is not text in UTF-8")
	}
	tokens, err := tokenize(condition)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens}
	c := p.or()
	if p.peek().kind != end {
		p.fail("AND, OR or the end")
	}
	return c, p.err
}

// parser descends through the grammar, with SQL's precedence. After an error it
// sees only the end, so every rule returns, and what they return is dropped.
type parser struct {
	tokens []token
	depth  int
	err    error
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

// accept takes these keywords and symbols, if they all come next.
func (p *parser) accept(words ...string) bool {
	for i, w := range words {
		if t := p.tokens[i]; t.value != w || t.kind != word && t.kind != symbol {
			return false
		}
	}
	p.tokens = p.tokens[len(words):]
	return true
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail(strings.ToUpper(word))
	}
}

func (p *parser) fail(expected string) {
	if t := p.peek(); t.kind == end {
		p.stop("ends where %s must come", expected)
	} else {
		p.stop("has %.30q where %s must come", t.written, expected)
	}
}

func (p *parser) stop(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.tokens = []token{{kind: end}}
}

// deeper counts a level of nesting, until the function that it returns is called.
func (p *parser) deeper() func() {
	if p.depth++; p.depth > maxDepth {
		p.stop("is nested more than %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) or() Condition  { return p.junction("or", p.and) }
func (p *parser) and() Condition { return p.junction("and", p.not) }

func (p *parser) junction(keyword string, part func() Condition) Condition {
	parts := []Condition{part()}
	for p.accept(keyword) {
		parts = append(parts, part())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return Junction{Or: keyword == "or", Parts: parts}
}

func (p *parser) not() Condition {
	defer p.deeper()()
	if p.accept("not") {
		return Not{p.not()}
	}
	// A parenthesis may open a value or a condition. Trying for a value reads no condition, so this is not exponential.
	trial := *p
	if trial.value(); trial.err != nil && p.accept("(") {
		defer p.expect(")")
		return p.or()
	}
	return p.predicate(p.value())
}

func (p *parser) predicate(left Value) Condition {
	for _, operator := range []string{"=", "<>", "!=", "<", "<=", ">", ">="} {
		if p.accept(operator) {
			return Comparison{left, p.value(), strings.Replace(operator, "!=", "<>", 1)}
		}
	}
	switch {
	case p.accept("is", "not"):
		return Not{p.is(left)}
	case p.accept("is"):
		return p.is(left)
	case p.accept("not", "in"):
		return Not{p.in(left)}
	case p.accept("in"):
		return p.in(left)
	case p.accept("not", "between"):
		return Not{p.between(left)}
	case p.accept("between"):
		return p.between(left)
	}
	if t := p.peek(); t.kind != end && !slices.Contains([]string{"and", "or", ")"}, t.value) {
		p.fail("a comparison, IN, BETWEEN or IS")
	}
	return Comparison{left, Constant{Text: "true", Type: "bool"}, "="}
}

func (p *parser) is(left Value) Condition {
	for _, what := range []string{"null", "true", "false"} {
		if p.accept(what) {
			return Is{left, strings.ToUpper(what)}
		}
	}
	p.fail("NULL, TRUE or FALSE")
	return nil
}

func (p *parser) in(left Value) Condition {
	p.expect("(")
	var list []Value
	for more := true; more; more = p.accept(",") {
		item := p.value()
		if column, ok := item.(Column); ok {
			p.stop("has the column %q in a list, which takes only constants (text goes in single quotes)", column.Name)
		}
		list = append(list, item)
	}
	if p.expect(")"); len(list) == 1 {
		return Comparison{left, list[0], "="}
	}
	return In{left, list}
}

func (p *parser) between(left Value) Condition {
	low := p.value()
	p.expect("and")
	return Junction{Parts: []Condition{Comparison{left, low, ">="}, Comparison{left, p.value(), "<="}}}
}

func (p *parser) value() Value {
	v := p.term()
	for operator := p.peek().value; p.accept("+") || p.accept("-"); operator = p.peek().value {
		defer p.deeper()()
		by, _ := p.term().(Constant)
		if !isTime(v) || by.Type != "interval" && by.Type != "int4" {
			p.stop("has arithmetic, which is allowed only to move the current time or a date by an interval or by days")
		}
		v = Shift{v, operator, by}
	}
	return v
}

func isTime(v Value) bool {
	if c, ok := v.(Constant); ok {
		return c.Type == "date" || strings.HasPrefix(c.Type, "timestamp")
	}
	_, isColumn := v.(Column)
	return !isColumn
}

var (
	// constantTypes may stand before a string, or after it and "::".
	constantTypes = []string{"date", "time", "timestamp", "timestamptz", "interval"}
	nowTypes      = map[string]string{"current_timestamp": "timestamptz", "localtimestamp": "timestamp", "current_date": "date"}
	// reserved are the words that Postgres would not take for a column, where a slip is likely to put them.
	reserved = strings.Fields(`all and any array between case cast current_catalog current_role current_schema current_time current_user
		distinct exists from in is like localtime not or select session_user some symmetric system_user table user where with`)
)

func (p *parser) term() Value {
	switch {
	case p.accept("("):
		defer p.deeper()()
		defer p.expect(")")
		return p.value()
	case p.accept("now", "(", ")"):
		return Now{"timestamptz"}
	case p.accept("null"):
		return Constant{Null: true}
	case p.accept("true"):
		return Constant{Text: "true", Type: "bool"}
	case p.accept("false"):
		return Constant{Text: "false", Type: "bool"}
	case p.accept("-"):
		return p.number("-")
	case p.accept("+"), p.peek().kind == number:
		return p.number("")
	case p.peek().kind == text:
		return p.text()
	case p.peek().kind == quotedName:
		name := p.next().value
		return Column{name, name}
	case p.peek().kind != word || slices.Contains(reserved, p.peek().value):
		p.fail("a column or a constant")
		return nil
	}
	switch t := p.next(); {
	case nowTypes[t.value] != "":
		return Now{nowTypes[t.value]}
	case slices.Contains(constantTypes, t.value) && p.peek().kind == text:
		return Constant{Text: p.next().value, Type: t.value}
	case p.accept("("):
		p.stop("calls the function %.30s", t.written)
		return nil
	default:
		return Column{t.value, t.written}
	}
}

func (p *parser) text() Value {
	c := Constant{Text: p.next().value}
	if p.accept("::") {
		if c.Type = p.peek().value; !slices.Contains(constantTypes, c.Type) || !p.accept(c.Type) {
			p.fail("one of " + strings.Join(constantTypes, ", "))
		}
	}
	return c
}

// number gives a number the type that Postgres would.
func (p *parser) number(sign string) Value {
	if p.peek().kind != number {
		p.fail("a number")
	}
	c := Constant{Text: sign + p.next().value, Type: "numeric"}
	if n, err := strconv.ParseInt(c.Text, 10, 64); err == nil && n == int64(int32(n)) {
		c.Type = "int4"
	} else if err == nil {
		c.Type = "int8"
	}
	return c
}
