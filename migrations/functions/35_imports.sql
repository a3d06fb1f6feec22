CALL fiedler_private.allow('submit', 'USAGE, CREATE ON SCHEMA fiedler_imports');
CALL fiedler_private.allow('work', 'USAGE ON SCHEMA fiedler_imports');

-- register_import hands a table that the caller made in fiedler_imports to the
-- workers and to retention. Only its owner can grant it, hence the two steps.
CREATE OR REPLACE FUNCTION fiedler_private.register_import(relation name, name text, source text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('GRANT SELECT ON fiedler_imports.%I TO %s WITH GRANT OPTION', relation, fiedler_private.installer());
    EXECUTE format('GRANT UPDATE ON fiedler_imports.%I TO %s', relation, fiedler_private.installer()); -- For hold_source's lock.
    PERFORM fiedler_private.accept_import(relation, name, source);
END $$;
CALL fiedler_private.allow('submit', 'fiedler_private.register_import');

CREATE OR REPLACE FUNCTION fiedler_private.accept_import(relation name, name text, source text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    c pg_class := fiedler_private.relation_named(ARRAY['fiedler_imports', relation]);
BEGIN
    PERFORM fiedler_private.require('submit');
    IF (c.relkind = 'r' AND pg_has_role(fiedler_private.caller(), c.relowner, 'USAGE')) IS NOT TRUE THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format('permission denied: fiedler_imports.%I is not a table of yours', relation);
    END IF;
    INSERT INTO fiedler_private.import (relation, name, source, owner) VALUES (relation, name, source, pg_get_userbyid(c.relowner));
    PERFORM fiedler_private.grant_to_workers(format('SELECT ON fiedler_imports.%I', relation));
END $$;
CALL fiedler_private.allow('submit', 'fiedler_private.accept_import');
