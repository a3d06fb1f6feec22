-- What workers call while they do a job.

CALL fiedler_private.allow('work', 'SELECT ON fiedler_private.model, fiedler_private.version, fiedler_private.result');
CALL fiedler_private.allow('work', 'SELECT, UPDATE ON fiedler_private.job, fiedler_private.loose_run');
CALL fiedler_private.allow('work', 'SELECT, INSERT, UPDATE ON fiedler_private.task, fiedler_private.part');

-- key_columns lists k1 to kN, the names of the key in a label table.
CREATE OR REPLACE FUNCTION fiedler_private.key_columns(n integer) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg('k' || i::text, ', ' ORDER BY i) FROM generate_series(1, n) i);

-- hold_job locks a job's model and returns the job, provided that the claim still holds.
CREATE OR REPLACE FUNCTION fiedler_private.hold_job(job bigint, claim integer) RETURNS fiedler_private.job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job;
BEGIN
    PERFORM fiedler_private.lock_model(model) FROM fiedler_private.job WHERE id = hold_job.job;
    SELECT * INTO j FROM fiedler_private.job h WHERE h.id = hold_job.job AND h.claim = hold_job.claim AND h.state = 'running';
    IF NOT FOUND THEN
        RAISE SQLSTATE 'FD001' USING SCHEMA = 'fiedler', MESSAGE = 'the attempt no longer holds its job';
    END IF;
    PERFORM fiedler_private.check_target(j);
    RETURN j;
END $$;

-- begin_attempt returns the model's current version and the job's result as
-- they stand, either of them NULL, and keeps that version from retention.
CREATE OR REPLACE FUNCTION fiedler_private.begin_attempt(job bigint, claim integer, OUT current jsonb, OUT result jsonb)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job := fiedler_private.hold_job(job, claim);
BEGIN
    SELECT jsonb_build_object('model', m.id, 'version', v.version, 'next_cluster', m.next_cluster,
                              'bytes', octet_length(v.saved_model), 'names', fiedler_private.names_by_id(m.cluster_names),
                              'same_source', v.source = j.source, 'in_use', fiedler_private.in_use(m), 'thresholds', m.thresholds)
    INTO current
    FROM fiedler_private.model m
    JOIN fiedler_private.result r ON r.name = m.name
    JOIN fiedler_private.version v ON (v.model_id, v.version) = (m.id, r.version)
    WHERE m.name = j.model;
    IF FOUND THEN
        UPDATE fiedler_private.job SET uses_version = (current ->> 'version')::integer WHERE id = j.id;
    END IF;
    SELECT to_jsonb(r) || jsonb_build_object('batches', encode(r.batches, 'base64')) INTO result
    FROM fiedler_private.result r WHERE r.name = j.result;
    -- Nothing here matters after a crash, which ends the attempt.
    PERFORM set_config('synchronous_commit', 'off', true);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.begin_attempt');

-- index_labels gives a new label table its primary key.
CREATE OR REPLACE FUNCTION fiedler_private.index_labels(labels integer, key_columns integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '256MB'
SET default_statistics_target = 10 AS $$
BEGIN
    EXECUTE format('ALTER TABLE fiedler_private.labels_%s ADD PRIMARY KEY (run, %s) WITH (fillfactor = 100)',
                   labels, fiedler_private.key_columns(key_columns));
    -- A reader who joins it at once needs statistics sooner than autovacuum brings them.
    IF pg_relation_size(format('fiedler_private.labels_%s', labels)) > 1e5 THEN
        EXECUTE format('ANALYZE fiedler_private.labels_%s', labels);
    END IF;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.index_labels');

CREATE OR REPLACE FUNCTION fiedler_private.describe_key(key text[], types regtype[]) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT string_agg(format('%I %s', name, type), ', ' ORDER BY i) FROM unnest(key, types) WITH ORDINALITY k (name, type, i));

-- begin_run starts a run in the result's label table or, if there is no result
-- yet, in a new one. That has no index: building it after the load is quicker.
CREATE OR REPLACE FUNCTION fiedler_private.begin_run(job bigint, claim integer, result text, key text[], type_names text[],
    OUT run integer, OUT labels integer)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_types regtype[] := ARRAY(SELECT name::regtype FROM unnest(type_names) name);
    r fiedler_private.result;
BEGIN
    SELECT * INTO r FROM fiedler_private.result WHERE name = begin_run.result;
    IF r.key <> key OR r.key_types <> key_types THEN
        RAISE datatype_mismatch USING SCHEMA = 'fiedler', MESSAGE = format(
            'fiedler_results.%I has the key (%s), but this job''s is (%s): keep the key''s names and types, or write to a new name',
            result, fiedler_private.describe_key(r.key, r.key_types), fiedler_private.describe_key(key, key_types));
    ELSIF cardinality(key) > 31 THEN
        RAISE too_many_columns USING SCHEMA = 'fiedler', MESSAGE = format('the key has %s columns, and 31 is the most: choose another key', cardinality(key));
    END IF;
    run := nextval('fiedler_private.loose_run_run_seq');
    labels := coalesce(r.labels, run);
    INSERT INTO fiedler_private.loose_run VALUES (run, labels, job, claim);
    IF r.id IS NOT NULL THEN
        RETURN;
    END IF;
    -- The bound on reason spares most tables a TOAST table. Truncation by vacuum would lock readers out.
    EXECUTE format(
        'CREATE TABLE fiedler_private.labels_%s (run integer NOT NULL, cluster integer, %s, confidence real, outlier boolean, '
        'reason varchar(400), hash bigint) WITH (vacuum_truncate = off)', run,
        (SELECT string_agg(format('k%s %s NOT NULL', i, format_type(t, -1)), ', ' ORDER BY i)
         FROM unnest(key_types) WITH ORDINALITY k (t, i)));
    -- A type's owner can pass its name to a domain, whose check would run as whoever writes the labels.
    IF EXISTS (SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
               WHERE attrelid = format('fiedler_private.labels_%s', run)::regclass
                   AND NOT (t.oid < 16384 OR typtype = 'e' OR typtype = 'b' AND typelem = 0)) THEN
        RAISE datatype_mismatch USING SCHEMA = 'fiedler', MESSAGE = 'the type of the key was replaced while the job ran: run the job again';
    END IF;
    PERFORM fiedler_private.withhold('fiedler_private.labels_' || run);
    PERFORM fiedler_private.grant_to_workers(format('SELECT, INSERT, UPDATE, DELETE ON fiedler_private.labels_%s', run));
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.begin_run');
