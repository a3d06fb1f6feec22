-- announce tells listeners of a job that is queued or has ended, and keeps an alert if it has ended badly.
CREATE OR REPLACE FUNCTION fiedler_private.announce() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    event text := CASE WHEN NEW.state = 'failed' THEN 'failed' WHEN NEW.held_back IS NOT NULL THEN 'held_back'
        WHEN NEW.outcome #> '{drift,refit}' = 'true' THEN 'drift' END;
BEGIN
    -- Any role can listen, so the payloads say nothing of the data.
    IF NEW.state = 'queued' THEN
        PERFORM pg_notify('fiedler_submitted', NEW.queue);
    ELSE
        PERFORM pg_notify('fiedler_jobs', CASE WHEN event <> NEW.state THEN json_build_object('id', NEW.id, 'state', NEW.state, event, true)
            ELSE json_build_object('id', NEW.id, 'state', NEW.state) END::text);
    END IF;
    IF event IS NOT NULL THEN
        INSERT INTO fiedler_private.alert (job_id, event) VALUES (NEW.id, event) ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END $$;
CALL fiedler_private.allow('work', 'SELECT, INSERT, UPDATE, DELETE ON fiedler_private.alert');
CREATE OR REPLACE TRIGGER announce AFTER INSERT OR UPDATE OF state ON fiedler_private.job
FOR EACH ROW WHEN (NEW.state <> 'running') EXECUTE FUNCTION fiedler_private.announce();

