-- Which sources a job may read. Code that a read runs has the worker's rights, so its owner must have the right "views".

CREATE OR REPLACE FUNCTION fiedler_private.relation_named(relation name[]) RETURNS pg_class
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT c FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE (nspname, relname) = (relation[1], relation[2]));
END $$;

-- distrusts reports whether a job must guard against what an owner does.
CREATE OR REPLACE FUNCTION fiedler_private.distrusts(owner regrole) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF owner = to_regrole('pg_database_owner') THEN
        owner := (SELECT datdba FROM pg_database WHERE datname = current_database());
    END IF;
    RETURN NOT fiedler_private.has_right(owner, 'views');
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.distrusts');

-- is_plain is a quick way to know that reading a relation involves nothing else, as most do not.
CREATE OR REPLACE FUNCTION fiedler_private.is_plain(c pg_class) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN c.relkind = 'r' AND NOT c.relhassubclass AND NOT EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = c.oid)
        AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND (indexprs IS NOT NULL OR indpred IS NOT NULL));
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.is_plain');

-- reached lists what reading a relation involves: its partitions and children, what its views select from and
-- call, and the expressions that Postgres evaluates to plan or filter. Postgres records nothing of what a function
-- names in a quoted body: that is for its owner to answer for. is_named is false for a partition or a child.
CREATE OR REPLACE FUNCTION fiedler_private.reached(relation regclass) RETURNS TABLE (class regclass, object oid, is_named boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan ROWS 10 AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (class, object, is_named, in_view) AS (
        SELECT 'pg_class'::regclass::oid, relation::oid, true, false
        UNION
        SELECT next.*, r.in_view OR r.class = 'pg_rewrite'::regclass FROM reached r, LATERAL (
            SELECT class, object, is_named FROM pg_class c, LATERAL (
                SELECT c.tableoid, inhrelid, false FROM pg_inherits WHERE inhparent = c.oid AND c.relkind <> 'I'
                UNION ALL SELECT c.tableoid, indexrelid, false FROM pg_index WHERE indrelid = c.oid
                UNION ALL SELECT tableoid, oid, false FROM pg_statistic_ext WHERE stxrelid = c.oid
                UNION ALL SELECT tableoid, oid, false FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '1' AND c.relkind = 'v'
                UNION ALL SELECT 'pg_foreign_server'::regclass, ftserver, false FROM pg_foreign_table WHERE ftrelid = c.oid
                -- A table itself is read with row security off.
                UNION ALL SELECT tableoid, oid, false FROM pg_policy
                    WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND c.relrowsecurity AND r.in_view
                -- The planner calls a range type's function of differences to estimate a condition.
                UNION ALL SELECT 'pg_proc'::regclass, rngsubdiff, false FROM pg_attribute JOIN pg_range ON atttypid IN (rngtypid, rngmultitypid)
                    WHERE attrelid = c.oid AND r.in_view
            ) part (class, object, is_named)
            WHERE (r.class, r.object) = (c.tableoid, c.oid)
            UNION ALL
            -- Converting a value to a domain runs its checks, also inside a row type.
            SELECT tableoid, oid, false FROM pg_constraint WHERE r.class = 'pg_type'::regclass AND contypid = r.object
            UNION ALL
            SELECT t.tableoid, atttypid, false FROM pg_type t JOIN pg_attribute ON attrelid = typrelid AND attnum > 0
            WHERE (r.class, r.object) = (t.tableoid, t.oid)
            UNION ALL
            SELECT refclassid, refobjid, true FROM pg_depend
            WHERE (classid, objid, objsubid) = (r.class, r.object, 0) AND deptype = 'n' AND (
                refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass, 'pg_type'::regclass)
                OR refclassid = 'pg_class'::regclass AND classid IN ('pg_rewrite'::regclass, 'pg_policy'::regclass, 'pg_proc'::regclass))
            UNION ALL
            SELECT tableoid, typelem, false FROM pg_type WHERE (r.class, r.object) = (tableoid, oid) AND typelem <> 0
        ) next)
    SELECT class::regclass, object, bool_or(is_named) FROM reached GROUP BY 1, 2;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.reached');

