-- Drops the private functions and views, but for those that something else depends on.
DO $$
DECLARE
    object text;
    dropped boolean := true;
BEGIN
    WHILE dropped LOOP
        dropped := false;
        FOR object IN SELECT 'ROUTINE ' || oid::regprocedure FROM pg_proc WHERE pronamespace = 'fiedler_private'::regnamespace
                      UNION ALL
                      SELECT 'VIEW ' || oid::regclass FROM pg_class WHERE relnamespace = 'fiedler_private'::regnamespace AND relkind = 'v' LOOP
            BEGIN
                EXECUTE 'DROP ' || object;
                dropped := true;
            EXCEPTION WHEN dependent_objects_still_exist THEN
            END;
        END LOOP;
    END LOOP;
END $$;
