-- The rights of roles that still exist, less the stray ones. It does not go through stray_role,
-- whose tables every query on any of our views would then plan twice.
CREATE OR REPLACE VIEW fiedler_private.live_access AS
SELECT role, "right", mark FROM fiedler_private.access
WHERE role IN (SELECT oid FROM pg_roles) AND NOT (EXISTS (SELECT FROM fiedler_private.restored)
    AND starts_with(mark, concat(role::oid, ' ')) AND mark <> concat(role::oid, ' ', pg_get_userbyid(role)));
CALL fiedler_private.allow('work', 'SELECT ON fiedler_private.access, fiedler_private.live_access');

-- acts_for reports whether a role may manage what owner owns.
CREATE OR REPLACE FUNCTION fiedler_private.acts_for(role regrole, owner regrole) RETURNS boolean
LANGUAGE sql STABLE
RETURN pg_has_role(role, owner, 'USAGE') OR pg_has_role(role, fiedler_private.installer(), 'USAGE');

CREATE OR REPLACE FUNCTION fiedler_private.has_right(role regrole, "right" text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pg_has_role(role, fiedler_private.installer(), 'USAGE') THEN
        RETURN true;
    END IF;
    RETURN EXISTS (SELECT FROM fiedler_private.live_access a WHERE a."right" = has_right."right" AND pg_has_role(has_right.role, a.role, 'USAGE'));
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.has_right');

CREATE OR REPLACE FUNCTION fiedler_private.may_read(role regrole, owner regrole) RETURNS boolean
LANGUAGE sql STABLE
RETURN pg_has_role(role, owner, 'USAGE') OR fiedler_private.has_right(role, 'read') OR fiedler_private.has_right(role, 'work');
CALL fiedler_private.allow('work', 'fiedler_private.may_read');

-- grant_command is what gives a role a right, quoted for a shell.
CREATE OR REPLACE FUNCTION fiedler_private.grant_command(role regrole, "right" text) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT format('fiedler grant %s %s', CASE WHEN name ~ '^[[:alnum:]_][[:alnum:]_.@-]*$' THEN name
    ELSE format($$%s'%s'$$, CASE WHEN name LIKE '-%' THEN '-- ' END, replace(name, $$'$$, $$'"'"'$$)) END, "right")
    FROM CAST(pg_get_userbyid(role) AS text) name);
CALL fiedler_private.allow('work', 'fiedler_private.grant_command');

-- check_caller raises an error unless the caller has one of the rights, which spaces separate.
-- "owner" is the installation's owner's alone. Each SECURITY DEFINER function starts with this
-- or with require: EXECUTE is no guard, since a restore without privileges gives it to all.
CREATE OR REPLACE FUNCTION fiedler_private.check_caller(rights text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role regrole := fiedler_private.caller();
    needed text := split_part(rights, ' ', 1);
BEGIN
    IF EXISTS (SELECT FROM string_to_table(rights, ' ') r WHERE fiedler_private.has_right(role, r)) THEN
        RETURN;
    END IF;
    RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = CASE needed
        WHEN 'owner' THEN format('permission denied: only the installation''s owner, %s, may do this', fiedler_private.installer())
        ELSE format('permission denied: role %s has no right to %s: %s can give it with %s',
                    role, needed, fiedler_private.installer(), fiedler_private.grant_command(role, needed)) END;
END $$;

-- require is check_caller for a function that writes. What follows it may trust the stored owners.
CREATE OR REPLACE FUNCTION fiedler_private.require(rights text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fiedler_private.check_caller(rights);
    PERFORM fiedler_private.repair() FROM fiedler_private.restored;
END $$;

-- Has a row when current_user sees what every owner has. Views use it rather
-- than may_read, because the functions in a view run with its reader's rights.
CREATE OR REPLACE VIEW fiedler_private.sees_all AS
SELECT FROM pg_namespace WHERE nspname = 'fiedler_private' AND pg_has_role(nspowner, 'USAGE')
UNION ALL
SELECT FROM fiedler_private.live_access WHERE "right" IN ('read', 'work') AND pg_has_role(role, 'USAGE');

CREATE OR REPLACE VIEW fiedler.rights AS
SELECT role, "right" FROM fiedler_private.live_access
WHERE pg_has_role(role, 'USAGE') OR EXISTS (SELECT FROM fiedler_private.sees_all);
CALL fiedler_private.allow('read submit work', 'fiedler.rights');

-- The roles that the installer's database-wide default privileges favour; 0 is PUBLIC.
CREATE OR REPLACE VIEW fiedler_private.default_grantee AS
SELECT DISTINCT grantee FROM pg_default_acl, aclexplode(defaclacl)
WHERE defaclrole = fiedler_private.installer() AND defaclnamespace = 0 AND grantee <> defaclrole;

-- withhold takes back what the installer's database-wide default privileges give
-- on new objects: those were not written with other roles' results in mind.
CREATE OR REPLACE FUNCTION fiedler_private.withhold(objects text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role text;
BEGIN
    FOR role IN SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END FROM fiedler_private.default_grantee LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', objects, role);
    END LOOP;
END $$;

-- share grants SELECT on a result's view to those who may read it. The lock
-- keeps a right that is granted meanwhile from missing the new object.
CREATE OR REPLACE FUNCTION fiedler_private.share(name text, owner regrole) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role regrole;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtext('fiedler access'), 0);
    PERFORM fiedler_private.withhold(format('fiedler_results.%I', name));
    FOR role IN SELECT a.role FROM fiedler_private.live_access a WHERE a."right" = 'read'
                UNION SELECT oid FROM pg_roles WHERE oid = share.owner AND oid <> fiedler_private.installer() LOOP
        EXECUTE format('GRANT SELECT ON fiedler_results.%I TO %s', name, role);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION fiedler_private.grant_to_workers(privileges text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role regrole;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtext('fiedler access'), 0);
    FOR role IN SELECT a.role FROM fiedler_private.live_access a WHERE a."right" = 'work' LOOP
        EXECUTE format('GRANT %s TO %s', privileges, role);
    END LOOP;
END $$;

-- What workers may do to a label table. Before Postgres 17, only its owner can vacuum it.
CREATE OR REPLACE FUNCTION fiedler_private.label_privileges(labels regclass) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT, INSERT, UPDATE, DELETE%s ON %s', CASE WHEN current_setting('server_version_num')::integer >= 170000 THEN ', MAINTAIN' END, labels);

-- The privileges that a right stands for now, on fixed objects and on those that jobs made.
CREATE OR REPLACE FUNCTION fiedler_private.privileges(role regrole, "right" text) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT p."grant" FROM fiedler_private.privilege p WHERE p."right" = $2
    UNION ALL
    SELECT format('SELECT ON fiedler_results.%I', r.name) FROM fiedler_private.result r
    WHERE ($2 = 'read' OR $2 = 'submit' AND r.owner = $1) AND to_regclass(format('fiedler_results.%I', r.name)) IS NOT NULL
    UNION ALL
    SELECT fiedler_private.label_privileges(oid) FROM pg_class
    WHERE $2 = 'work' AND relnamespace = 'fiedler_private'::regnamespace AND relname ~ '^labels_[0-9]+$'
    UNION ALL
    SELECT format('SELECT ON %s', c.oid::regclass)
    FROM fiedler_private.import i JOIN pg_class c ON (c.relnamespace, c.relname) = ('fiedler_imports'::regnamespace, i.relation)
    WHERE $2 = 'work' AND has_table_privilege(c.oid, 'SELECT WITH GRANT OPTION')
$$;

-- apply_rights issues the GRANTs that a role's rights stand for.
CREATE OR REPLACE FUNCTION fiedler_private.apply_rights(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    privileges text;
BEGIN
    FOR privileges IN SELECT DISTINCT fiedler_private.privileges(a.role, a."right")
                      FROM fiedler_private.live_access a WHERE a.role = apply_rights.role LOOP
        EXECUTE format('GRANT %s TO %s', privileges, role);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION fiedler_private.grantee(role text, "right" text) RETURNS regrole
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF "right" IS NULL OR "right" NOT IN ('read', 'submit', 'work', 'views') THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format('right "%s" is unknown: use read, submit, work or views', "right");
    ELSIF to_regrole(quote_ident(role)) IS NULL THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', MESSAGE = format('role "%s" does not exist: create it first, with CREATE ROLE', role);
    END IF;
    RETURN to_regrole(quote_ident(role));
END $$;

CREATE OR REPLACE FUNCTION fiedler.grant(role text, "right" text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    grantee regrole;
BEGIN
    PERFORM fiedler_private.check_caller('owner'), fiedler_private.repair();
    grantee := fiedler_private.grantee(role, "right");
    PERFORM pg_advisory_xact_lock(hashtext('fiedler access'), 0);
    INSERT INTO fiedler_private.access VALUES (grantee, "right", fiedler_private.mark(grantee)) ON CONFLICT DO NOTHING;
    PERFORM fiedler_private.apply_rights(grantee);
END $$;

CREATE OR REPLACE FUNCTION fiedler.revoke(role text, "right" text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    grantee regrole;
    privileges text;
BEGIN
    PERFORM fiedler_private.check_caller('owner'), fiedler_private.repair();
    grantee := fiedler_private.grantee(role, "right");
    IF grantee = fiedler_private.installer() THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format('role %s owns this installation, and so keeps every right', grantee);
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext('fiedler access'), 0);
    DELETE FROM fiedler_private.access a WHERE a.role = grantee AND a."right" = revoke."right";
    FOR privileges IN SELECT fiedler_private.privileges(grantee, "right") LOOP
        EXECUTE format('REVOKE %s FROM %s', privileges, grantee);
    END LOOP;
    PERFORM fiedler_private.apply_rights(grantee); -- Its other rights overlap this one.
END $$;

CALL fiedler_private.allow('read submit work', 'USAGE ON SCHEMA fiedler, fiedler_results, fiedler_private');
CALL fiedler_private.allow('read submit work', 'SELECT ON fiedler_private.installation');
