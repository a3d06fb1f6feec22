-- The files of this folder hold each function and view once, as it is today. All of them
-- run again, in order of name, whenever one has changed or the tables have been migrated.
--
-- What users can build on is replaced in place, so their views and grants stay. A view can
-- therefore gain columns only at its end, and a function in the schema fiedler that loses
-- its name or changes its arguments needs a DROP FUNCTION IF EXISTS in migrations/schema.
-- Private functions and views may change freely: if they cannot be replaced in place, they are made anew.
--
-- Each error that is meant for users sets SCHEMA = 'fiedler', by which Go tells it from Postgres's own.

DELETE FROM fiedler_private.privilege;

-- allow makes a privilege part of each of the rights, which spaces separate. The privilege is the
-- middle of a GRANT statement, or just a name: that of a view to select from, or of a routine to call.
CREATE OR REPLACE PROCEDURE fiedler_private.allow(rights text, privilege text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO fiedler_private.privilege
    SELECT unnest(string_to_array(rights, ' ')), CASE
        WHEN privilege LIKE '% ON %' THEN ''
        WHEN to_regproc(privilege) IS NULL THEN 'SELECT ON '
        ELSE 'EXECUTE ON ROUTINE ' END || privilege
$$;
