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
	stored := s.base.result
	if stored == nil || len(keys.Ends) == 0 {
		return make([]int32, len(keys.Ends)), nil
	}
	tx, err := s.pool.BeginTx(ctx, pgx.TxOptions{})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(ctx)
	arrays, arrayTypes, err := keyArrays(ctx, tx.Conn(), stored, keys)
	if err != nil {
		return nil, err
	}
	n := len(stored.Key)
	const binaryFormat = 1
	rows := tx.Conn().PgConn().ExecParams(ctx, fmt.Sprintf(`
		SELECT coalesce((SELECT cluster FROM %s WHERE run = %d AND %s), 0)
		FROM ROWS FROM (%s) WITH ORDINALITY wanted (%s, place) ORDER BY place`,
		labelTable(stored.Labels).Sanitize(), stored.Run, keyList(n, "k%d = w%[1]d", " AND "),
		keyList(n, "pg_catalog.unnest($%d)", ", "), keyList(n, "w%d", ", ")),
		arrays, arrayTypes, []int16{binaryFormat}, []int16{binaryFormat})
	clusters := make([]int32, 0, len(keys.Ends))
	for rows.NextRow() {
		clusters = append(clusters, int32(binary.BigEndian.Uint32(rows.Values()[0])))
	}
	_, err = rows.Close()
	// Keys that do not decode have another type, which Begin refuses in plain words.
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && (strings.HasPrefix(e.Code, classBadData) || e.Code == codeShortMessage) {
		return make([]int32, len(keys.Ends)), nil
	}
	return clusters, explain(err)
}

// keyArrays encodes each column of the keys as a binary array, and gives the arrays' types.
func keyArrays(ctx context.Context, conn *pgx.Conn, stored *storedResult, keys table.Blobs) (arrays [][]byte, types []uint32, err error) {
	var element, array uint32
	rows, _ := conn.Query(ctx, `
		SELECT t.oid, typarray FROM fiedler_private.result, pg_catalog.unnest(key_types) WITH ORDINALITY k (type, place)
		JOIN pg_catalog.pg_type t ON t.oid = type::oid WHERE labels = $1 ORDER BY place`, stored.Labels)
	_, err = pgx.ForEachRow(rows, []any{&element, &array}, func() error {
		// Dimensions, flags, element type, length and lower bound.
		header, err := binary.Append(nil, binary.BigEndian, []uint32{1, 0, element, uint32(len(keys.Ends)), 1})
		arrays, types = append(arrays, header), append(types, array)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for i := range keys.Ends {
		fields := source.KeyFields(keys.At(i))
		if len(fields) != len(arrays) {
			return nil, nil, errors.New("the keys do not have the columns of the current version's")
		}
		for j, field := range fields {
			arrays[j] = append(binary.BigEndian.AppendUint32(arrays[j], uint32(len(field))), field...)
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
	// Statistics know nothing of the new run. Merging along the index is quickest, in constant memory.
	batch.Queue(`SELECT set_config('enable_hashjoin', 'off', true), set_config('enable_seqscan', 'off', true),
		set_config('enable_bitmapscan', 'off', true)`)
	batch.Queue(fmt.Sprintf(`
		SELECT coalesce(old.cluster, 0), coalesce(new.cluster, 0), count(*)
		FROM (SELECT cluster, %[2]s FROM %[1]s WHERE run = $1 ORDER BY %[2]s) old
		FULL JOIN (SELECT cluster, %[2]s FROM %[1]s WHERE run = $2 ORDER BY %[2]s) new USING (%[2]s)
		GROUP BY 1, 2 ORDER BY 1, 2`, labelTable(s.run.labels).Sanitize(), keyList(s.run.keyColumns, "k%d", ", ")),
		s.base.result.Run, s.run.id,
	).Query(func(rows pgx.Rows) error {
		moves, err = pgx.CollectRows(rows, pgx.RowToStructByPos[jobs.Move])
		return err
	})
	err = s.pool.Send(ctx, batch)
	return moves, explain(err)
}
