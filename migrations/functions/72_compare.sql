-- Comparing two versions of a model.

-- two_runs is a FROM clause that pairs the rows of runs $1 and $2, as a and b. Without
-- the ORDER BY, Postgres before 16 misses that a run's rows come in key order.
CREATE OR REPLACE FUNCTION fiedler_private.two_runs(labels integer) RETURNS text
LANGUAGE sql STABLE
RETURN format('FROM (SELECT cluster, %1$s FROM fiedler_private.labels_%2$s WHERE run = $1 ORDER BY %1$s) a '
              'FULL JOIN (SELECT cluster, %1$s FROM fiedler_private.labels_%2$s WHERE run = $2 ORDER BY %1$s) b ON %3$s',
    fiedler_private.key_columns(cardinality(fiedler_private.key_types(labels))), labels, fiedler_private.same_key(labels));
CALL fiedler_private.allow('work', 'EXECUTE ON FUNCTION fiedler_private.two_runs, fiedler_private.key_columns');

-- count_moves counts the rows for each pair of clusters in two runs. Statistics know nothing
-- of a new run, and merging along the index is quickest, in constant memory.
CREATE OR REPLACE FUNCTION fiedler_private.count_moves(labels integer, from_run integer, to_run integer)
RETURNS TABLE (from_cluster integer, to_cluster integer, row_count bigint, unusable bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_hashjoin = off SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT a.cluster, b.cluster, count(*), count(b.k1) - count(b.cluster) %s GROUP BY 1, 2 ORDER BY 1, 2',
        fiedler_private.two_runs(labels))
    USING from_run, to_run;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.count_moves');

-- runs_to_compare finds two versions that the caller may read. The second is the current one for NULL.
CREATE OR REPLACE FUNCTION fiedler_private.runs_to_compare(model text, from_version integer, to_version integer,
    OUT labels integer, OUT from_run integer, OUT to_run integer)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.readable_model(model);
BEGIN
    SELECT r.labels, coalesce(to_version, r.version) INTO labels, to_version FROM fiedler_private.result r WHERE r.name = m.name;
    PERFORM fiedler_private.check_version(m, from_version), fiedler_private.check_version(m, to_version);
    IF fiedler_private.key_types(labels) IS NULL THEN
        RAISE undefined_column USING SCHEMA = 'fiedler', MESSAGE = format(
            'the labels of model "%s" lost their key when its type was dropped: fiedler.moves still has the counts', model);
    END IF;
    SELECT min(run) FILTER (WHERE version = from_version), min(run) FILTER (WHERE version = to_version) INTO from_run, to_run
    FROM fiedler_private.version WHERE model_id = m.id;
END $$;

CREATE OR REPLACE FUNCTION fiedler.compare(model text, from_version integer, to_version integer DEFAULT NULL)
RETURNS TABLE (from_cluster integer, to_cluster integer, row_count bigint)
LANGUAGE sql STABLE SECURITY DEFINER ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
    SELECT m.from_cluster, m.to_cluster, m.row_count
    FROM fiedler_private.runs_to_compare(model, from_version, to_version), fiedler_private.count_moves(labels, from_run, to_run) m
$$;
CALL fiedler_private.allow('read submit work', 'fiedler.compare');

-- moved_rows lists the rows that compare counts under two different clusters.
CREATE OR REPLACE FUNCTION fiedler.moved_rows(model text, from_version integer, to_version integer DEFAULT NULL)
RETURNS TABLE (row_key text, from_cluster integer, to_cluster integer)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10000 SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' SET DateStyle = 'ISO'
SET jit = off SET enable_hashjoin = off SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    runs record := fiedler_private.runs_to_compare(model, from_version, to_version);
    key text := fiedler_private.key_columns(cardinality(fiedler_private.key_types(runs.labels)));
BEGIN
    RETURN QUERY EXECUTE format(
        'SELECT CASE WHEN b.cluster IS NULL THEN concat((%s)) ELSE concat((%s)) END, a.cluster, b.cluster %s WHERE a.cluster IS DISTINCT FROM b.cluster',
        replace(key, 'k', 'a.k'), replace(key, 'k', 'b.k'), fiedler_private.two_runs(runs.labels)) USING runs.from_run, runs.to_run;
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler.moved_rows');

-- version_at finds, of the versions that are kept, the one that was last made current by a given time.
-- If all from before then have expired, it is the earliest that is left.
CREATE OR REPLACE FUNCTION fiedler.version_at(model text, at timestamptz) RETURNS integer
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.readable_model(model);
    found_version integer;
    earliest timestamptz;
BEGIN
    SELECT coalesce((array_agg(version ORDER BY since DESC) FILTER (WHERE since <= at))[1], (array_agg(version ORDER BY since) FILTER (
               WHERE since IS NOT NULL AND EXISTS (SELECT FROM fiedler_private.expired_version e WHERE e.model_id = m.id AND e.created_at <= at)))[1]),
        min(since) INTO found_version, earliest
    FROM fiedler_private.version, unnest(promoted_at || CASE WHEN held_back IS NULL THEN created_at END) since WHERE model_id = m.id;
    IF found_version IS NULL THEN
        RAISE no_data_found USING SCHEMA = 'fiedler', MESSAGE = format(
            'model "%s" keeps no version from %s or before: its earliest is from %s', model, date_trunc('second', at), date_trunc('second', earliest));
    END IF;
    RETURN found_version;
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler.version_at');
