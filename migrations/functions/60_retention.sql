CALL fiedler_private.allow('read submit work', 'fiedler.retention');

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
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keep fiedler.retention;
    m record;
    i name;
    dropped integer := 0;
    jobs integer;
BEGIN
    SELECT * INTO keep FROM fiedler.retention;
    IF NOT pg_try_advisory_xact_lock(hashtext('fiedler retention'), 0) THEN
        RETURN false;
    END IF;

    FOR m IN SELECT model.id, model.name, model.last_version FROM fiedler_private.model
             JOIN fiedler_private.result r ON r.name = model.name
             WHERE last_version > keep.versions AND EXISTS (
                 SELECT FROM fiedler_private.version v
                 WHERE v.model_id = model.id AND v.version <= last_version - keep.versions AND v.version <> r.version)
             ORDER BY random() LIMIT 500 LOOP
        CONTINUE WHEN NOT pg_try_advisory_xact_lock(hashtext('fiedler model'), hashtext(m.name));
        WITH old AS (
            DELETE FROM fiedler_private.version v
            WHERE v.model_id = m.id AND v.version <= m.last_version - keep.versions
                AND NOT EXISTS (SELECT FROM fiedler_private.result r WHERE r.name = m.name AND r.version = v.version)
                AND NOT EXISTS (SELECT FROM fiedler_private.job j
                                WHERE j.state = 'running' AND j.model = m.name AND j.uses_version = v.version)
            RETURNING run)
        INSERT INTO fiedler_private.loose_run (run, labels)
        SELECT old.run, r.labels FROM old, fiedler_private.result r WHERE r.name = m.name;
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

-- sweep removes a dead run, with its table if no result uses that, and returns how many rows it deleted.
CREATE OR REPLACE FUNCTION fiedler_private.sweep(dead integer) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    l fiedler_private.loose_run;
    deleted bigint := 0;
BEGIN
    SELECT * INTO l FROM fiedler_private.loose_run
    WHERE run = dead AND run IN (SELECT run FROM fiedler_private.dead_run) FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN 0;
    ELSIF EXISTS (SELECT FROM fiedler_private.result WHERE labels = l.labels) THEN
        EXECUTE format('DELETE FROM fiedler_private.labels_%s WHERE run = $1', l.labels) USING dead;
        GET DIAGNOSTICS deleted = ROW_COUNT;
    ELSIF NOT fiedler_private.try_drop('fiedler_private', 'labels_' || l.labels) THEN
        RETURN 0;
    END IF;
    DELETE FROM fiedler_private.loose_run WHERE run = dead;
    RETURN deleted;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.sweep');
