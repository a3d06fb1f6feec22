CREATE OR REPLACE VIEW fiedler.jobs WITH (security_barrier) AS
SELECT id, kind, model, state, stage, progress, attempts, error, created_at, started_at, finished_at,
    source, result, version, held_back, options, outcome, queue, timeout, idempotency_key, follows, worker, owner, refusal
FROM fiedler_private.job
WHERE pg_has_role(owner, 'USAGE') AND (owner, owner_mark) NOT IN (TABLE fiedler_private.stray_role)
    OR EXISTS (SELECT FROM fiedler_private.sees_all);
CALL fiedler_private.allow('read submit work', 'fiedler.jobs');

CREATE OR REPLACE VIEW fiedler.results WITH (security_barrier) AS
SELECT r.name AS result, r.kind, m.name AS model, r.version, r.source, r.key, r.row_count, r.job_id AS job, r.updated_at, r.owner
FROM fiedler_private.result r JOIN fiedler_private.model m ON m.id = r.model_id
WHERE pg_has_role(r.owner, 'USAGE') AND (r.owner, r.owner_mark) NOT IN (TABLE fiedler_private.stray_role)
    OR EXISTS (SELECT FROM fiedler_private.sees_all);
CALL fiedler_private.allow('read submit work', 'fiedler.results');

-- The barrier behind every view of versions.
CREATE OR REPLACE VIEW fiedler_private.visible_version WITH (security_barrier) AS
SELECT m.name AS model, m.owner, m.cluster_names, v.version = r.version AS is_current, r.key, v.*
FROM fiedler_private.model m
JOIN fiedler_private.result r ON r.name = m.name
JOIN fiedler_private.version v ON v.model_id = m.id
WHERE pg_has_role(m.owner, 'USAGE') AND (m.owner, m.owner_mark) NOT IN (TABLE fiedler_private.stray_role)
    OR EXISTS (SELECT FROM fiedler_private.sees_all);