-- resolve turns a source as the caller wrote it into a schema and a name. It
-- runs as the caller, on their search path. The relation need not exist yet.
CREATE OR REPLACE FUNCTION fiedler_private.resolve(source text) RETURNS name[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    parts text[];
    relation name[];
BEGIN
    IF coalesce(source, '') = '' THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = 'the source is empty: name a table or a view';
    END IF;
    BEGIN
        parts := pg_catalog.parse_ident(source);
    EXCEPTION WHEN invalid_parameter_value THEN
        parts := ARRAY[source];
    END;
    IF pg_catalog.cardinality(parts) = 3 AND parts[1] = pg_catalog.current_database() THEN
        parts := parts[2:];
    ELSIF pg_catalog.cardinality(parts) > 2 THEN
        parts := ARRAY[source];
    END IF;

    -- As SQL reads it or, failing that, letter for letter: My Table needs no quotes.
    SELECT ARRAY[n.nspname, c.relname] INTO relation
    FROM (VALUES (1, CASE pg_catalog.cardinality(parts) WHEN 2 THEN parts[1] END, parts[pg_catalog.cardinality(parts)]),
                 (2, NULL, source),
                 (3, pg_catalog.split_part(source, '.', 1), pg_catalog.substr(source, pg_catalog.strpos(source, '.') + 1))
         ) reading (rank, schema, name)
    JOIN pg_catalog.pg_class c ON c.relname = reading.name::name
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE coalesce(n.nspname = reading.schema::name, pg_catalog.pg_table_is_visible(c.oid))
    ORDER BY rank LIMIT 1;
    IF FOUND THEN
        RETURN relation;
    ELSIF pg_catalog.cardinality(parts) = 2 THEN
        RETURN parts;
    END IF;
    RETURN ARRAY[coalesce(pg_catalog.current_schema(), 'public'), parts[1]::name];
END $$;
CALL fiedler_private.allow('submit', 'fiedler_private.resolve');

CREATE OR REPLACE FUNCTION fiedler_private.check_name(what text, name text, next_step text DEFAULT 'choose another') RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF coalesce(btrim(name), '') = '' THEN
        RAISE invalid_name USING SCHEMA = 'fiedler', MESSAGE = format('the %s name is empty: %s', what, next_step);
    ELSIF name ~ E'[\x01-\x1f\x7f]' THEN
        RAISE invalid_name USING SCHEMA = 'fiedler', MESSAGE = format('the %s name %s has a control character in it: %s', what, to_json(name), next_step);
    ELSIF octet_length(name) > 63 THEN
        RAISE name_too_long USING SCHEMA = 'fiedler', MESSAGE = format(
            'the %s name "%s" has %s bytes, and Postgres allows 63: %s', what, left(name, 200), octet_length(name), next_step);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION fiedler_private.parse_timeout(timeout text) RETURNS interval
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN timeout::interval;
EXCEPTION WHEN data_exception THEN
    RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format('the timeout "%s" is not a time: write it like "90s" or "2 hours"', timeout);
END $$;

-- adopt gives the installation's owner a model whose role has been dropped. That
-- role's schedules and classifications do not pass: they would run with more rights.
CREATE OR REPLACE FUNCTION fiedler_private.adopt(model text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE fiedler_private.model SET owner = fiedler_private.installer()
    WHERE name = adopt.model AND owner NOT IN (SELECT oid FROM pg_roles);
    UPDATE fiedler_private.result SET owner = fiedler_private.installer()
    WHERE name = adopt.model AND kind = 'cluster' AND owner NOT IN (SELECT oid FROM pg_roles);
END $$;

-- free_name returns wanted, or wanted_2 and so on: the first name that the
-- owner's result of this source can take without replacing anything else.
CREATE OR REPLACE FUNCTION fiedler_private.free_name(wanted text, owner regrole, kind text, model text, source text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    stem text := coalesce(nullif(btrim(regexp_replace(wanted, E'[\x01-\x1f\x7f]', '_', 'g')), ''), 'model');
    suffix text := '';
    n integer := 1;
    candidate text;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('fiedler name'), hashtext(stem));
    LOOP
        WHILE octet_length(stem || suffix) > 63 LOOP
            stem := left(stem, least(length(stem) - 1, 63));
        END LOOP;
        candidate := stem || suffix;
        EXIT WHEN NOT EXISTS (
            SELECT FROM (
                SELECT j.owner, j.kind, j.model, j.source FROM fiedler_private.job j
                WHERE j.result = candidate AND (j.state = 'queued' OR j.state = 'running')
                UNION ALL
                SELECT r.owner, r.kind, m.name, r.source
                FROM fiedler_private.result r JOIN fiedler_private.model m ON m.id = r.model_id WHERE r.name = candidate
            ) used
            WHERE (used.kind, used.model, used.source) <> (kind, coalesce(model, candidate), source)
                OR NOT pg_has_role(owner, used.owner, 'USAGE'));
        n := n + 1;
        suffix := '_' || n;
    END LOOP;
    RETURN candidate;
END $$;

-- check_target raises an error unless the job may write its result. It runs at
-- submission, at the start of each attempt, and again when the job publishes.
CREATE OR REPLACE FUNCTION fiedler_private.check_target(j fiedler_private.job) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model;
    r fiedler_private.result;
    next_step text := CASE j.kind WHEN 'cluster' THEN 'choose another model name' ELSE 'choose another name with "into"' END;
BEGIN
    SELECT * INTO m FROM fiedler_private.model WHERE name = j.model;
    IF j.kind = 'cluster' AND m.owner <> j.owner THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format('permission denied: model "%s" belongs to another role: %s', j.model, next_step);
    ELSIF m.id IS NOT NULL AND NOT fiedler_private.may_read(j.owner, m.owner) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: model "%s" belongs to another role: ask for the right "read"', j.model);
    END IF;
    PERFORM fiedler_private.check_same_hands(j, format('model "%s"', j.model), j.model_owner, m.owner);

    SELECT * INTO r FROM fiedler_private.result WHERE name = j.result;
    IF NOT FOUND THEN
        IF EXISTS (SELECT FROM pg_class WHERE relnamespace = 'fiedler_results'::regnamespace AND relname = j.result::name) THEN
            RAISE duplicate_table USING SCHEMA = 'fiedler', MESSAGE = format('fiedler_results.%I exists and is not a result: %s', j.result, next_step);
        END IF;
    ELSIF r.owner <> j.owner THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: fiedler_results.%I belongs to another role: %s', j.result, next_step);
    ELSIF r.kind <> j.kind OR r.model_id IS DISTINCT FROM m.id THEN
        RAISE duplicate_table USING SCHEMA = 'fiedler', MESSAGE = format('fiedler_results.%I already holds another result: %s', j.result, next_step);
    ELSIF j.kind = 'classify' AND r.source <> j.source AND NOT j.options ? 'into' THEN
        RAISE duplicate_table USING SCHEMA = 'fiedler', MESSAGE = format(
            'fiedler_results.%I holds the classification of %s: %s, or give that same name to replace it', j.result, r.source, next_step);
    END IF;
END $$;

-- submit checks and queues a job for the given role. Its other options are
-- validated in Go, by the worker.
CREATE OR REPLACE FUNCTION fiedler_private.submit(owner regrole, kind text, model text, relation name[], options jsonb,
    queue text, timeout interval, idempotency_key text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    j fiedler_private.job;
    earlier fiedler_private.job;
    imported fiedler_private.import;
    existing pg_class;
    default_name text;
    parent record;
BEGIN
    options := coalesce(nullif(options, 'null'), '{}');
    IF kind IS NULL OR kind NOT IN ('cluster', 'classify') THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format('the kind of job "%s" is unknown: use cluster or classify', kind);
    ELSIF jsonb_typeof(options) <> 'object' THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = 'the options must be a JSON object, such as {"k": 3}';
    ELSIF jsonb_typeof(options -> 'queue') NOT IN ('string', 'null') THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = 'the option "queue" must be text: name one queue';
    END IF;
    IF kind = 'cluster' AND options ->> 'within' <> '' THEN
        parent := fiedler_private.parent_of(owner, options ->> 'within');
        IF relation IS NULL THEN
            relation := fiedler_private.parents_relation(parent.model, parent.source, parent.job);
            j.source_owner := parent.source_owner;
        END IF;
        default_name := parent.model || '_' || parent.cluster;
        j.parent_owner := pg_get_userbyid(parent.owner);
    END IF;
    existing := fiedler_private.relation_named(relation);
    j.kind := kind;
    j.relation := relation;
    j.options := options - '{queue,timeout,idempotency_key}'::text[];
    j.queue := coalesce(queue, options ->> 'queue', 'default');
    j.timeout := coalesce(timeout, fiedler_private.parse_timeout(options ->> 'timeout'));
    j.idempotency_key := coalesce(idempotency_key, options ->> 'idempotency_key');
    PERFORM fiedler_private.check_name('queue', j.queue);
    IF j.timeout NOT BETWEEN '1 millisecond' AND '1 year' THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format('the timeout is %s: give a positive time up to a year, or none', j.timeout);
    ELSIF octet_length(j.idempotency_key) NOT BETWEEN 1 AND 1000 THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = 'an idempotency key must have from 1 to 1000 bytes';
    END IF;

    j.source_owner := coalesce(j.source_owner, pg_get_userbyid(coalesce(existing.relowner, CASE relation[1] WHEN 'fiedler_imports' THEN owner::oid END)));
    SELECT * INTO imported FROM fiedler_private.import i
    WHERE relation[1] = 'fiedler_imports' AND i.relation = relation[2] AND i.owner = j.source_owner;
    j.source := coalesce(imported.source, format('%I.%I', relation[1], relation[2]));
    IF kind = 'cluster' THEN
        j.model := coalesce(model, fiedler_private.free_name(coalesce(default_name, imported.name, relation[2]), owner, kind, NULL, j.source));
        j.result := j.model;
    ELSE
        j.model := model;
        j.result := coalesce(options ->> 'into', CASE WHEN imported.name IS NULL THEN model || '_' || relation[2]
            ELSE fiedler_private.free_name(model || '_' || imported.name, owner, kind, model, j.source) END);
    END IF;
    PERFORM fiedler_private.check_name('model', j.model);
    PERFORM fiedler_private.check_name('result', j.result, 'choose another with "into"');

    IF kind = 'cluster' AND pg_has_role(owner, fiedler_private.installer(), 'USAGE') THEN
        PERFORM fiedler_private.adopt(j.model);
    END IF;
    -- A member who updates a role's result acts as that role, which will see it.
    j.owner := coalesce((SELECT r.owner FROM fiedler_private.result r
                         WHERE r.name = j.result AND pg_has_role(owner, r.owner, 'USAGE')), owner);
    PERFORM fiedler_private.check_target(j);
    j.model_owner := (SELECT pg_get_userbyid(m.owner) FROM fiedler_private.model m WHERE m.name = j.model);
    IF existing.oid IS NOT NULL THEN
        PERFORM fiedler_private.check_source(j, existing.oid);
    END IF;
    IF j.parent_owner IS NOT NULL THEN
        PERFORM fiedler_private.check_parent(j);
    END IF;

    IF j.idempotency_key IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock(hashtext('fiedler idempotency'), hashtext(j.owner || j.idempotency_key));
        SELECT * INTO earlier FROM fiedler_private.job e WHERE e.owner = j.owner AND e.idempotency_key = j.idempotency_key;
        IF (earlier.kind, earlier.model, earlier.source, earlier.options) = (j.kind, j.model, j.source, j.options) THEN
            RETURN earlier.id;
        ELSIF FOUND THEN
            RAISE unique_violation USING SCHEMA = 'fiedler', MESSAGE = format(
                'idempotency key "%s" was used for job %s, which asked for something else: use another key', j.idempotency_key, earlier.id);
        END IF;
    END IF;
    INSERT INTO fiedler_private.job AS new (kind, model, owner, relation, source, result, options, queue, timeout, idempotency_key,
        source_owner, model_owner, parent_owner)
    VALUES (j.kind, j.model, j.owner, j.relation, j.source, j.result, j.options, j.queue, j.timeout, j.idempotency_key,
        j.source_owner, j.model_owner, j.parent_owner)
    RETURNING new.id INTO j.id;
    RETURN j.id;
END $$;

-- resubmit submits a stored request again. Its names must still mean what they did:
-- the result's is checked here, and the source's and the models' by the attempt.
CREATE OR REPLACE FUNCTION fiedler_private.resubmit(j fiedler_private.job) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    made fiedler_private.job;
BEGIN
    made.id := fiedler_private.submit(j.owner, j.kind, j.model, j.relation, j.options, j.queue, j.timeout, NULL);
    UPDATE fiedler_private.job SET source_owner = coalesce(j.source_owner, source_owner), model_owner = coalesce(j.model_owner, model_owner),
        parent_owner = coalesce(j.parent_owner, parent_owner)
    WHERE id = made.id RETURNING * INTO made;
    PERFORM fiedler_private.check_same_hands(j, format('fiedler_results.%I', made.result), pg_get_userbyid(j.owner), made.owner);
    RETURN made.id;
END $$;

CREATE OR REPLACE FUNCTION fiedler_private.submit_as_caller(kind text, model text, relation name[], options jsonb,
    queue text, timeout interval, idempotency_key text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fiedler_private.require('submit');
    RETURN fiedler_private.submit(fiedler_private.caller(), kind, model, relation, options, queue, timeout, idempotency_key);
END $$;
CALL fiedler_private.allow('submit', 'fiedler_private.submit_as_caller');

CREATE OR REPLACE FUNCTION fiedler.cluster(model text, source text, options jsonb DEFAULT '{}', queue text DEFAULT NULL,
    timeout interval DEFAULT NULL, idempotency_key text DEFAULT NULL) RETURNS bigint
LANGUAGE sql
RETURN fiedler_private.submit_as_caller('cluster', model,
    CASE WHEN source <> '' OR coalesce(options ->> 'within', '') = '' THEN fiedler_private.resolve(source) END, options, queue, timeout, idempotency_key);
CALL fiedler_private.allow('submit', 'fiedler.cluster');

CREATE OR REPLACE FUNCTION fiedler.classify(model text, source text, options jsonb DEFAULT '{}', queue text DEFAULT NULL,
    timeout interval DEFAULT NULL, idempotency_key text DEFAULT NULL) RETURNS bigint
LANGUAGE sql
RETURN fiedler_private.submit_as_caller('classify', model, fiedler_private.resolve(source), options, queue, timeout, idempotency_key);
CALL fiedler_private.allow('submit', 'fiedler.classify');

CREATE OR REPLACE FUNCTION fiedler_private.own_job(id bigint) RETURNS fiedler_private.job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job;
BEGIN
    PERFORM fiedler_private.require('submit');
    SELECT * INTO j FROM fiedler_private.job WHERE job.id = own_job.id;
    IF NOT FOUND THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', MESSAGE = format('there is no job %s: fiedler jobs lists them', id);
    ELSIF NOT fiedler_private.acts_for(fiedler_private.caller(), j.owner) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format('permission denied: job %s belongs to another role', id);
    END IF;
    RETURN j;
END $$;

-- cancel ends a job at once; its worker stops when it learns that. It returns
-- false if the job had already ended.
CREATE OR REPLACE FUNCTION fiedler.cancel(job bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fiedler_private.own_job(job);
    UPDATE fiedler_private.job j SET state = 'cancelled', stage = NULL, lease_until = NULL, finished_at = clock_timestamp()
    WHERE j.id = cancel.job AND j.state IN ('queued', 'running');
    RETURN FOUND;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.cancel');

-- retry makes a new job, since a job ends only once.
CREATE OR REPLACE FUNCTION fiedler.retry(job bigint) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job := fiedler_private.own_job(job);
BEGIN
    IF j.state NOT IN ('failed', 'cancelled') THEN
        RAISE object_not_in_prerequisite_state USING SCHEMA = 'fiedler', MESSAGE = format(
            'the state of job %s is %s: only a failed or cancelled job can be retried', job, j.state);
    END IF;
    RETURN fiedler_private.resubmit(j);
END $$;
CALL fiedler_private.allow('submit', 'fiedler.retry');
