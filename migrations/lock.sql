-- Takes at once every lock that the upgrade needs. Taken one by one as it went, they would deadlock
-- with callers that take them in another order, and with a job, one of whose connections holds a lock
-- until another has got one. So it never waits long: it lets go of them all, and tries again.
DO $$
DECLARE
    -- A try ends before Postgres looks for a deadlock, which it might end by failing a caller.
    try interval := least('250ms', current_setting('deadlock_timeout')::interval / 2);
    give_up timestamptz := clock_timestamp() + '1 minute';
    usual_timeout text := current_setting('lock_timeout');
    try_ends timestamptz;
    statement text;
BEGIN
    LOOP
        BEGIN
            try_ends := clock_timestamp() + try;
            -- Views come first, as in a query. LOCK on one would also lock all that it reads.
            FOREACH statement IN ARRAY ARRAY(
                SELECT CASE relkind WHEN 'v' THEN format('ALTER VIEW %s OWNER TO %s', oid::regclass, relowner::regrole)
                    ELSE format('LOCK %s IN %s MODE', oid::regclass, current_setting('fiedler.table_lock')) END
                FROM pg_class WHERE relnamespace IN ('fiedler'::regnamespace, 'fiedler_private'::regnamespace)
                    AND relkind IN ('r', 'v') AND relname !~ '^labels_[0-9]+$' AND pg_has_role(relowner, 'USAGE')
                ORDER BY relkind DESC, relnamespace, oid
            ) || $locks$SELECT pg_advisory_xact_lock(hashtext(name), 0) FROM unnest('{fiedler roles, fiedler access}'::text[]) name$locks$::text LOOP
                PERFORM set_config('lock_timeout', greatest(1, ceil(1000 * extract(epoch FROM try_ends - clock_timestamp())))::text, true);
                EXECUTE statement;
            END LOOP;
            PERFORM set_config('lock_timeout', usual_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > give_up THEN
                RAISE lock_not_available USING SCHEMA = 'fiedler', MESSAGE =
                    'the database needs an upgrade, but jobs or open transactions have kept Fiedler''s tables in use for a minute: '
                    'stop the workers, which hands their jobs back, end those transactions, and run fiedler migrate';
            END IF;
            PERFORM pg_sleep(random());
        END;
    END LOOP;
END $$;
