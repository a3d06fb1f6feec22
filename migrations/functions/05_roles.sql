-- Which role is calling, and which role a stored row means.

-- Inside SECURITY DEFINER, current_user is the function's owner. The role
-- setting is the caller's, and only a member can set it.
CREATE OR REPLACE FUNCTION fiedler_private.caller() RETURNS regrole
LANGUAGE sql STABLE
RETURN quote_ident(coalesce(nullif(current_setting('role'), 'none'), session_user))::regrole;

CREATE OR REPLACE FUNCTION fiedler_private.installer() RETURNS regrole
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT nspowner FROM pg_namespace WHERE nspname = 'fiedler_private');
END $$;
CALL fiedler_private.allow('submit work', 'fiedler_private.installer');

CREATE OR REPLACE FUNCTION fiedler_private.mark(role regrole) RETURNS text
LANGUAGE sql STABLE
RETURN concat(role::oid, ' ', pg_get_userbyid(role));

CREATE OR REPLACE FUNCTION fiedler_private.mark_owner() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.owner_mark := concat(NEW.owner::oid, ' ', pg_get_userbyid(NEW.owner));
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER mark_owner BEFORE INSERT OR UPDATE OF owner ON fiedler_private.job
FOR EACH ROW EXECUTE FUNCTION fiedler_private.mark_owner();
CREATE OR REPLACE TRIGGER mark_owner BEFORE INSERT OR UPDATE OF owner ON fiedler_private.model
FOR EACH ROW EXECUTE FUNCTION fiedler_private.mark_owner();
CREATE OR REPLACE TRIGGER mark_owner BEFORE INSERT OR UPDATE OF owner ON fiedler_private.result
FOR EACH ROW EXECUTE FUNCTION fiedler_private.mark_owner();
CREATE OR REPLACE TRIGGER mark_owner BEFORE INSERT OR UPDATE OF owner ON fiedler_private.schedule
FOR EACH ROW EXECUTE FUNCTION fiedler_private.mark_owner();

-- Has a row from a restore on another server until the next repair.
CREATE OR REPLACE VIEW fiedler_private.restored AS
SELECT FROM fiedler_private.installation WHERE server <> (SELECT system_identifier FROM pg_control_system());

-- pg_dump writes a role by name, but a dropped one by its oid, which on another server may be
-- any role's. So after a restore, a row whose role has its mark's oid and another name is stray:
-- it is not that role's. repair disowns such rows, and whatever only reads must leave them out.
CREATE OR REPLACE VIEW fiedler_private.stray_role AS
SELECT role, mark FROM (
    SELECT owner AS role, owner_mark AS mark FROM fiedler_private.job
    UNION ALL SELECT owner, owner_mark FROM fiedler_private.model
    UNION ALL SELECT owner, owner_mark FROM fiedler_private.result
    UNION ALL SELECT owner, owner_mark FROM fiedler_private.schedule
) stored
WHERE EXISTS (SELECT FROM fiedler_private.restored)
    AND starts_with(mark, concat(role::oid, ' ')) AND mark <> concat(role::oid, ' ', pg_get_userbyid(role));

-- true_owner is the role that a row means, or 0, which is no role.
CREATE OR REPLACE FUNCTION fiedler_private.true_owner(owner regrole, mark text) RETURNS regrole
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN CASE WHEN EXISTS (SELECT FROM fiedler_private.stray_role s WHERE (s.role, s.mark) = ($1, $2)) THEN 0 ELSE owner::oid END;
END $$;
