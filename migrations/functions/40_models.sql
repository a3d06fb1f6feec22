-- The models that current_user may see, for other views to build on.
CREATE OR REPLACE VIEW fiedler_private.visible_model WITH (security_barrier) AS
SELECT * FROM fiedler_private.model
WHERE pg_has_role(owner, 'USAGE') AND (owner, owner_mark) NOT IN (TABLE fiedler_private.stray_role)
    OR EXISTS (SELECT FROM fiedler_private.sees_all);

CREATE OR REPLACE FUNCTION fiedler_private.readable_model(model text) RETURNS fiedler_private.model
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model;
BEGIN
    PERFORM fiedler_private.check_caller('read submit work');
    SELECT * INTO m FROM fiedler_private.model WHERE name = readable_model.model;
    IF NOT FOUND THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', TABLE = 'model', MESSAGE = format('there is no model "%s"', model);
    ELSIF NOT fiedler_private.may_read(fiedler_private.caller(), fiedler_private.true_owner(m.owner, m.owner_mark)) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format('permission denied: model "%s" belongs to another role', model);
    END IF;
    RETURN m;
END $$;

-- Whatever changes a model holds this lock, taken before that of any job's row.
CREATE OR REPLACE FUNCTION fiedler_private.lock_model(model text) RETURNS void
LANGUAGE sql
RETURN pg_advisory_xact_lock(hashtext('fiedler model'), hashtext(model));

CREATE OR REPLACE FUNCTION fiedler_private.own_model(model text) RETURNS fiedler_private.model
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fiedler_private.require('submit');
    IF NOT fiedler_private.acts_for(fiedler_private.caller(), (fiedler_private.readable_model(model)).owner) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format('permission denied: model "%s" belongs to another role', model);
    END IF;
    PERFORM fiedler_private.lock_model(model);
    RETURN fiedler_private.readable_model(model);
END $$;

CREATE OR REPLACE FUNCTION fiedler_private.check_version(m fiedler_private.model, version integer) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM fiedler_private.version v WHERE (v.model_id, v.version) = (m.id, check_version.version)) THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', MESSAGE = format('model "%s" has no version %s: it has %s', m.name, version,
            (SELECT string_agg(v.version::text, ', ' ORDER BY v.version) FROM fiedler_private.version v WHERE v.model_id = m.id));
    END IF;
END $$;

-- follow queues a job for each classification that is not of the model's
-- current version, unless one is waiting already or its source is gone. An
-- import is gone once it has expired, whatever has taken its name.
CREATE OR REPLACE FUNCTION fiedler_private.follow(m fiedler_private.model, cause bigint) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    INSERT INTO fiedler_private.job (kind, model, owner, relation, source, result, options, queue, timeout, follows, repeats, source_owner)
    SELECT r.kind, m.name, r.owner, r.relation, r.source, r.name, r.options, r.queue, r.timeout, cause, r.request, r.source_owner
    FROM fiedler_private.result r, fiedler_private.relation_named(r.relation) c
    WHERE r.model_id = m.id AND r.kind = 'classify'
        AND r.version <> (SELECT version FROM fiedler_private.result WHERE name = m.name)
        AND NOT EXISTS (SELECT FROM fiedler_private.job WHERE state = 'queued' AND result = r.name
                        AND (repeats IS NULL OR (relation, options) = (r.relation, r.options)))
        AND c.oid IS NOT NULL AND (r.relation[1] <> 'fiedler_imports' OR r.source_owner = pg_get_userbyid(c.relowner))
    ORDER BY r.id
    RETURNING id;
END $$;

CREATE OR REPLACE FUNCTION fiedler_private.make_current(m fiedler_private.model, version integer, cause bigint) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE fiedler_private.result r
    SET run = v.run, version = v.version, row_count = v.row_count, job_id = v.job_id, source = v.source, updated_at = clock_timestamp()
    FROM fiedler_private.version v
    WHERE r.name = m.name AND (v.model_id, v.version) = (m.id, make_current.version);
    RETURN QUERY SELECT fiedler_private.follow(m, cause);
END $$;