-- code_in lists the code that reading a relation could run, in words, with who can change it.
CREATE OR REPLACE FUNCTION fiedler_private.code_in(relation regclass) RETURNS TABLE (code text, owner regrole)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT CASE class WHEN 'pg_proc'::regclass THEN 'calls ' || object::regprocedure ELSE 'runs the ' || pg_describe_object(class, object, 0) END,
        o.owner::regrole
    FROM fiedler_private.reached(relation), LATERAL (
        SELECT tableoid, relowner FROM pg_class WHERE oid = object AND relkind IN ('v', 'f')
        UNION ALL SELECT tableoid, proowner FROM pg_proc WHERE oid = object
        UNION ALL SELECT tableoid, oprowner FROM pg_operator WHERE oid = object
        UNION ALL SELECT tableoid, typowner FROM pg_type WHERE oid = object AND typtype = 'd'
        UNION ALL SELECT tableoid, srvowner FROM pg_foreign_server WHERE oid = object
        UNION ALL SELECT p.tableoid, relowner FROM pg_policy p JOIN pg_class c ON c.oid = polrelid WHERE p.oid = object
    ) o (catalog, owner) WHERE catalog = class;
END $$;

-- depends_on_reader names something in a relation that could show a worker other rows than it shows the job's owner.
-- Postgres records no dependency on its own functions, so they are read from the views' parse trees. Those that are
-- not immutable may look at the current role or read tables, unless they only deal with times or join text.
CREATE OR REPLACE FUNCTION fiedler_private.depends_on_reader(relation regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        WITH part AS (SELECT c.* FROM fiedler_private.reached(relation) r JOIN pg_class c ON (c.tableoid, c.oid) = (r.class, r.object)),
        tree AS (SELECT ev_action::text FROM part JOIN pg_rewrite ON ev_class = part.oid AND ev_type = '1' WHERE relkind = 'v')
        SELECT format('the foreign table %s', oid::regclass) FROM part WHERE relkind = 'f'
        UNION ALL SELECT format('row security on %s', oid::regclass) FROM part WHERE relrowsecurity AND EXISTS (TABLE tree)
        UNION ALL SELECT format('security_invoker on %s', oid::regclass) FROM part, pg_options_to_table(reloptions)
            WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END
        -- From CURRENT_ROLE to CURRENT_SCHEMA, which follow the dates and times.
        UNION ALL SELECT 'current_user or its like' FROM tree WHERE ev_action ~ 'SQLVALUEFUNCTION :op (9|1[0-9]) '
        UNION ALL SELECT format('the function %s', p.oid::regprocedure)
            FROM tree, regexp_matches(ev_action, ':(?:funcid|opfuncid|aggfnoid|winfnoid) ([0-9]+)', 'g') id JOIN pg_proc p ON p.oid = id[1]::oid
            WHERE (provolatile <> 'i' OR prokind = 'a' AND pronamespace <> 'pg_catalog'::regnamespace) AND NOT (
                pronamespace = 'pg_catalog'::regnamespace AND proname NOT LIKE 'pg%' AND (
                    proargtypes::oid[] || prorettype && '{date, timestamp, timestamptz, timetz, interval}'::regtype[]::oid[]
                    OR proname = ANY ('{concat, concat_ws, format, to_char, to_number, textanycat, anytextcat, array_to_string, random}')))
        LIMIT 1);
END $$;

