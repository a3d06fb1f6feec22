-- family lists a relation with its partitions and children.
CREATE OR REPLACE FUNCTION fiedler_private.family(relation regclass) RETURNS oid[]
LANGUAGE sql STABLE
RETURN ARRAY(WITH RECURSIVE tree (oid) AS (
    SELECT relation::oid UNION SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = tree.oid) TABLE tree);
CALL fiedler_private.allow('work', 'fiedler_private.family');

-- check_source raises an error unless a worker may read the relation for the role.
CREATE OR REPLACE FUNCTION fiedler_private.check_source(role regrole, relation regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    c pg_class;
    family oid[];
    code text;
BEGIN
    SELECT * INTO c FROM pg_class WHERE oid = relation;
    IF c.relkind NOT IN ('r', 'p', 'm', 'v', 'f') THEN
        RAISE wrong_object_type USING SCHEMA = 'fiedler', MESSAGE = format('%s is not a table or a view: name one that is', relation);
    ELSIF c.relpersistence = 't' THEN
        RAISE wrong_object_type USING SCHEMA = 'fiedler', MESSAGE = format(
            '%I is temporary, so no worker can read it: copy it to an ordinary or unlogged table', c.relname);
    ELSIF NOT fiedler_private.has_right(role, 'submit') THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'role %s has no right to submit jobs: %s can give it with fiedler grant', role, fiedler_private.installer());
    ELSIF NOT (has_schema_privilege(role, c.relnamespace, 'USAGE') AND has_table_privilege(role, relation, 'SELECT')) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: role %s may not select all of %s: ask for SELECT on the whole of it, or copy what you may read with --query',
            role, relation);
    ELSIF c.relrowsecurity AND (c.relforcerowsecurity OR NOT pg_has_role(role, c.relowner, 'USAGE'))
        AND NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = role) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: row security limits what role %s sees of %s: copy the rows you may read with --query', role, relation);
    ELSIF fiedler_private.has_right(role, 'views') THEN
        RETURN;
    END IF;

    family := fiedler_private.family(relation);
    IF EXISTS (SELECT FROM pg_class WHERE oid = ANY (family) AND relkind IN ('v', 'f')) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: %s is a view or has a foreign table in it, which would run with the worker''s rights: '
            'name a table or a materialized view, copy it with --query, or ask for the right "views" for role %s', relation, role);
    END IF;

    -- To plan a query, Postgres evaluates the constant parts of these expressions.
    WITH expression (class, oid) AS (
        SELECT 'pg_class'::regclass, unnest(family)
        UNION ALL SELECT 'pg_class'::regclass, indexrelid FROM pg_index WHERE indrelid = ANY (family)
        UNION ALL SELECT 'pg_statistic_ext'::regclass, oid FROM pg_statistic_ext WHERE stxrelid = ANY (family))
    SELECT p.oid::regprocedure INTO code
    FROM expression e
    JOIN pg_depend d ON (d.classid, d.objid) = (e.class, e.oid)
    LEFT JOIN pg_operator o ON (d.refclassid, d.refobjid) = ('pg_operator'::regclass, o.oid)
    JOIN pg_proc p ON p.oid = CASE d.refclassid WHEN 'pg_proc'::regclass THEN d.refobjid ELSE o.oprcode::oid END
    WHERE NOT fiedler_private.has_right(p.proowner, 'views');
    IF FOUND THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: an index, statistics or partition key of %s calls %s, which would run with the worker''s rights: '
            'copy the table with --query, or ask for the right "views" for role %s', relation, code, role);
    END IF;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.check_source');

-- distrusts reports whether a job of the role must guard against what these owners
-- do: whether a producer without the right "views" can act as one of them.
CREATE OR REPLACE FUNCTION fiedler_private.distrusts(role regrole, owners oid[]) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN NOT fiedler_private.has_right(role, 'views') AND EXISTS (
        SELECT FROM pg_roles r, unnest(owners) owner, fiedler_private.access a
        WHERE a."right" = 'submit' AND CASE WHEN pg_has_role(r.oid, owner, 'MEMBER') AND pg_has_role(r.oid, a.role, 'MEMBER')
            THEN NOT fiedler_private.has_right(r.oid, 'views') END);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.distrusts');

-- hold_source keeps what check_source finds true until the transaction ends. A
-- reader's lock lets a table's owner add an index or statistics, whose expressions
-- the reader's next plan evaluates. It returns "trusted" where no producer without
-- the right "views" could, and otherwise tries for the lock that stops both:
-- "held", "busy", or "exposed" when the current role may not take it.
CREATE OR REPLACE FUNCTION fiedler_private.hold_source(role regrole, relation regclass) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET lock_timeout = '1500ms' AS $$ -- Autovacuum gives way after a second.
DECLARE
    owners oid[] := ARRAY(SELECT DISTINCT relowner FROM pg_class JOIN unnest(fiedler_private.family(relation)) oid USING (oid));
BEGIN
    IF NOT fiedler_private.distrusts(role, owners) THEN
        RETURN 'trusted';
    END IF;
    -- LOCK refuses a materialized view. COMMENT takes the same lock.
    EXECUTE CASE (SELECT relkind FROM pg_class WHERE oid = relation)
        WHEN 'm' THEN format('COMMENT ON MATERIALIZED VIEW %s IS %L', relation, obj_description(relation, 'pg_class'))
        ELSE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', relation) END;
    -- Both go by name, and a renamed schema makes that another relation's.
    IF NOT EXISTS (SELECT FROM pg_locks l
                   WHERE (l.pid, l.relation, l.mode) = (pg_backend_pid(), hold_source.relation::oid, 'ShareUpdateExclusiveLock')) THEN
        RAISE lock_not_available;
    END IF;
    RETURN 'held';
EXCEPTION
    WHEN lock_not_available OR deadlock_detected THEN RETURN 'busy';
    WHEN insufficient_privilege THEN RETURN 'exposed';
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.hold_source');

CREATE OR REPLACE FUNCTION fiedler_private.hold_source_as_installer(role regrole, relation regclass) RETURNS text
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN fiedler_private.hold_source(role, relation);
CALL fiedler_private.allow('work', 'fiedler_private.hold_source_as_installer');
