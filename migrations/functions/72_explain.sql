CREATE OR REPLACE VIEW fiedler.rules AS
SELECT model, version, cluster, cluster_names[cluster] AS name, r.rule, r."precision", r.recall, is_current
FROM fiedler_private.visible_version, jsonb_to_recordset(outcome -> 'clusters') c (cluster integer, profile jsonb),
    jsonb_to_record(profile) r (rule text, "precision" double precision, recall double precision);
CALL fiedler_private.allow('read submit work', 'fiedler.rules');

-- fitted_relation names the relation that a version was fitted on, if it is
-- still there and the caller can read it without running another role's code.
CREATE OR REPLACE FUNCTION fiedler_private.fitted_relation(model text, version integer) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.readable_model(model);
    wanted text;
BEGIN
    SELECT coalesce(quote_ident(j.relation[1]) || '.' || quote_ident(j.relation[2]), v.source) INTO wanted
    FROM fiedler_private.version v LEFT JOIN fiedler_private.job j ON j.id = v.job_id
    WHERE (v.model_id, v.version) = (m.id, fitted_relation.version);
    RETURN (SELECT wanted FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE format('%I.%I', n.nspname, c.relname) = wanted
                AND (c.relowner = fiedler_private.caller() OR c.relkind IN ('r', 'p', 'm') AND NOT c.relrowsecurity));
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.fitted_relation');
