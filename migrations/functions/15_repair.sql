-- Setting right what a restore, or a dropped or renamed role, has left.

-- Has a row when Postgres has given our objects its default privileges, as a restore does: without
-- privileges, all may call our functions, and with default ones, some may read our tables.
CREATE OR REPLACE VIEW fiedler_private.exposed AS
SELECT WHERE has_function_privilege('public', 'fiedler.grant(text, text)'::regprocedure::oid, 'EXECUTE') OR EXISTS (
    SELECT FROM pg_class, aclexplode(relacl) JOIN fiedler_private.default_grantee USING (grantee)
    WHERE oid = 'fiedler_private.privilege'::regclass);

-- seal takes from our objects, apart from the given ones, what Postgres gives away
-- by default, and issues the GRANTs that roles' rights stand for.
CREATE OR REPLACE FUNCTION fiedler_private.seal(spared oid[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = error AS $$
DECLARE
    schemas oid[] := '{fiedler, fiedler_results, fiedler_private}'::regnamespace[];
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('fiedler access'), 0);
    REVOKE ALL ON ALL ROUTINES IN SCHEMA fiedler, fiedler_private FROM PUBLIC;
    PERFORM fiedler_private.withhold(object) FROM (
        SELECT oid, 'SCHEMA ' || nspname FROM pg_namespace WHERE oid = ANY (schemas) OR nspname = 'fiedler_imports'
        UNION ALL SELECT oid, oid::regclass::text FROM pg_class WHERE relnamespace = ANY (schemas) AND relkind IN ('r', 'v', 'S')
        UNION ALL SELECT oid, 'ROUTINE ' || oid::regprocedure FROM pg_proc WHERE pronamespace = ANY (schemas)
    ) ours (oid, object) WHERE oid NOT IN (SELECT unnest(spared));
    PERFORM fiedler_private.apply_rights(role) FROM fiedler_private.live_access GROUP BY role;
END $$;

-- settle_roles disowns the rows of roles that are gone, and marks the others anew.
CREATE OR REPLACE FUNCTION fiedler_private.settle_roles() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    gone text := '(owner NOT IN (SELECT oid FROM pg_roles) OR (owner, owner_mark) IN (TABLE fiedler_private.stray_role))';
    t text;
BEGIN
    DELETE FROM fiedler_private.access WHERE (role, "right", mark) NOT IN (TABLE fiedler_private.live_access);
    UPDATE fiedler_private.access SET mark = fiedler_private.mark(role);
    EXECUTE 'UPDATE fiedler_private.job SET idempotency_key = NULL WHERE idempotency_key IS NOT NULL AND ' || gone;
    FOREACH t IN ARRAY '{job, model, result, schedule}'::text[] LOOP
        EXECUTE format('UPDATE fiedler_private.%I SET owner = CASE WHEN %s THEN 0 ELSE owner::oid END
                        WHERE owner_mark <> fiedler_private.mark(owner)', t, gone);
    END LOOP;
    UPDATE fiedler_private.installation SET server = (SELECT system_identifier FROM pg_control_system());
END $$;

-- repair is called by every command, and costs little when there is nothing to do.
CREATE OR REPLACE FUNCTION fiedler_private.repair() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    PERFORM fiedler_private.check_caller('read submit work');
    IF current_setting('transaction_read_only')::boolean THEN
        RETURN;
    END IF;
    IF EXISTS (SELECT FROM fiedler_private.restored UNION ALL SELECT FROM fiedler_private.access WHERE mark <> fiedler_private.mark(role)
               UNION ALL SELECT FROM fiedler_private.model WHERE owner_mark <> fiedler_private.mark(owner)) THEN
        PERFORM pg_advisory_xact_lock(hashtext('fiedler roles'), 0);
        PERFORM fiedler_private.settle_roles();
    END IF;
    IF EXISTS (SELECT FROM fiedler_private.exposed) THEN
        PERFORM fiedler_private.seal('{}');
        -- An owner may have its right through another role, which seal does not see.
        PERFORM fiedler_private.share(name, owner) FROM fiedler_private.result
        WHERE fiedler_private.has_right(owner, 'submit') AND to_regclass(format('fiedler_results.%I', name)) IS NOT NULL;
    END IF;
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.repair');
