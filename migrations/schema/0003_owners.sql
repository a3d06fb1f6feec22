-- A mark is a role's oid and name when the row was written: see the view stray_role.
ALTER TABLE fiedler_private.job ADD owner_mark text NOT NULL DEFAULT '';
ALTER TABLE fiedler_private.model ADD owner_mark text NOT NULL DEFAULT '';
ALTER TABLE fiedler_private.result ADD owner_mark text NOT NULL DEFAULT '';
ALTER TABLE fiedler_private.schedule ADD owner_mark text NOT NULL DEFAULT '';
-- A restore can give two roles' rows one oid, which must not fail it.
ALTER TABLE fiedler_private.access ADD mark text NOT NULL DEFAULT '', DROP CONSTRAINT access_pkey, ADD PRIMARY KEY (role, mark, "right");
DROP INDEX fiedler_private.job_idempotency;
CREATE UNIQUE INDEX job_idempotency ON fiedler_private.job (owner, idempotency_key, owner_mark) WHERE idempotency_key IS NOT NULL;
-- The system identifier of the server whose oids the marks hold.
ALTER TABLE fiedler_private.installation ADD server bigint NOT NULL DEFAULT 0;

-- Rows without marks may have come from a dump, which creates the schemas in another order than we do. If it kept its
-- privileges, a role that lacks the one that went with a right or a result has only inherited a dropped role's oid.
DO $$
BEGIN
    IF 'fiedler_results'::regnamespace < 'fiedler_imports'::regnamespace
        OR (SELECT proacl IS NULL FROM pg_proc WHERE oid = to_regproc('fiedler.grant')) THEN
        RETURN;
    END IF;
    WITH inherited AS (
        SELECT * FROM fiedler_private.access a WHERE CASE a."right"
            WHEN 'read' THEN a.role NOT IN (SELECT grantee FROM pg_namespace, aclexplode(nspacl) WHERE nspname = 'fiedler') OR EXISTS (
                SELECT FROM pg_class c JOIN fiedler_private.result r ON r.name = relname
                WHERE relnamespace = 'fiedler_results'::regnamespace AND a.role NOT IN (SELECT grantee FROM aclexplode(relacl)))
            WHEN 'submit' THEN a.role NOT IN (SELECT grantee FROM pg_proc, aclexplode(proacl) WHERE oid = to_regproc('fiedler.cancel'))
            WHEN 'work' THEN a.role NOT IN (SELECT grantee FROM pg_proc, aclexplode(proacl) WHERE oid = to_regproc('fiedler_private.sweep')) END)
    -- No privilege went with "views", so it goes with the others.
    DELETE FROM fiedler_private.access a USING inherited i WHERE a.role = i.role AND a."right" IN (i."right", 'views');

    WITH inherited AS (
        UPDATE fiedler_private.result r SET owner = 0 FROM pg_class c, fiedler_private.result was
        WHERE was.id = r.id AND (relnamespace, relname) = ('fiedler_results'::regnamespace, r.name) AND r.owner <> relowner
            AND r.owner NOT IN (SELECT grantee FROM aclexplode(relacl))
        RETURNING r.name, was.owner
    ), models AS (
        UPDATE fiedler_private.model SET owner = 0 WHERE (name, owner) IN (TABLE inherited)
    ), jobs AS (
        UPDATE fiedler_private.job SET owner = 0, idempotency_key = NULL WHERE (result, owner) IN (TABLE inherited))
    UPDATE fiedler_private.schedule SET owner = 0 WHERE (result, owner) IN (TABLE inherited);
END $$;

-- Sources and models are kept by name. These say whose they were when they were named, or are NULL if there was none.
ALTER TABLE fiedler_private.job ADD source_owner name, ADD model_owner name;
ALTER TABLE fiedler_private.schedule ADD source_owner name, ADD model_owner name;
ALTER TABLE fiedler_private.result ADD source_owner name;
ALTER TABLE fiedler_private.version ADD source_owner name;
ALTER TABLE fiedler_private.import ADD owner name;

-- Any producer could have taken an expired import's name already, so that is pinned to who asked for it.
DO $$
DECLARE
    t text;
BEGIN
    FOREACH t IN ARRAY '{job, schedule, result}'::text[] LOOP
        EXECUTE format($update$
            UPDATE fiedler_private.%I t SET source_owner = pg_get_userbyid(CASE
                WHEN relation[1] = 'fiedler_imports' AND relation[2] NOT IN (SELECT relation FROM fiedler_private.import) THEN owner::oid
                ELSE (SELECT relowner FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                      WHERE (nspname, relname) = (t.relation[1], t.relation[2])) END)$update$, t);
    END LOOP;
END $$;
UPDATE fiedler_private.version v SET source_owner = j.source_owner FROM fiedler_private.job j WHERE j.id = v.job_id;
UPDATE fiedler_private.schedule s SET model_owner = pg_get_userbyid(m.owner) FROM fiedler_private.model m WHERE m.name = s.model;
UPDATE fiedler_private.import SET owner = pg_get_userbyid(relowner) FROM pg_class
WHERE (relnamespace, relname) = ('fiedler_imports'::regnamespace, relation);

-- A dropped type, too, is dumped as a bare oid. The label table says what its key's types are.
ALTER TABLE fiedler_private.result DROP key_types;
