-- What workers call to write results. Each publishing step is one statement,
-- so that a worker that freezes cannot be left holding a job's or a model's lock.

-- key_columns lists k1 to kN, the names of the key in a label table.
CREATE FUNCTION fiedler_private.key_columns(n integer) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg('k' || i::text, ', ' ORDER BY i) FROM generate_series(1, n) i);

-- begin_attempt returns the model's current version and the job's result as
-- they stand, either of them NULL, and keeps that version from retention.
CREATE FUNCTION fiedler_private.begin_attempt(job bigint, claim integer, OUT current jsonb, OUT result jsonb)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job := fiedler_private.hold_job(job, claim);
BEGIN
    SELECT jsonb_build_object('model', m.id, 'version', v.version, 'next_cluster', m.next_cluster,
                              'bytes', octet_length(v.saved_model), 'names', fiedler_private.names_by_id(m.cluster_names))
    INTO current
    FROM fiedler_private.model m
    JOIN fiedler_private.result r ON r.name = m.name
    JOIN fiedler_private.version v ON (v.model_id, v.version) = (m.id, r.version)
    WHERE m.name = j.model;
    IF FOUND THEN
        UPDATE fiedler_private.job SET uses_version = (current ->> 'version')::integer WHERE id = j.id;
    END IF;
    SELECT to_jsonb(r) INTO result FROM fiedler_private.result r WHERE r.name = j.result;
    -- Nothing here matters after a crash, which ends the attempt.
    PERFORM set_config('synchronous_commit', 'off', true);
END $$;

-- index_labels gives a new label table its primary key.
CREATE FUNCTION fiedler_private.index_labels(labels integer, key_columns integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '256MB'
SET default_statistics_target = 10 AS $$
BEGIN
    EXECUTE format('ALTER TABLE fiedler_private.labels_%s ADD PRIMARY KEY (run, %s) WITH (fillfactor = 100)',
                   labels, fiedler_private.key_columns(key_columns));
    -- A reader who joins it at once needs statistics sooner than autovacuum brings them.
    IF pg_relation_size(format('fiedler_private.labels_%s', labels)) > 1e6 THEN
        EXECUTE format('ANALYZE fiedler_private.labels_%s', labels);
    END IF;
END $$;

CREATE FUNCTION fiedler_private.describe_key(key text[], types regtype[]) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT string_agg(format('%I %s', name, type), ', ' ORDER BY i) FROM unnest(key, types) WITH ORDINALITY k (name, type, i));

-- begin_run starts a run in the result's label table or, if there is no result
-- yet, in a new one. That has no index: building it after the load is quicker.
CREATE FUNCTION fiedler_private.begin_run(job bigint, claim integer, result text, key text[], type_names text[],
                                          OUT run integer, OUT labels integer)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_types regtype[] := ARRAY(SELECT name::regtype FROM unnest(type_names) name);
    r fiedler_private.result;
BEGIN
    SELECT * INTO r FROM fiedler_private.result WHERE name = begin_run.result;
    IF r.key <> key OR r.key_types <> key_types THEN
        RAISE datatype_mismatch USING MESSAGE = format(
            'fiedler_results.%I has the key (%s), but this job''s is (%s): keep the key''s names and types, or write to a new name',
            result, fiedler_private.describe_key(r.key, r.key_types), fiedler_private.describe_key(key, key_types));
    ELSIF cardinality(key) > 31 THEN
        RAISE too_many_columns USING MESSAGE = format('the key has %s columns, and 31 is the most: choose another key', cardinality(key));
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
    PERFORM fiedler_private.grant_to_workers(format('SELECT, INSERT, UPDATE, DELETE ON fiedler_private.labels_%s', run));
END $$;

