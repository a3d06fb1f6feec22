CREATE OR REPLACE VIEW fiedler.rules AS
SELECT model, version, cluster, cluster_names[cluster] AS name, r.rule, r."precision", r.recall, is_current
FROM fiedler_private.visible_version, jsonb_to_recordset(outcome -> 'clusters') c (cluster integer, profile jsonb),
    jsonb_to_record(profile) r (rule text, "precision" double precision, recall double precision);
CALL fiedler_private.allow('read submit work', 'fiedler.rules');

-- fitted_relation names the relation that a version was fitted on, if it is
-- still there and in the same hands, and the caller can read it without running distrusted code.
CREATE OR REPLACE FUNCTION fiedler_private.fitted_relation(model text, version integer) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.readable_model(model);
    wanted text;
    was name;
    c pg_class;
BEGIN
    SELECT coalesce(quote_ident(j.relation[1]) || '.' || quote_ident(j.relation[2]), v.source), v.source_owner INTO wanted, was
    FROM fiedler_private.version v LEFT JOIN fiedler_private.job j ON j.id = v.job_id
    WHERE (v.model_id, v.version) = (m.id, fitted_relation.version);
    SELECT r.* INTO c FROM pg_class r JOIN pg_namespace n ON n.oid = relnamespace WHERE format('%I.%I', nspname, relname) = wanted;
    IF NOT FOUND OR pg_get_userbyid(c.relowner) <> was AND c.relowner <> m.owner OR c.relrowsecurity AND c.relowner <> fiedler_private.caller()
        OR EXISTS (SELECT FROM fiedler_private.code_in(c.oid) WHERE owner <> fiedler_private.caller() AND fiedler_private.distrusts(owner)) THEN
        RETURN NULL;
    END IF;
    RETURN wanted;
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.fitted_relation');