-- promote returns the jobs that bring the classified sources along.
CREATE OR REPLACE FUNCTION fiedler.promote(model text, version integer) RETURNS bigint[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.own_model(model);
BEGIN
    PERFORM fiedler_private.check_version(m, version);
    UPDATE fiedler_private.model SET last_job = greatest(last_job, v.job_id) FROM fiedler_private.version v
    WHERE id = m.id AND (v.model_id, v.version) = (m.id, promote.version);
    UPDATE fiedler_private.version v SET promoted_at = promoted_at || clock_timestamp() WHERE (v.model_id, v.version) = (m.id, promote.version);
    RETURN ARRAY(SELECT fiedler_private.make_current(m, version, NULL));
END $$;
CALL fiedler_private.allow('submit', 'fiedler.promote');

CREATE OR REPLACE FUNCTION fiedler.name_cluster(model text, cluster integer, name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.own_model(model);
BEGIN
    IF NOT EXISTS (SELECT FROM fiedler_private.version
                   WHERE model_id = m.id AND outcome -> 'clusters' @> jsonb_build_array(jsonb_build_object('cluster', cluster))) THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', MESSAGE = format('model "%s" has no cluster %s: fiedler models show lists them', model, cluster);
    ELSIF length(name) > 200 OR name ~ E'[\x01-\x1f\x7f]' THEN
        RAISE invalid_name USING SCHEMA = 'fiedler', MESSAGE = 'a cluster name is one line of at most 200 characters';
    END IF;
    m.cluster_names[cluster] := nullif(name, '');
    UPDATE fiedler_private.model SET cluster_names = m.cluster_names WHERE id = m.id;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.name_cluster');

-- drop_result removes a result's view. Its table is left to the sweep.
CREATE OR REPLACE FUNCTION fiedler_private.drop_result(r fiedler_private.result) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '2s' AS $$
DECLARE
    dependents text;
BEGIN
    IF NOT fiedler_private.acts_for(fiedler_private.caller(), r.owner) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: fiedler_results.%I belongs to another role, which must delete it', r.name);
    END IF;
    EXECUTE format('DROP VIEW IF EXISTS fiedler_results.%I', r.name);
    UPDATE fiedler_private.job SET state = 'cancelled', stage = NULL, lease_until = NULL, finished_at = clock_timestamp()
    WHERE result = r.name AND (state = 'queued' OR state = 'running');
    DELETE FROM fiedler_private.result WHERE id = r.id;
    INSERT INTO fiedler_private.loose_run (run, labels) VALUES (r.run, r.labels);
EXCEPTION
    WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
        RAISE dependent_objects_still_exist USING SCHEMA = 'fiedler', MESSAGE = format(
            'nothing was deleted, because %s: drop or change that first', replace(dependents, E'\n', '; '));
    WHEN lock_not_available THEN
        RAISE lock_not_available USING SCHEMA = 'fiedler', MESSAGE = format(
            'nothing was deleted, because a transaction is reading fiedler_results.%I: try again when it has ended', r.name);
END $$;

CREATE OR REPLACE FUNCTION fiedler.delete_model(model text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.own_model(model);
BEGIN
    PERFORM fiedler_private.drop_result(r) FROM fiedler_private.result r WHERE r.model_id = m.id;
    DELETE FROM fiedler_private.model WHERE id = m.id;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.delete_model');

CREATE OR REPLACE FUNCTION fiedler.delete_classification(result text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fiedler_private.require('submit');
    PERFORM fiedler_private.lock_model(m.name) FROM fiedler_private.result r JOIN fiedler_private.model m ON m.id = r.model_id
    WHERE r.name = delete_classification.result;
    PERFORM fiedler_private.drop_result(r) FROM fiedler_private.result r
    WHERE r.name = delete_classification.result AND r.kind = 'classify';
    IF NOT FOUND THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', MESSAGE = format('there is no classification "%s": fiedler.results lists them', result);
    END IF;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.delete_classification');

CREATE OR REPLACE FUNCTION fiedler_private.names_by_id(names text[]) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_object_agg(i, names[i]), '{}') FROM generate_subscripts(names, 1) i WHERE names[i] IS NOT NULL);

-- saved_model reads a version, or the current one for NULL. It leaves the bytes
-- out when the caller already holds those of that version's job.
CREATE OR REPLACE FUNCTION fiedler_private.saved_model(model text, wanted integer, held_job bigint)
RETURNS TABLE (version integer, job bigint, source text, created_at timestamptz, cluster_names jsonb, data bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.readable_model(model);
BEGIN
    wanted := coalesce(wanted, (SELECT r.version FROM fiedler_private.result r WHERE r.name = m.name));
    PERFORM fiedler_private.check_version(m, wanted);
    RETURN QUERY
    SELECT v.version, v.job_id, v.source, v.created_at, fiedler_private.names_by_id(m.cluster_names),
        CASE WHEN v.job_id IS DISTINCT FROM held_job THEN v.saved_model END
    FROM fiedler_private.version v WHERE (v.model_id, v.version) = (m.id, wanted);
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.saved_model');