-- check_same_hands raises an error if a name that a job has stored, of a source or a model, has passed from the
-- role "was" to another. One that could have changed the object or the job anyway is no other.
CREATE OR REPLACE FUNCTION fiedler_private.check_same_hands(j fiedler_private.job, what text, was name, now regrole) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF was <> pg_get_userbyid(now) AND NOT pg_has_role(now, j.owner, 'MEMBER') AND fiedler_private.distrusts(now)
        AND pg_has_role(now, to_regrole(quote_ident(was)), 'MEMBER') IS NOT TRUE THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: %s belonged to role %I when it was named, and now belongs to %s: '
            'if that is as it should be, submit the job or add the schedule again', what, was, now);
    END IF;
END $$;

-- check_source raises an error unless a worker may read the relation for the job.
CREATE OR REPLACE FUNCTION fiedler_private.check_source(j fiedler_private.job, relation regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role regrole := j.owner;
    c pg_class;
    found_code text;
    commands text;
BEGIN
    SELECT * INTO c FROM pg_class WHERE oid = relation;
    IF c.relkind NOT IN ('r', 'p', 'm', 'v', 'f') THEN
        RAISE wrong_object_type USING SCHEMA = 'fiedler', MESSAGE = format('%s is not a table or a view: name one that is', relation);
    ELSIF c.relpersistence = 't' THEN
        RAISE wrong_object_type USING SCHEMA = 'fiedler', MESSAGE = format(
            '%I is temporary, so no worker can read it: copy it to an ordinary or unlogged table', c.relname);
    ELSIF NOT EXISTS (SELECT FROM pg_roles WHERE oid = role) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE =
            'the role that asked for this job has been dropped: submit the job, or make the schedule, anew as another role';
    ELSIF NOT fiedler_private.has_right(role, 'submit') THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format('role %s has no right to submit jobs: %s can give it with %s',
            role, fiedler_private.installer(), fiedler_private.grant_command(role, 'submit'));
    ELSIF NOT (has_schema_privilege(role, c.relnamespace, 'USAGE') AND has_table_privilege(role, relation, 'SELECT')) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: role %s may not select all of %s: ask for SELECT on the whole of it, or copy what you may read with --query',
            role, relation);
    ELSIF c.relrowsecurity AND (c.relforcerowsecurity OR NOT pg_has_role(role, c.relowner, 'USAGE'))
        AND NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = role) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: row security limits what role %s sees of %s: copy the rows you may read with --query', role, relation);
    END IF;

    IF NOT fiedler_private.is_plain(c) THEN
        SELECT string_agg(format('%s of role %s', code, owner), ' and ' ORDER BY owner::text),
            string_agg(fiedler_private.grant_command(owner, 'views'), '; ' ORDER BY owner::text)
        INTO found_code, commands
        FROM (SELECT owner, min(code) AS code FROM fiedler_private.code_in(relation) GROUP BY owner HAVING fiedler_private.distrusts(owner)) d;
    END IF;
    IF commands IS NOT NULL THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: reading %s %s, with the worker''s rights, which takes the right "views": '
            'copy the rows with --query or, to trust that code with all that a worker may do, have %s run %s',
            relation, found_code, fiedler_private.installer(), commands);
    END IF;
    IF (c.relkind IN ('v', 'f') OR c.relhassubclass) AND fiedler_private.distrusts(role) THEN
        found_code := fiedler_private.depends_on_reader(relation);
    END IF;
    IF found_code IS NOT NULL THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: %s uses %s, so it could show a worker more than it shows role %s, which lacks the right "views": '
            'copy the rows with --query, or have %s run %s',
            relation, found_code, role, fiedler_private.installer(), fiedler_private.grant_command(role, 'views'));
    END IF;
    PERFORM fiedler_private.check_same_hands(j, relation::text, j.source_owner, c.relowner);
END $$;

CREATE OR REPLACE FUNCTION fiedler_private.check_job_source(job bigint, relation regclass) RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fiedler_private.check_caller('work');
    PERFORM fiedler_private.check_source((SELECT j FROM fiedler_private.job j WHERE id = check_job_source.job), relation);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.check_job_source');

