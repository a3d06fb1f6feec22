-- Undo what Postgres gives away by default. What was granted on older objects, somebody meant to grant.
REVOKE ALL ON ALL ROUTINES IN SCHEMA fiedler, fiedler_private FROM PUBLIC;
SELECT fiedler_private.withhold(object) FROM (
    SELECT oid, 'SCHEMA ' || nspname FROM pg_namespace
    WHERE nspname IN ('fiedler', 'fiedler_results', 'fiedler_imports', 'fiedler_private')
    UNION ALL
    SELECT oid, oid::regclass::text FROM pg_class
    WHERE relnamespace IN ('fiedler'::regnamespace, 'fiedler_private'::regnamespace) AND relkind IN ('r', 'v', 'S')
    UNION ALL
    SELECT oid, 'ROUTINE ' || oid::regprocedure FROM pg_proc WHERE pronamespace IN ('fiedler'::regnamespace, 'fiedler_private'::regnamespace)
) ours (oid, object)
WHERE oid NOT IN (SELECT unnest(current_setting('fiedler.objects_before')::oid[]));

-- Extend the rights already granted to the new objects.
SELECT fiedler_private.apply_rights(role) FROM fiedler_private.live_access GROUP BY role;
