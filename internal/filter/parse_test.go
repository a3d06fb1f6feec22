package filter

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestParseFollowsPrecedence(t *testing.T) {
	got, err := Parse(`NOT Active OR "the ""x""" >= -1.5 and seen > (now() - interval '90 days') AND note != E'a\\''b'`)
	want := Junction{Or: true, Parts: []Condition{
		Not{Comparison{Column{"active", "Active"}, Constant{Text: "true", Type: "bool"}, "="}},
		Junction{Parts: []Condition{
			Comparison{Column{`the "x"`, `the "x"`}, Constant{Text: "-1.5", Type: "numeric"}, ">="},
			Comparison{Column{"seen", "seen"}, Shift{Now{"timestamptz"}, "-", Constant{Text: "90 days", Type: "interval"}}, ">"},
			Comparison{Column{"note", "note"}, Constant{Text: `a\'b`}, "<>"},
		}},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

var refused = map[string]string{
	``:                             "ends where a column",
	`lower(name) = 'a'`:            "function lower",
	`(pg_sleep(1) IS NULL)`:        "function pg_sleep",
	`id IN (SELECT 1)`:             `"SELECT"`,
	`id = (SELECT 1)`:              `"SELECT"`,
	`id = 1; DROP TABLE t`:         "not allowed",
	`id = 1 -- note`:               `"--"`,
	`id = 1 /* note */`:            `"/*"`,
	`id = 1) OR (true`:             `")"`,
	`id = $1`:                      "not allowed",
	`t.id = 1`:                     "not allowed",
	`id::text = '1'`:               `"::"`,
	`id = 'x'::regclass`:           `"regclass"`,
	`id + 1 > 2`:                   "arithmetic",
	`id = 1 = true`:                `"="`,
	`id = 0x10`:                    "not a number",
	`name LIKE 'a%'`:               `"LIKE"`,
	`name = 'open`:                 "not closed",
	`name = E'\n'`:                 "must come",
	`name = current_user`:          `"current_user"`,
	`name IN ("France", "UK")`:     "single quotes",
	`name = 'a' COLLATE "C"`:       `"COLLATE"`,
	`t > now() - interval '1' day`: `"day"`,

	"name = '\x00'":                   "UTF-8",
	strings.Repeat("(", 60_000):       "nested",
	strings.Repeat("not ", 100) + "a": "nested",
	strings.Repeat(" ", 70_000):       "longer",
}

func TestParseRefusesAllElse(t *testing.T) {
	for condition, want := range refused {
		if _, err := Parse(condition); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", condition, err, want)
		}
	}
}

// FuzzParse checks that whatever of a tree goes into SQL as text is from a fixed list.
func FuzzParse(f *testing.F) {
	f.Add(`a = 'x' AND NOT (b BETWEEN 1 AND 2.5 OR "c" NOT IN (1, NULL)) AND d IS NOT TRUE AND e > '2027-01-01'::date + 1`)
	for condition := range refused {
		f.Add(condition[:min(len(condition), 100)])
	}
	f.Fuzz(func(t *testing.T, condition string) {
		among := func(word, words string) {
			if !slices.Contains(strings.Split(words, " "), word) {
				t.Errorf("%q: %q would be sent as SQL", condition, word)
			}
		}
		var check func(nodes ...any)
		check = func(nodes ...any) {
			for _, node := range nodes {
				switch n := node.(type) {
				case Junction:
					for _, part := range n.Parts {
						check(part)
					}
				case Not:
					check(n.Of)
				case Comparison:
					among(n.Operator, "= <> < <= > >=")
					check(n.Left, n.Right)
				case In:
					for _, item := range append(n.List, n.Value) {
						check(item)
					}
				case Is:
					among(n.What, "NULL TRUE FALSE")
					check(n.Value)
				case Shift:
					among(n.Operator, "+ -")
					check(n.Time, n.By)
				case Now:
					among(n.Type, "timestamptz timestamp date")
				case Constant:
					among(n.Type, " bool int4 int8 numeric date time timestamp timestamptz interval")
				case Column:
				default:
					t.Errorf("%q has a hole in its tree", condition)
				}
			}
		}
		if tree, err := Parse(condition); err == nil {
			check(tree)
		}
	})
}