-- lock_sources takes the lock that keeps owners from adding an index, statistics or a partition. It returns
-- "held", "busy", or "exposed" when the current role may not take it.
CREATE OR REPLACE FUNCTION fiedler_private.lock_sources(relations oid[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET lock_timeout = '1500ms' AS $$ -- Autovacuum gives way after a second.
DECLARE
    c pg_class;
BEGIN
    FOR c IN SELECT * FROM pg_class WHERE oid = ANY (relations) ORDER BY oid LOOP
        -- LOCK refuses a materialized view. COMMENT takes the same lock.
        EXECUTE CASE c.relkind
            WHEN 'm' THEN format('COMMENT ON MATERIALIZED VIEW %s IS %L', c.oid::regclass, obj_description(c.oid, 'pg_class'))
            ELSE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', c.oid::regclass) END;
    END LOOP;
    -- Both go by name, and a renamed schema makes that another relation's.
    IF NOT relations <@ ARRAY(SELECT relation FROM pg_locks WHERE (pid, mode) = (pg_backend_pid(), 'ShareUpdateExclusiveLock')) THEN
        RAISE lock_not_available;
    END IF;
    RETURN 'held';
EXCEPTION
    WHEN lock_not_available OR deadlock_detected THEN RETURN 'busy';
    WHEN insufficient_privilege THEN RETURN 'exposed';
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.lock_sources');

CREATE OR REPLACE FUNCTION fiedler_private.lock_sources_as_installer(relations oid[]) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fiedler_private.check_caller('work');
    RETURN fiedler_private.lock_sources(relations);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.lock_sources_as_installer');

-- hold_source keeps what check_source finds true until the transaction ends. A reader's lock lets a table's
-- owner add an index or statistics, whose expressions the reader's next plan evaluates. hold is "trusted" where
-- no distrusted owner could, and otherwise as from lock_sources. renamable says the like of the source's schema.
CREATE OR REPLACE FUNCTION fiedler_private.hold_source(relation regclass, OUT hold text, OUT renamable boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    source pg_class := (SELECT c FROM pg_class c WHERE oid = relation);
    tables oid[];
    owner regrole;
    planned boolean; -- It has a view or a foreign table, and so cannot be read with COPY.
BEGIN
    renamable := (SELECT fiedler_private.distrusts(nspowner) FROM pg_namespace WHERE oid = source.relnamespace);
    IF fiedler_private.is_plain(source) AND NOT fiedler_private.distrusts(source.relowner) THEN
        hold := 'trusted';
        RETURN;
    END IF;
    -- Locking a table locks its partitions and children, whoever owns them.
    WITH RECURSIVE part AS (
        SELECT c.oid, relkind, relowner, is_named FROM fiedler_private.reached(relation) JOIN pg_class c ON (c.tableoid, c.oid) = (class, object)
    ), guarded AS (
        SELECT oid, relowner FROM part WHERE CASE WHEN relkind IN ('r', 'p', 'm') THEN fiedler_private.distrusts(relowner) END
        UNION SELECT inhparent, relowner FROM guarded JOIN pg_inherits ON inhrelid = oid)
    SELECT array_agg(DISTINCT oid), min(guarded.relowner), (SELECT bool_or(relkind IN ('v', 'f')) FROM part) INTO tables, owner, planned
    FROM guarded JOIN part USING (oid) WHERE is_named;

    hold := CASE WHEN tables IS NULL THEN 'trusted' ELSE fiedler_private.lock_sources(tables) END;
    IF hold = 'exposed' THEN
        hold := fiedler_private.lock_sources_as_installer(tables);
    END IF;
    IF hold = 'exposed' AND planned THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format(
            'permission denied: %s reads %s, to which role %s could add code while a worker reads it: '
            'grant UPDATE on that to role %s so that jobs can lock it, copy the rows with --query, or have %4$s run %5$s',
            relation, array_to_string(tables::regclass[], ' and '), owner, fiedler_private.installer(), fiedler_private.grant_command(owner, 'views'));
    END IF;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.hold_source');
