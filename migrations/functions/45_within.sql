-- Drilling down: the option "within" has a job read the rows of one cluster of another model, its parent.

-- parent_of resolves "model:cluster" to the model's current version, if the role may read it. Either name may have a colon in it.
CREATE OR REPLACE FUNCTION fiedler_private.parent_of(role regrole, within text, OUT model text, OUT owner regrole, OUT version integer,
    OUT cluster integer, OUT name text, OUT labels integer, OUT run integer, OUT key text[], OUT source text, OUT source_owner name, OUT job bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model;
    wanted text;
    clusters integer[];
    named integer[];
BEGIN
    SELECT * INTO m FROM fiedler_private.model p WHERE starts_with(within, p.name || ':') ORDER BY length(p.name) DESC LIMIT 1;
    IF strpos(within, ':') = 0 THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format(
            'within is "%s": give a model and the id or name of its cluster, as in segments:2', within);
    ELSIF NOT FOUND THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', MESSAGE = format(
            'there is no model "%s" to drill down into: fiedler models lists them', split_part(within, ':', 1));
    ELSIF NOT fiedler_private.may_read(role, m.owner) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: model "%s" belongs to another role: ask for the right "read"', m.name);
    END IF;
    SELECT m.name, m.owner, r.version, r.labels, r.run, r.key, r.source, v.source_owner, r.job_id,
        ARRAY(SELECT (c ->> 'cluster')::integer FROM jsonb_array_elements(v.outcome -> 'clusters') c ORDER BY 1)
    INTO model, owner, version, labels, run, key, source, source_owner, job, clusters
    FROM fiedler_private.result r JOIN fiedler_private.version v ON (v.model_id, v.version) = (r.model_id, r.version) WHERE r.name = m.name;

    wanted := btrim(substr(within, length(m.name) + 2));
    named := ARRAY(SELECT c FROM unnest(clusters) c WHERE m.cluster_names[c] = wanted);
    cluster := coalesce((SELECT c FROM unnest(clusters) c WHERE c::text = wanted), CASE cardinality(named) WHEN 1 THEN named[1] END);
    IF cluster IS NULL THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', MESSAGE = format('version %s of model "%s" has %s "%s": give one of %s',
            version, m.name, CASE cardinality(named) WHEN 0 THEN 'no cluster' ELSE 'several clusters named' END, wanted,
            (SELECT string_agg(concat(c, ' (' || m.cluster_names[c] || ')'), ', ') FROM unnest(clusters) c));
    END IF;
    name := m.cluster_names[cluster];
END $$;

-- parents_relation is the source of a job that names none.
CREATE OR REPLACE FUNCTION fiedler_private.parents_relation(model text, source text, job bigint) RETURNS name[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Retention may have removed the job. A table's name is then still in the source.
    relation name[] := coalesce((SELECT j.relation FROM fiedler_private.job j WHERE id = job), (
        SELECT ARRAY[nspname, relname] FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE format('%I.%I', nspname, relname) = source));
BEGIN
    IF (fiedler_private.relation_named(relation)).oid IS NULL THEN
        RAISE undefined_table USING SCHEMA = 'fiedler', MESSAGE = format(
            'the rows that model "%s" was fitted on are no longer in the database: name the table, file or query', model);
    END IF;
    RETURN relation;
END $$;

-- check_parent returns the parent of a job that may drill down into it.
CREATE OR REPLACE FUNCTION fiedler_private.check_parent(j fiedler_private.job) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    p record := fiedler_private.parent_of(j.owner, j.options ->> 'within');
BEGIN
    PERFORM fiedler_private.check_same_hands(j, format('model "%s"', p.model), j.parent_owner, p.owner);
    IF j.model IN (
        WITH RECURSIVE ancestor (name) AS (
            SELECT p.model
            UNION SELECT v.outcome #>> '{parent,model}' FROM ancestor JOIN fiedler_private.result r USING (name)
                JOIN fiedler_private.version v ON (v.model_id, v.version) = (r.model_id, r.version))
        TABLE ancestor) THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format(
            'model "%s" would be replaced by a part of itself: choose another model name', j.model);
    ELSIF p.key = '{fiedler_row}' AND p.source <> j.source THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format(
            'model "%s" knows its rows only by their place in %s: give that same source, or none', p.model, p.source);
    END IF;
    RETURN to_jsonb(p) || jsonb_build_object('key_types', fiedler_private.key_types(p.labels)::oid[]::bigint[]);
END $$;

CREATE OR REPLACE FUNCTION fiedler_private.job_parent(job bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fiedler_private.check_caller('work');
    RETURN (SELECT fiedler_private.check_parent(j) FROM fiedler_private.job j WHERE id = job);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.job_parent');
