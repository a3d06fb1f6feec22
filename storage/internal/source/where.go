package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/filter"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// selection is the SQL of a condition on the relation t, which holds no text of
// the user's: names come from the catalog, and constants are bound. A view is
// read on a search path that producers can add to, so every operator, type and
// function names its schema.
type selection struct {
	*relation
	sql    string
	params [][]byte // In text.
	types  []uint32 // 0 lets Postgres infer one.
	err    error
}

// selects reports whether the job reads only some rows.
func (r *relation) selects() bool { return r.config.Where != nil || r.config.Within != nil }

// selection writes the condition that the rows to read meet, and tries it on
// the spool, so that what is wrong with it is not put down to the source.
func (r *relation) selection(ctx context.Context) (*selection, error) {
	s := &selection{relation: r, sql: "true"}
	if r.config.Where != nil {
		if s.sql = s.condition(r.config.Where); s.err != nil {
			return nil, s.err
		}
		err := s.exec(ctx, `SELECT FROM `+spool+` t WHERE %s LIMIT 0`)
		if e, ok := errors.AsType[*pgconn.PgError](err); ok && isFinal(e) {
			return nil, spec.Refuse("the condition in where does not fit %s (%s)", r.label, e.Message).
				Advise("compare each column with values of its own type")
		} else if err != nil {
			return nil, err
		}
	}
	if r.config.Within != nil {
		members, err := r.inCluster(ctx)
		if err != nil {
			return nil, err
		}
		s.sql += ` AND ` + members
	}
	return s, nil
}

// exec runs a statement that has %s for the condition.
func (s *selection) exec(ctx context.Context, statement string) error {
	_, err := s.conn().ExecParams(ctx, fmt.Sprintf(statement, s.sql), s.params, s.types, nil, nil).Close()
	return err
}

func operator(symbol string) string { return ` OPERATOR(pg_catalog.` + symbol + `) ` }

func (s *selection) condition(node filter.Condition) string {
	switch c := node.(type) {
	case filter.Junction:
		keyword := " AND "
		if c.Or {
			keyword = " OR "
		}
		return "(" + list(c.Parts, keyword, func(_ int, part filter.Condition) string { return s.condition(part) }) + ")"
	case filter.Not:
		return "(NOT " + s.condition(c.Of) + ")"
	case filter.Is:
		if column := s.userTyped(c.Value); column != nil && c.What != "NULL" {
			s.refuseType(column)
		}
		return "(" + s.value(c.Value) + " IS " + c.What + ")"
	case filter.In:
		return s.in(c)
	case filter.Comparison:
		return s.comparison(c)
	}
	panic(fmt.Sprintf("a condition of type %T", node))
}

func (s *selection) in(c filter.In) string {
	if s.userTyped(c.Value) != nil {
		equals := func(item filter.Value) filter.Condition {
			return filter.Comparison{Left: c.Value, Operator: "=", Right: item}
		}
		return s.condition(filter.Junction{Or: true, Parts: seq.Map(c.List, equals)})
	}
	// IN takes no schema. Like it, ARRAY gives its items a common type, to which a first item that is cut off again adds the value's.
	value := s.value(c.Value)
	items := list(c.List, ", ", func(_ int, item filter.Value) string { return s.value(item) })
	return "(" + value + operator("=") + "ANY ((ARRAY[CASE WHEN false THEN " + value + " END, " + items + "])[2:]))"
}

func (s *selection) comparison(c filter.Comparison) string {
	user := cmp.Or(s.userTyped(c.Left), s.userTyped(c.Right))
	if user == nil {
		return "(" + s.value(c.Left) + operator(c.Operator) + s.value(c.Right) + ")"
	}
	// Set against any other type, it could be converted by a cast that its owner wrote.
	side := func(v filter.Value) string {
		constant, isConstant := v.(filter.Constant)
		switch {
		case s.userTyped(v) == user:
			return user.sql()
		case !isConstant || constant.Type != "" || !user.Enum && !user.base.extension():
			s.refuseType(user)
		}
		return s.bind(constant, user.base.OID)
	}
	left, right := side(c.Left), side(c.Right)
	if user.Enum {
		return "(" + left + operator(c.Operator) + right + ")"
	}
	// Arrays compare by the type's own order, with no schema to name, but take NULL for a value.
	return fmt.Sprintf(`CASE WHEN %[1]s IS NOT NULL AND %[3]s IS NOT NULL THEN ARRAY[%[1]s]%[2]sARRAY[%[3]s] END`, left, operator(c.Operator), right)
}

func (s *selection) refuseType(c *column) {
	advice := "test it only with IS NULL"
	if c.Enum || c.base.extension() {
		advice = "compare it only with text in single quotes"
	}
	s.err = cmp.Or(s.err, spec.Refuse("column %q, in where, has the type %s", c.Name, c.Type).Advise("%s", advice))
}

// userTyped returns the value's column if Postgres did not come with its type.
func (s *selection) userTyped(v filter.Value) *column {
	if name, ok := v.(filter.Column); ok {
		if c := s.column(name); c != nil && !c.base.builtIn() {
			return c
		}
	}
	return nil
}

// column finds a name as SQL reads it or, failing that, letter for letter, as a file's header has it.
func (s *selection) column(name filter.Column) *column {
	if s.columns[name.Name] == nil {
		name.Name = name.Written
	}
	found, err := s.find([]string{name.Name})
	if refusal, ok := errors.AsType[*spec.Refusal](err); ok {
		err = refusal.Advise("where takes names bare or in double quotes, and text in single quotes")
	} else if found[0].cell > 0 {
		err = spec.Refuse("column %q of this wide file cannot be used in where", name.Name).Advise("move it among the first columns")
	} else {
		return found[0]
	}
	s.err = cmp.Or(s.err, err)
	return nil
}

func (s *selection) value(node filter.Value) string {
	switch v := node.(type) {
	case filter.Column:
		if c := s.column(v); c != nil {
			return c.sql()
		}
		return ""
	case filter.Constant:
		if v.Null {
			return "NULL"
		} else if v.Type == "" {
			return s.bind(v, 0)
		}
		return s.bind(v, 0) + "::pg_catalog." + v.Type
	case filter.Now:
		return "pg_catalog.now()::pg_catalog." + v.Type
	case filter.Shift:
		return "(" + s.value(v.Time) + operator(v.Operator) + s.value(v.By) + ")"
	}
	panic(fmt.Sprintf("a value of type %T", node))
}

func (s *selection) bind(c filter.Constant, oid uint32) string {
	var text []byte
	if !c.Null {
		text = []byte(c.Text)
	}
	s.params, s.types = append(s.params, text), append(s.types, oid)
	return "$" + strconv.Itoa(len(s.params))
}
