-- Publishing is one statement, so that a worker that freezes cannot be left
-- holding a job's or a model's lock.

-- create_result records a result whose first run is the one that made its table.
CREATE OR REPLACE FUNCTION fiedler_private.create_result(j fiedler_private.job, model_id integer, run integer, key text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO fiedler_private.result
        (name, kind, model_id, owner, key, labels, run, version, row_count, request, job_id,
         relation, source, options, queue, timeout)
    VALUES (j.result, j.kind, model_id, j.owner, key, run, run, 0, 0, j.id, j.id, j.relation, j.source, j.options, j.queue, j.timeout);
END $$;

-- succeed comes last, and only then locks the job: until that, it can be cancelled without a wait.
CREATE OR REPLACE FUNCTION fiedler_private.succeed(j fiedler_private.job, run integer, version integer, held_back text, outcome jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM fiedler_private.loose_run l WHERE l.run = succeed.run AND l.job_id = j.id
        AND l.labels = (SELECT labels FROM fiedler_private.result WHERE name = j.result);
    IF NOT FOUND THEN
        RAISE SQLSTATE 'FD002' USING SCHEMA = 'fiedler', MESSAGE = 'the rows to publish are gone';
    END IF;
    PERFORM fiedler_private.provide_view(j.result);
    UPDATE fiedler_private.job SET state = 'succeeded', stage = NULL, progress = 1, error = NULL, lease_until = NULL,
        version = succeed.version, held_back = succeed.held_back, outcome = succeed.outcome, finished_at = clock_timestamp()
    WHERE id = j.id AND claim = j.claim AND state = 'running';
    IF NOT FOUND THEN
        RAISE SQLSTATE 'FD001' USING SCHEMA = 'fiedler', MESSAGE = 'the attempt no longer holds its job';
    END IF;
END $$;

-- publish_version stores a version, makes it current unless it is held back,
-- and ends the job. seen_next_cluster is the model's when the fit began.
CREATE OR REPLACE FUNCTION fiedler_private.publish_version(job bigint, claim integer, run integer, key text[], outcome jsonb,
    seen_next_cluster integer, previous_version integer, embedding_keys text[], embedding real[], saved_model bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job := fiedler_private.hold_job(job, claim);
    m fiedler_private.model;
    held_back text := outcome ->> 'held_back';
BEGIN
    SELECT * INTO m FROM fiedler_private.model WHERE name = j.model;
    IF m.next_cluster IS DISTINCT FROM seen_next_cluster THEN
        RAISE SQLSTATE 'FD002' USING SCHEMA = 'fiedler', MESSAGE = 'another job has given out cluster ids meanwhile';
    ELSIF NOT FOUND THEN
        INSERT INTO fiedler_private.model (name, owner) VALUES (j.model, j.owner) RETURNING * INTO m;
        PERFORM fiedler_private.create_result(j, m.id, run, key);
    ELSIF m.last_job > j.id THEN
        held_back := format('job %s was submitted later and has already published its version', m.last_job);
        outcome := outcome || jsonb_build_object('held_back', held_back);
    END IF;

    UPDATE fiedler_private.model SET last_version = last_version + 1,
        last_job = CASE WHEN held_back IS NULL THEN j.id ELSE last_job END,
        next_cluster = greatest(next_cluster,
            (SELECT max((c ->> 'cluster')::integer) + 1 FROM jsonb_array_elements(outcome -> 'clusters') c))
    WHERE id = m.id RETURNING * INTO m;
    INSERT INTO fiedler_private.version (model_id, version, previous_version, job_id, run, source, row_count, held_back,
        options, outcome, embedding_keys, embedding, saved_model, source_owner)
    VALUES (m.id, m.last_version, previous_version, j.id, run, j.source, (outcome ->> 'rows')::bigint, held_back,
        j.options, outcome, coalesce(embedding_keys, '{}'), coalesce(embedding, '{}'), saved_model, j.source_owner);
    IF held_back IS NULL THEN
        PERFORM fiedler_private.make_current(m, m.last_version, j.id);
    END IF;
    PERFORM fiedler_private.succeed(j, run, m.last_version, held_back, outcome);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.publish_version');

-- publish_classification shows a run in place of the result's rows. An
-- incremental run holds only changes, where a cluster of -1 deletes the key:
-- whichever are fewer, the changed rows or the others, are moved to join the rest.
-- seen_job is the job that had written the result when this one began.
CREATE OR REPLACE FUNCTION fiedler_private.publish_classification(job bigint, claim integer, run integer, key text[], outcome jsonb,
    seen_job bigint, model_id integer, version integer, incremental boolean, batches bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    j fiedler_private.job := fiedler_private.hold_job(job, claim);
    m fiedler_private.model;
    r fiedler_private.result;
    rows bigint := outcome ->> 'rows';
    unchanged bigint := rows - (outcome ->> 'scored')::bigint;
    shown integer := run;
    request bigint := coalesce(j.repeats, j.id);
    held_back text;
BEGIN
    SELECT * INTO m FROM fiedler_private.model WHERE id = model_id;
    SELECT * INTO r FROM fiedler_private.result WHERE name = j.result;
    -- A later request has put other rows here, which an earlier one must not replace.
    IF r.request > request AND (r.source <> j.source OR j.repeats IS NOT NULL AND (r.relation, r.options) <> (j.relation, j.options)) THEN
        held_back := format('job %s was submitted later and has already published its classification', r.request);
        PERFORM fiedler_private.succeed(j, run, version, held_back, outcome);
        INSERT INTO fiedler_private.loose_run (run, labels) VALUES (run, r.labels);
        RETURN;
    ELSIF m.id IS NULL OR r.job_id IS DISTINCT FROM seen_job THEN
        RAISE SQLSTATE 'FD002' USING SCHEMA = 'fiedler', MESSAGE = 'the result has changed meanwhile';
    ELSIF r.id IS NULL THEN
        PERFORM fiedler_private.create_result(j, m.id, run, key);
    ELSIF incremental AND unchanged * 2 > rows THEN
        PERFORM fiedler_private.merge_run(r, run);
        shown := r.run;
    ELSE
        IF incremental THEN
            PERFORM fiedler_private.complete_run(r, run, unchanged);
        END IF;
        INSERT INTO fiedler_private.loose_run (run, labels) VALUES (r.run, r.labels);
    END IF;
    UPDATE fiedler_private.result SET run = shown, version = version, row_count = rows, request = greatest(r.request, request),
        job_id = j.id, relation = j.relation, source = j.source, options = j.options, queue = j.queue, timeout = j.timeout,
        batches = batches, source_owner = j.source_owner, updated_at = clock_timestamp()
    WHERE name = j.result;
    PERFORM fiedler_private.succeed(j, run, version, NULL, outcome);
    -- The current version may have changed while this job ran.
    IF version <> (SELECT c.version FROM fiedler_private.result c WHERE c.name = m.name) THEN
        PERFORM fiedler_private.follow(m, j.id);
    END IF;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.publish_classification');

-- complete_run copies the result's unchanged rows into an incremental run.
-- Statistics take a new run for one row, which would make a nested loop look cheap.
CREATE OR REPLACE FUNCTION fiedler_private.complete_run(r fiedler_private.result, run integer, unchanged bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
DECLARE
    key text := fiedler_private.key_columns(cardinality(r.key));
BEGIN
    IF unchanged > 0 THEN
        EXECUTE format('
            INSERT INTO fiedler_private.labels_%1$s
            SELECT $2, cluster, %2$s, confidence, outlier, reason, hash FROM fiedler_private.labels_%1$s a
            WHERE run = $1 AND NOT EXISTS (SELECT FROM fiedler_private.labels_%1$s b WHERE run = $2 AND %3$s)',
            r.labels, key, fiedler_private.same_key(r.labels)) USING r.run, run;
    END IF;
    EXECUTE format('DELETE FROM fiedler_private.labels_%s WHERE run = $1 AND cluster = -1', r.labels) USING run;
END $$;

-- merge_run applies an incremental run to the result's rows.
CREATE OR REPLACE FUNCTION fiedler_private.merge_run(r fiedler_private.result, run integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
DECLARE
    key text := fiedler_private.key_columns(cardinality(r.key));
    same_key text := fiedler_private.same_key(r.labels);
BEGIN
    -- Statistics know nothing of a new run, so the planner is left no join to choose: each changed
    -- row costs one probe of the index. Where no index serves the key, the deletions cost one pass.
    EXECUTE format(CASE WHEN same_key LIKE '%ARRAY%'
        THEN 'DELETE FROM fiedler_private.labels_%1$s a USING fiedler_private.labels_%1$s b
              WHERE a.run = $1 AND b.run = $2 AND b.cluster = -1 AND %2$s'
        ELSE 'DELETE FROM fiedler_private.labels_%1$s WHERE ctid = ANY (ARRAY(
                  SELECT (SELECT ctid FROM fiedler_private.labels_%1$s a WHERE run = $1 AND %2$s)
                  FROM fiedler_private.labels_%1$s b WHERE run = $2 AND cluster = -1))' END,
        r.labels, same_key) USING r.run, run;
    EXECUTE format('
        WITH changed AS (DELETE FROM fiedler_private.labels_%1$s WHERE run = $2 RETURNING *)
        INSERT INTO fiedler_private.labels_%1$s
        SELECT $1, cluster, %2$s, confidence, outlier, reason, hash FROM changed WHERE cluster IS DISTINCT FROM -1
        ON CONFLICT (run, %2$s) DO UPDATE SET (cluster, confidence, outlier, reason, hash) =
            (excluded.cluster, excluded.confidence, excluded.outlier, excluded.reason, excluded.hash)',
        r.labels, key) USING r.run, run;
END $$;