-- create_result records a result whose first run is the one that made its table.
CREATE FUNCTION fiedler_private.create_result(j fiedler_private.job, model_id integer, run integer, key text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO fiedler_private.result
        (name, kind, model_id, owner, key, key_types, labels, run, version, row_count, job_id, relation, source, options, queue, timeout)
    VALUES (j.result, j.kind, model_id, j.owner, key,
            ARRAY(SELECT atttypid FROM pg_attribute
                  WHERE attrelid = format('fiedler_private.labels_%s', run)::regclass AND attname ~ '^k\d' ORDER BY attnum),
            run, run, 0, 0, j.id, j.relation, j.source, j.options, j.queue, j.timeout);
END $$;

-- provide_view makes a result's view if it has none; one that exists is never
-- replaced. It reads the shared tables through subqueries alone, so it needs no
-- security barrier, which would keep joins from using the index.
CREATE FUNCTION fiedler_private.provide_view(name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    r fiedler_private.result;
    own text[] := '{cluster, cluster_name, confidence, outlier, reason, version}';
BEGIN
    IF to_regclass(format('fiedler_results.%I', name)) IS NOT NULL THEN
        RETURN;
    END IF;
    SELECT * INTO r FROM fiedler_private.result WHERE result.name = provide_view.name;
    -- The key keeps its names, so that USING joins the right columns.
    FOR i IN 1..cardinality(own) LOOP
        WHILE own[i] = ANY (r.key) LOOP
            own[i] := 'fiedler_' || own[i];
        END LOOP;
    END LOOP;
    -- array_cat unpacks the names once rather than for each row.
    EXECUTE format($view$
        CREATE VIEW fiedler_results.%I (%s) AS
        SELECT %s, cluster, (SELECT array_cat(cluster_names, '{}') FROM fiedler_private.model WHERE id = %s)[cluster],
            confidence, outlier, reason::text, (SELECT version FROM fiedler_private.result WHERE id = %s)
        FROM fiedler_private.labels_%s WHERE run = (SELECT run FROM fiedler_private.result WHERE id = %5$s)$view$,
        name, (SELECT string_agg(quote_ident(c), ', ' ORDER BY i) FROM unnest(r.key || own) WITH ORDINALITY u (c, i)),
        fiedler_private.key_columns(cardinality(r.key)), r.model_id, r.id, r.labels);
    PERFORM fiedler_private.share(name, r.owner);
END $$;

-- hold_job locks a job and its model, provided that the claim still holds.
CREATE FUNCTION fiedler_private.hold_job(job bigint, claim integer) RETURNS fiedler_private.job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job;
BEGIN
    PERFORM fiedler_private.lock_model(model) FROM fiedler_private.job WHERE id = hold_job.job;
    SELECT * INTO j FROM fiedler_private.job h WHERE h.id = hold_job.job AND h.claim = hold_job.claim AND h.state = 'running' FOR UPDATE;
    IF NOT FOUND THEN
        RAISE SQLSTATE 'FD001' USING MESSAGE = 'the attempt no longer holds its job';
    END IF;
    PERFORM fiedler_private.check_target(j);
    RETURN j;
END $$;

CREATE FUNCTION fiedler_private.succeed(j fiedler_private.job, run integer, version integer, held_back text, outcome jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM fiedler_private.loose_run l WHERE l.run = succeed.run AND l.job_id = j.id;
    IF NOT FOUND THEN
        RAISE SQLSTATE 'FD002' USING MESSAGE = 'the rows to publish are gone';
    END IF;
    PERFORM fiedler_private.provide_view(j.result);
    UPDATE fiedler_private.job SET state = 'succeeded', stage = NULL, progress = 1, error = NULL, lease_until = NULL,
        version = succeed.version, held_back = succeed.held_back, outcome = succeed.outcome, finished_at = clock_timestamp()
    WHERE id = j.id;
END $$;

-- publish_version stores a version, makes it current unless it is held back,
-- and ends the job. seen_next_cluster is the model's when the fit began.
CREATE FUNCTION fiedler_private.publish_version(job bigint, claim integer, run integer, key text[], outcome jsonb,
    seen_next_cluster integer, previous_version integer, embedding_keys text[], embedding real[], saved_model bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job := fiedler_private.hold_job(job, claim);
    m fiedler_private.model;
    held_back text := outcome ->> 'held_back';
BEGIN
    SELECT * INTO m FROM fiedler_private.model WHERE name = j.model;
    IF m.next_cluster IS DISTINCT FROM seen_next_cluster THEN
        RAISE SQLSTATE 'FD002' USING MESSAGE = 'another job has given out cluster ids meanwhile';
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
        options, outcome, embedding_keys, embedding, saved_model)
    VALUES (m.id, m.last_version, previous_version, j.id, run, j.source, (outcome ->> 'rows')::bigint, held_back,
        j.options, outcome, coalesce(embedding_keys, '{}'), coalesce(embedding, '{}'), saved_model);
    IF held_back IS NULL THEN
        PERFORM fiedler_private.make_current(m, m.last_version, j.id);
    END IF;
    PERFORM fiedler_private.succeed(j, run, m.last_version, held_back, outcome);
END $$;

-- publish_classification shows a run in place of the result's rows or, when it
-- is incremental, merges it into them; a cluster of -1 there deletes the key.
-- seen_job is the job that had written the result when this one began.
CREATE FUNCTION fiedler_private.publish_classification(job bigint, claim integer, run integer, key text[], outcome jsonb,
    seen_job bigint, model_id integer, version integer, incremental boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    j fiedler_private.job := fiedler_private.hold_job(job, claim);
    m fiedler_private.model;
    r fiedler_private.result;
BEGIN
    SELECT * INTO m FROM fiedler_private.model WHERE id = model_id;
    SELECT * INTO r FROM fiedler_private.result WHERE name = j.result;
    IF m.id IS NULL OR r.job_id IS DISTINCT FROM seen_job THEN
        RAISE SQLSTATE 'FD002' USING MESSAGE = 'the result has changed meanwhile';
    ELSIF r.id IS NULL THEN
        PERFORM fiedler_private.create_result(j, m.id, run, key);
    ELSIF incremental THEN
        PERFORM fiedler_private.merge_run(r, run);
    ELSE
        INSERT INTO fiedler_private.loose_run (run, labels) VALUES (r.run, r.labels);
    END IF;
    UPDATE fiedler_private.result SET run = CASE WHEN incremental THEN r.run ELSE run END, version = version,
        row_count = (outcome ->> 'rows')::bigint,
        job_id = j.id, relation = j.relation, source = j.source, options = j.options, queue = j.queue, timeout = j.timeout,
        updated_at = clock_timestamp()
    WHERE name = j.result;
    PERFORM fiedler_private.succeed(j, run, version, NULL, outcome);
    -- The current version may have changed while this job ran.
    IF version <> (SELECT c.version FROM fiedler_private.result c WHERE c.name = m.name) THEN
        PERFORM fiedler_private.follow(m, j.id);
    END IF;
END $$;

CREATE FUNCTION fiedler_private.merge_run(r fiedler_private.result, run integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    key text := fiedler_private.key_columns(cardinality(r.key));
BEGIN
    -- Statistics know nothing of a new run, so neither statement leaves the
    -- planner a join to choose: each changed row costs one probe of the index.
    EXECUTE format('
        DELETE FROM fiedler_private.labels_%1$s WHERE ctid = ANY (ARRAY(
            SELECT (SELECT ctid FROM fiedler_private.labels_%1$s old WHERE run = $1 AND (%2$s) = (%3$s))
            FROM fiedler_private.labels_%1$s gone WHERE run = $2 AND cluster = -1))',
        r.labels, key, replace(key, 'k', 'gone.k')) USING r.run, run;
    EXECUTE format('
        WITH changed AS (DELETE FROM fiedler_private.labels_%1$s WHERE run = $2 RETURNING *)
        INSERT INTO fiedler_private.labels_%1$s
        SELECT $1, cluster, %2$s, confidence, outlier, reason, hash FROM changed WHERE cluster IS DISTINCT FROM -1
        ON CONFLICT (run, %2$s) DO UPDATE SET (cluster, confidence, outlier, reason, hash) =
            (excluded.cluster, excluded.confidence, excluded.outlier, excluded.reason, excluded.hash)',
        r.labels, key) USING r.run, run;
END $$;
