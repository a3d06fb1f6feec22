-- What workers call while they do a job.

CALL fiedler_private.allow('work', 'SELECT ON fiedler_private.model, fiedler_private.version, fiedler_private.result');
CALL fiedler_private.allow('work', 'SELECT, UPDATE ON fiedler_private.job, fiedler_private.loose_run');
CALL fiedler_private.allow('work', 'SELECT, INSERT, UPDATE ON fiedler_private.task, fiedler_private.part');

-- hold_job locks a job's model and returns the job, provided that the claim still holds.
CREATE OR REPLACE FUNCTION fiedler_private.hold_job(job bigint, claim integer) RETURNS fiedler_private.job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job;
BEGIN
    PERFORM fiedler_private.require('work');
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
                              'same_source', (v.source, v.options -> 'where', v.options -> 'within')
                                  IS NOT DISTINCT FROM (j.source, j.options -> 'where', j.options -> 'within'),
                              'in_use', fiedler_private.in_use(m), 'thresholds', m.thresholds)
    INTO current
    FROM fiedler_private.model m
    JOIN fiedler_private.result r ON r.name = m.name
    JOIN fiedler_private.version v ON (v.model_id, v.version) = (m.id, r.version)
    WHERE m.name = j.model;
    IF FOUND THEN
        UPDATE fiedler_private.job SET uses_version = (current ->> 'version')::integer WHERE id = j.id;
    END IF;
    UPDATE fiedler_private.job SET source_owner = pg_get_userbyid((fiedler_private.relation_named(relation)).relowner)
    WHERE id = j.id AND source_owner IS NULL;
    SELECT to_jsonb(r) || jsonb_build_object('batches', encode(r.batches, 'base64'), 'same_key', fiedler_private.same_key(r.labels), 'key_types', (
        SELECT jsonb_agg(jsonb_build_object('element', t.oid::bigint, 'array', typarray::bigint) ORDER BY i)
        FROM unnest(fiedler_private.key_types(r.labels)) WITH ORDINALITY k (type, i) JOIN pg_type t ON t.oid = type))
    INTO result FROM fiedler_private.result r WHERE r.name = j.result;
    -- Nothing here matters after a crash, which ends the attempt.
    PERFORM set_config('synchronous_commit', 'off', true);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.begin_attempt');

CREATE OR REPLACE FUNCTION fiedler_private.describe_key(key text[], types regtype[]) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT string_agg(concat_ws(' ', quote_ident(name), type), ', ' ORDER BY i) FROM unnest(key, types) WITH ORDINALITY k (name, type, i));

-- begin_run starts a run in the result's label table. That is a new one if there is no result yet, or its key has another type.
CREATE OR REPLACE FUNCTION fiedler_private.begin_run(job bigint, claim integer, result text, key text[], type_names text[],
    OUT run integer, OUT labels integer)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_types regtype[] := ARRAY(SELECT name::regtype FROM unnest(type_names) name);
    r fiedler_private.result;
    stored regtype[];
    mismatch text;
BEGIN
    PERFORM fiedler_private.hold_job(job, claim);
    SELECT * INTO r FROM fiedler_private.result WHERE name = begin_run.result;
    stored := CASE WHEN FOUND THEN fiedler_private.key_types(r.labels) END;
    mismatch := format('fiedler_results.%I has the key (%s), but this job''s is (%s): keep the key''s names and types, or write to a new name',
        result, fiedler_private.describe_key(r.key, stored), fiedler_private.describe_key(key, key_types));
    IF r.key <> key OR stored <> key_types AND NOT (SELECT bool_and(fiedler_private.same_kind(old, new)) FROM unnest(stored, key_types) k (old, new)) THEN
        RAISE datatype_mismatch USING SCHEMA = 'fiedler', MESSAGE = mismatch;
    ELSIF cardinality(key) > 31 THEN
        RAISE too_many_columns USING SCHEMA = 'fiedler', MESSAGE = format('the key has %s columns, and 31 is the most: choose another key', cardinality(key));
    END IF;
    run := nextval('fiedler_private.loose_run_run_seq');
    labels := coalesce(r.labels, run);
    IF r.id IS NULL THEN
        PERFORM fiedler_private.create_labels(labels, key_types);
    ELSIF stored IS DISTINCT FROM key_types THEN
        -- This job may never go live, so the next must be able to change the type back.
        BEGIN
            labels := fiedler_private.rekey(r, key_types);
        EXCEPTION WHEN numeric_value_out_of_range THEN
            RAISE datatype_mismatch USING SCHEMA = 'fiedler', MESSAGE = mismatch;
        END;
    END IF;
    INSERT INTO fiedler_private.loose_run VALUES (run, labels, job, claim);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.begin_run');
