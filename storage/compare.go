package storage

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// CurrentLabels implements [jobs.Sink].
func (s *Session) CurrentLabels(ctx context.Context, keys table.Blobs) ([]int32, error) {
	stored, absent := s.base.result, make([]int32, len(keys.Ends))
	if stored == nil || stored.SameKey == "" || len(keys.Ends) == 0 {
		return absent, nil
	}
	arrays, arrayTypes, err := keyArrays(stored, keys)
	if err != nil {
		return nil, err
	}
	n := len(arrays)
	wanted := fmt.Sprintf(`ROWS FROM (%s) WITH ORDINALITY b (%s, place)`, keyList(n, "unnest($%d)"), keyList(n, "k%d"))
	labels, match := labelTable(stored.Labels).Sanitize(), fmt.Sprintf(`run = %d AND %s`, stored.Run, stored.SameKey)
	sql := fmt.Sprintf(`SELECT coalesce((SELECT cluster FROM %s a WHERE %s), 0) FROM %s ORDER BY place`, labels, match, wanted)
	if strings.Contains(stored.SameKey, "ARRAY") { // No index serves that, so one join is quicker than a search for each key.
		sql = fmt.Sprintf(`SELECT coalesce(cluster, 0) FROM %s LEFT JOIN %s a ON %s ORDER BY place`, wanted, labels, match)
	}

	tx, err := s.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: `SET LOCAL enable_nestloop = off; SET LOCAL jit = off`})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(ctx)
	format := []int16{pgx.BinaryFormatCode}
	rows := tx.Conn().PgConn().ExecParams(ctx, sql, arrays, arrayTypes, format, format)
	clusters := make([]int32, 0, len(keys.Ends))
	for rows.NextRow() {
		clusters = append(clusters, int32(binary.BigEndian.Uint32(rows.Values()[0])))
	}
	_, err = rows.Close()
	// Keys that do not decode have another type, which Begin converts the labels to or refuses.
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && (strings.HasPrefix(e.Code, classBadData) || e.Code == codeShortMessage) {
		return absent, nil
	}
	return clusters, explain(err)
}

// keyArrays encodes each column of the keys as a binary array, and gives the arrays' types.
func keyArrays(stored *storedResult, keys table.Blobs) (arrays [][]byte, types []uint32, err error) {
	for _, t := range stored.KeyTypes {
		arrays, types = append(arrays, source.ArrayHeader(t.Element, len(keys.Ends))), append(types, t.Array)
	}
	for i := range keys.Ends {
		fields := source.KeyFields(keys.At(i))
		if len(fields) != len(arrays) {
			return nil, nil, errors.New("the keys do not have the columns of the current version's")
		}
		for j, field := range fields {
			arrays[j] = source.AppendField(arrays[j], field)
		}
	}
	return arrays, types, nil
}

// Moves implements [jobs.Sink].
func (s *Session) Moves(ctx context.Context) (moves []jobs.Move, err error) {
	if s.base.result == nil {
		return nil, nil
	}
	batch := longBatch()
	batch.Queue(`SELECT coalesce(from_cluster, 0), coalesce(to_cluster, 0), row_count, unusable
		FROM fiedler_private.count_moves($1, $2, $3) ORDER BY 1, 2`,
		s.run.labels, s.base.result.Run, s.run.id,
	).Query(func(rows pgx.Rows) error {
		moves, err = pgx.CollectRows(rows, pgx.RowToStructByPos[jobs.Move])
		return err
	})
	err = s.pool.Send(ctx, batch)
	return moves, explain(err)
}
