SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL statement_timeout = 0;
SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) IS NOT NULL;
SELECT pg_advisory_xact_lock(hashtext('fiedler migration'), 0);

-- New objects belong to the installation's owner, even if a superuser migrates.
SELECT set_config('role', pg_get_userbyid(nspowner), true) FROM pg_namespace WHERE nspname = 'fiedler_private';

-- For functions/99_end.sql, which looks for the new ones.
SELECT set_config('fiedler.objects_before', ARRAY(
    WITH ours AS (SELECT oid FROM pg_namespace WHERE nspname LIKE 'fiedler%')
    TABLE ours
    UNION ALL SELECT oid FROM pg_class WHERE relnamespace IN (TABLE ours)
    UNION ALL SELECT oid FROM pg_proc WHERE pronamespace IN (TABLE ours))::text, true);
