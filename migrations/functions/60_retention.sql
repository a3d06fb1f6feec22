CALL fiedler_private.allow('read submit work', 'fiedler.retention');

-- Workers apply a new retention at once, since a full disk may be waiting for it. No queue's name is empty.
CREATE OR REPLACE FUNCTION fiedler_private.announce_retention() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_notify('fiedler_submitted', '');
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER announce AFTER UPDATE ON fiedler.retention EXECUTE FUNCTION fiedler_private.announce_retention();
CREATE OR REPLACE TRIGGER announce AFTER UPDATE OF keep_versions, keep_months ON fiedler_private.model
EXECUTE FUNCTION fiedler_private.announce_retention();

-- set_retention gives a model a retention of its own. NULL follows fiedler.retention.
CREATE OR REPLACE FUNCTION fiedler.set_retention(model text, versions integer DEFAULT NULL, months integer DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.own_model(model);
BEGIN
    IF versions < 1 OR months NOT BETWEEN 0 AND 1200 THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = 'a model keeps at least 1 version, and from 0 to 1200 months';
    END IF;
    UPDATE fiedler_private.model SET keep_versions = versions, keep_months = months WHERE id = m.id;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.set_retention');

CREATE OR REPLACE VIEW fiedler.model_retention AS
SELECT name AS model, coalesce(keep_versions, versions) AS versions, coalesce(keep_months, months) AS months
FROM fiedler_private.visible_model, fiedler.retention;
CALL fiedler_private.allow('read submit work', 'fiedler.model_retention');

-- The versions that retention no longer keeps. A good version is one that has been current. Ranked
-- among all, a version that was held back goes in its turn; ranked among the good, it displaces none.
CREATE OR REPLACE VIEW fiedler_private.surplus_version AS
SELECT model_id, model, version FROM (
    SELECT v.model_id, m.name AS model, v.version, coalesce(keep_versions, versions) AS keep, good,
        month >= date_trunc('month', now() AT TIME ZONE 'UTC') - make_interval(months => coalesce(keep_months, months)) AS recent,
        row_number() OVER (PARTITION BY v.model_id ORDER BY v.version DESC) AS rank,
        row_number() OVER (PARTITION BY v.model_id, good ORDER BY v.version DESC) AS good_rank,
        row_number() OVER (PARTITION BY v.model_id, good, month ORDER BY v.version DESC) AS month_rank
    FROM fiedler.retention, fiedler_private.model m JOIN fiedler_private.version v ON v.model_id = m.id,
        LATERAL (SELECT held_back IS NULL OR promoted_at <> '{}', date_trunc('month', created_at AT TIME ZONE 'UTC')) d (good, month)
    WHERE last_version > coalesce(keep_versions, versions)
) v
WHERE rank > keep AND NOT (good AND (good_rank <= keep OR month_rank = 1 AND recent))
    AND NOT EXISTS (SELECT FROM fiedler_private.result r WHERE r.name = v.model AND r.version = v.version)
    AND NOT EXISTS (SELECT FROM fiedler_private.job j WHERE j.state = 'running' AND j.model = v.model AND j.uses_version = v.version);

-- expire_version keeps of a version only its sizes, profiles in words and history.
CREATE OR REPLACE FUNCTION fiedler_private.expire_version(model integer, number integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v record;
BEGIN
    DELETE FROM fiedler_private.version WHERE (model_id, version) = (model, number) RETURNING run, previous_version, created_at, outcome INTO v;
    INSERT INTO fiedler_private.loose_run (run, labels) SELECT v.run, labels FROM fiedler_private.result WHERE model_id = model AND kind = 'cluster';
    BEGIN
        INSERT INTO fiedler_private.expired_version
        SELECT model, number, v.previous_version, v.created_at, jsonb_build_object('history', v.outcome -> 'history',
            'clusters', jsonb_agg(c #- '{profile,traits}' #- '{profile,typical}')) FROM jsonb_array_elements(v.outcome -> 'clusters') c;
    EXCEPTION WHEN disk_full THEN -- Making room must not wait for room.
    END;
END $$;

-- try_drop drops a table unless somebody reads it or has built on it.
CREATE OR REPLACE FUNCTION fiedler_private.try_drop(schema name, name name) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '10ms' SET client_min_messages = warning AS $$
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS %I.%I', schema, name);
    RETURN true;
EXCEPTION WHEN lock_not_available OR dependent_objects_still_exist OR wrong_object_type THEN
    RETURN false;
END $$;

-- expire forgets what retention no longer keeps. It works in bounded steps,
-- passes over whatever is in use, and reports whether there may be more.
CREATE OR REPLACE FUNCTION fiedler_private.expire() RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    keep fiedler.retention;
    m record;
    i name;
    dropped integer := 0;
    jobs integer;
BEGIN
    PERFORM fiedler_private.require('work');
    SELECT * INTO keep FROM fiedler.retention;
    IF NOT pg_try_advisory_xact_lock(hashtext('fiedler retention'), 0) THEN
        RETURN false;
    END IF;

    FOR m IN SELECT model_id, model FROM fiedler_private.surplus_version GROUP BY 1, 2 ORDER BY random() LIMIT 500 LOOP
        CONTINUE WHEN NOT pg_try_advisory_xact_lock(hashtext('fiedler model'), hashtext(m.model));
        PERFORM fiedler_private.expire_version(model_id, version) FROM fiedler_private.surplus_version WHERE model_id = m.model_id;
    END LOOP;

    FOR i IN SELECT relation FROM fiedler_private.import p WHERE created_at < now() - keep.imports AND NOT EXISTS (
                 SELECT FROM fiedler_private.job j
                 WHERE (j.state = 'queued' OR j.state = 'running') AND j.relation = ARRAY['fiedler_imports', p.relation]) LOOP
        IF fiedler_private.try_drop('fiedler_imports', i) THEN
            DELETE FROM fiedler_private.import WHERE relation = i;
            dropped := dropped + 1;
            EXIT WHEN dropped = 100;
        END IF;
    END LOOP;

    DELETE FROM fiedler_private.job WHERE id IN (
        SELECT id FROM fiedler_private.job WHERE finished_at < now() - keep.jobs LIMIT 10000 FOR UPDATE SKIP LOCKED);
    GET DIAGNOSTICS jobs = ROW_COUNT;
    RETURN dropped = 100 OR jobs = 10000;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.expire');

-- The loose runs that no attempt is writing.
CREATE OR REPLACE VIEW fiedler_private.dead_run AS
SELECT run, labels FROM fiedler_private.loose_run l
WHERE NOT EXISTS (SELECT FROM fiedler_private.job j WHERE (j.id, j.claim, j.state) = (l.job_id, l.claim, 'running'));
CALL fiedler_private.allow('work', 'fiedler_private.dead_run');

-- sweep removes a dead run, with its table if no result uses that, and reports whether it
-- deleted enough rows to be worth a vacuum of our own: a server that runs only while commands do may never get round to it.
CREATE OR REPLACE FUNCTION fiedler_private.sweep(dead integer) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    l fiedler_private.loose_run;
    deleted bigint := 0;
BEGIN
    PERFORM fiedler_private.require('work');
    SELECT * INTO l FROM fiedler_private.loose_run
    WHERE run = dead AND run IN (SELECT run FROM fiedler_private.dead_run) FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    ELSIF EXISTS (SELECT FROM fiedler_private.result WHERE labels = l.labels) THEN
        EXECUTE format('DELETE FROM fiedler_private.labels_%s WHERE run = $1', l.labels) USING dead;
        GET DIAGNOSTICS deleted = ROW_COUNT;
    ELSIF NOT fiedler_private.try_drop('fiedler_private', 'labels_' || l.labels) THEN
        RETURN false;
    END IF;
    DELETE FROM fiedler_private.loose_run WHERE run = dead;
    UPDATE fiedler_private.result SET swept = pg_current_xact_id()::xid WHERE labels = l.labels AND deleted >= 1000;
    RETURN FOUND;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.sweep');

-- The label tables with swept rows that no snapshot can see any more: none in this database, ours included, or on a replica.
CREATE OR REPLACE VIEW fiedler_private.swept_labels AS
SELECT labels FROM fiedler_private.result WHERE swept IS NOT NULL AND NOT EXISTS (
    SELECT FROM pg_stat_activity WHERE coalesce(datname = current_database(), true) AND age(backend_xmin) >= age(swept)
    UNION ALL SELECT FROM pg_replication_slots s WHERE age(s.xmin) >= age(swept));
CALL fiedler_private.allow('work', 'fiedler_private.swept_labels');

-- live_bytes estimates the room that a label table's published rows take, without the index.
CREATE OR REPLACE FUNCTION fiedler_private.live_bytes(labels integer, OUT all_runs numeric, OUT one_run numeric)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    r fiedler_private.result := (SELECT result FROM fiedler_private.result WHERE result.labels = live_bytes.labels);
    width numeric;
BEGIN
    IF r.id IS NOT NULL THEN
        -- A row is padded to 8 bytes, and has a pointer of 4. Pages' headers and uneven rows take up to a tenth more.
        EXECUTE format('SELECT 1.1 * coalesce(avg((pg_column_size(l) + 7) / 8 * 8 + 4), 0)
                        FROM (SELECT * FROM fiedler_private.labels_%s WHERE run = $1 LIMIT 1000) l', labels) INTO width USING r.run;
    END IF;
    one_run := width * r.row_count;
    all_runs := coalesce(width * (SELECT sum(row_count) FROM fiedler_private.version WHERE model_id = r.model_id AND r.kind = 'cluster'), one_run);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.live_bytes');

-- is_bloated reports whether a label table has far more room than its next runs will reuse. Refits at any pace need
-- two runs' worth, one being written and one that a snapshot still sees. Under 4 MB is not worth a reader's wait.
CREATE OR REPLACE FUNCTION fiedler_private.is_bloated(labels integer) RETURNS boolean
LANGUAGE sql STABLE
RETURN (SELECT coalesce(pg_relation_size(to_regclass(format('fiedler_private.labels_%s', labels))) > all_runs + 2 * one_run + 4e6, false)
        FROM fiedler_private.live_bytes(labels));
CALL fiedler_private.allow('work', 'fiedler_private.is_bloated');

-- compact gives a bloated label table's room back to the disk. Unlike ALTER TABLE's rewrite, CLUSTER keeps
-- what old snapshots see. It gives way to whoever uses the table, but new readers wait while it runs.
-- On a disk too full for the copy, it drops the index to make room if that will do, and asks to be called
-- again: only the commit frees the room. Whichever call comes next builds the index before all else.
CREATE OR REPLACE FUNCTION fiedler_private.compact(labels integer, OUT again boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '10ms' SET enable_sort = off AS $$
DECLARE
    index regclass := to_regclass(format('fiedler_private.labels_%s_pkey', labels));
    key_columns integer;
BEGIN
    PERFORM fiedler_private.require('work');
    again := false;
    key_columns := (SELECT cardinality(fiedler_private.key_types(r.labels)) FROM fiedler_private.result r WHERE r.labels = compact.labels);
    IF key_columns > 0 AND index IS NULL THEN
        SET LOCAL lock_timeout = '5s';
        PERFORM fiedler_private.index_labels(labels, key_columns);
        again := true;
        RETURN;
    ELSIF key_columns > 0 AND fiedler_private.is_bloated(labels) THEN
        BEGIN
            EXECUTE format('CLUSTER fiedler_private.labels_%s USING labels_%1$s_pkey', labels);
        EXCEPTION WHEN disk_full THEN
            -- The new index, and the copy with its own, are each smaller than the rows.
            IF pg_relation_size(index) < 3 * (fiedler_private.live_bytes(labels)).all_runs THEN
                RAISE;
            END IF;
            EXECUTE format('ALTER TABLE fiedler_private.labels_%s DROP CONSTRAINT labels_%1$s_pkey', labels);
            again := true;
            RETURN;
        END;
    END IF;
    UPDATE fiedler_private.result r SET swept = NULL WHERE r.labels = compact.labels;
EXCEPTION WHEN lock_not_available THEN -- The next sweep tries again.
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.compact');