CREATE OR REPLACE VIEW fiedler.models AS
SELECT model, version, is_current, (outcome ->> 'k')::integer AS k, row_count, options,
    outcome -> 'parameters' AS parameters, outcome -> 'quality' AS quality, outcome -> 'candidates' AS candidates,
    held_back, previous_version, source, key, job_id AS job, created_at, owner, outcome,
    outcome #>> '{parent,model}' AS parent_model, (outcome #>> '{parent,version}')::integer AS parent_version,
    (outcome #>> '{parent,cluster}')::integer AS parent_cluster
FROM fiedler_private.visible_version;
CALL fiedler_private.allow('read submit work', 'fiedler.models');

-- The same for the views that also show the versions that have expired.
CREATE OR REPLACE VIEW fiedler_private.visible_outcome WITH (security_barrier) AS
SELECT model, version, previous_version, created_at, is_current, cluster_names, outcome FROM fiedler_private.visible_version
UNION ALL
SELECT m.name, e.version, e.previous_version, e.created_at, false, m.cluster_names, e.outcome
FROM fiedler_private.visible_model m JOIN fiedler_private.expired_version e ON e.model_id = m.id;

CREATE OR REPLACE VIEW fiedler.clusters AS
SELECT model, version, cluster, cluster_names[cluster] AS name, size, profile ->> 'summary' AS profile,
    profile -> 'traits' AS traits, profile -> 'typical' AS typical_rows, (profile ->> 'outliers')::bigint AS outliers, is_current,
    stability, (profile ->> 'nearest')::integer AS nearest_cluster, profile ->> 'contrast' AS contrast, created_at
FROM fiedler_private.visible_outcome,
    jsonb_to_recordset(outcome -> 'clusters') c (cluster integer, size bigint, profile jsonb, stability double precision);
CALL fiedler_private.allow('read submit work', 'fiedler.clusters');

CREATE OR REPLACE VIEW fiedler.eigenvalues AS
SELECT model, version, rank::integer, value::double precision
FROM fiedler_private.visible_version,
    jsonb_array_elements_text(nullif(outcome -> 'eigenvalues', 'null')) WITH ORDINALITY e (value, rank);
CALL fiedler_private.allow('read submit work', 'fiedler.eigenvalues');

-- The versions whose rows a function lists. The planner has no statistics behind
-- a barrier, so it takes any join on model and version for a single row, and then
-- calls the function again for each real one. These conditions are always true,
-- but have it expect one version here, and so all the function's rows in a join.
CREATE OR REPLACE VIEW fiedler_private.listed_version WITH (security_barrier) AS
SELECT * FROM fiedler_private.visible_version WHERE model_id + 0 = model_id AND version + 0 = version AND run + 0 = run;

-- A function, so that the planner expects a sample's worth of rows.
CREATE OR REPLACE FUNCTION fiedler_private.embedding(keys text[], flat real[]) RETURNS TABLE (row_key text, coordinates real[])
LANGUAGE plpgsql IMMUTABLE ROWS 5000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    width integer := cardinality(flat) / greatest(cardinality(keys), 1);
BEGIN
    RETURN QUERY SELECT key, flat[(i - 1) * width + 1 : i * width] FROM unnest(keys) WITH ORDINALITY k (key, i);
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.embedding');

CREATE OR REPLACE VIEW fiedler.embedding AS
SELECT model, version, e.*, is_current
FROM fiedler_private.listed_version, fiedler_private.embedding(embedding_keys, embedding) e;
CALL fiedler_private.allow('read submit work', 'fiedler.embedding');

CREATE OR REPLACE VIEW fiedler.history AS
SELECT model, version, previous_version, event, coalesce("from", '{}') AS from_clusters, coalesce("to", '{}') AS to_clusters,
    text AS description, created_at
FROM fiedler_private.visible_outcome,
    jsonb_to_recordset(nullif(outcome #> '{history,events}', 'null')) h (event text, "from" integer[], "to" integer[], text text);
CALL fiedler_private.allow('read submit work', 'fiedler.history');

CREATE OR REPLACE VIEW fiedler.moves AS
SELECT model, version, previous_version, nullif("from", 0) AS from_cluster, nullif("to", 0) AS to_cluster, rows AS row_count,
    coalesce((outcome #>> '{history,estimated}')::boolean, false) AS estimated, created_at
FROM fiedler_private.visible_outcome,
    jsonb_to_recordset(nullif(outcome #> '{history,moves}', 'null')) m ("from" integer, "to" integer, rows bigint);
CALL fiedler_private.allow('read submit work', 'fiedler.moves');

CREATE OR REPLACE VIEW fiedler.drift AS
SELECT id AS job, model, version, source, result, finished_at, (outcome ->> 'rows')::bigint AS row_count, d.*
FROM fiedler.jobs, jsonb_to_record(outcome -> 'drift') d (
    refit boolean, verdict text, outlier_share double precision, fitted_outlier_share double precision,
    share_change double precision, columns jsonb, against text)
WHERE kind = 'classify' AND state = 'succeeded';
CALL fiedler_private.allow('read submit work', 'fiedler.drift');

-- labels spells a version's keys with their types' output functions: a cast could be a user's.
-- A key whose type has been dropped is NULL.
CREATE OR REPLACE FUNCTION fiedler_private.labels(model_id integer, run integer)
RETURNS TABLE (row_key text, cluster integer, confidence real, outlier boolean, reason text)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 100000
SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET work_mem = '64MB' SET jit = off AS $$
DECLARE
    r fiedler_private.result;
BEGIN
    PERFORM fiedler_private.check_caller('read submit work');
    SELECT * INTO r FROM fiedler_private.result WHERE result.model_id = labels.model_id AND kind = 'cluster';
    IF FOUND AND fiedler_private.may_read(fiedler_private.caller(), fiedler_private.true_owner(r.owner, r.owner_mark)) THEN
        RETURN QUERY EXECUTE format(
            'SELECT %s, cluster, confidence, outlier, reason::text FROM fiedler_private.labels_%s WHERE run = $1',
            coalesce('concat((' || fiedler_private.key_columns(cardinality(fiedler_private.key_types(r.labels))) || '))', 'NULL::text'), r.labels) USING run;
    END IF;
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.labels');

CREATE OR REPLACE VIEW fiedler.labels AS
SELECT model, version, l.*, is_current FROM fiedler_private.listed_version v, fiedler_private.labels(v.model_id, v.run) l;
CALL fiedler_private.allow('read submit work', 'fiedler.labels');
