-- Waiting for a job. Each way that a wait can end badly has an SQLSTATE of its own, from FD010.

-- check_wait looks once at a job, and at the classify jobs of its owner that follow it. It gives the job's version when all
-- have succeeded, and raises an error if one has ended otherwise or cannot end. served_at is when a worker was last seen
-- for them, or NULL on the first look: after that a worker may be missing for a minute, as one that restarts is.
CREATE OR REPLACE FUNCTION fiedler_private.check_wait(job bigint, INOUT served_at timestamptz, OUT version integer)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job;
BEGIN
    PERFORM fiedler_private.check_caller('read submit work');
    SELECT * INTO j FROM fiedler_private.job
    WHERE id = check_wait.job AND fiedler_private.may_read(fiedler_private.caller(), fiedler_private.true_owner(owner, owner_mark));
    IF NOT FOUND THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', MESSAGE = format(
            'there is no job %s that this role may see: fiedler.jobs lists them, once the transactions that submit them have committed', job);
    ELSIF j.held_back IS NOT NULL THEN
        RAISE SQLSTATE 'FD012' USING SCHEMA = 'fiedler', MESSAGE = format('job %s was held back, and fiedler_results.%I stays as it was: %s%s',
            j.id, j.result, j.held_back, CASE j.kind WHEN 'cluster' THEN format('; to accept it, call fiedler.promote(%L, %s)', j.model, j.version) END);
    ELSIF j.state = 'succeeded' THEN
        version := j.version;
        SELECT * INTO j FROM fiedler_private.job f WHERE (f.follows, f.owner) = (j.id, j.owner) AND f.state <> 'succeeded'
        ORDER BY f.finished_at IS NOT NULL, f.id LIMIT 1;
        IF NOT FOUND THEN
            RETURN;
        ELSIF j.finished_at IS NOT NULL THEN
            RAISE WARNING USING SCHEMA = 'fiedler', MESSAGE = format('fiedler_results.%I keeps its earlier version, since job %s %s',
                j.result, j.id, CASE j.state WHEN 'failed' THEN 'failed: ' || j.error ELSE 'was cancelled' END);
            RETURN;
        END IF;
        version := NULL;
    END IF;

    IF j.state = 'failed' THEN
        RAISE SQLSTATE 'FD010' USING SCHEMA = 'fiedler', MESSAGE = format('job %s failed: %s', j.id, j.error);
    ELSIF j.state = 'cancelled' THEN
        RAISE SQLSTATE 'FD011' USING SCHEMA = 'fiedler', MESSAGE = format('job %s was cancelled', j.id);
    -- The view's now() stands still in a transaction.
    ELSIF j.lease_until > clock_timestamp() OR EXISTS (
        SELECT FROM fiedler.workers WHERE j.queue = ANY (queues) AND state = 'ready' AND seen_at > clock_timestamp() - interval '10 seconds') THEN
        served_at := clock_timestamp();
    ELSIF served_at IS NULL OR served_at < clock_timestamp() - interval '1 minute' THEN
        RAISE SQLSTATE 'FD013' USING SCHEMA = 'fiedler', MESSAGE = format(
            'no worker serves the queue "%s"%s: start one with fiedler worker, and see fiedler.workers',
            j.queue, CASE WHEN served_at IS NOT NULL THEN format(' any more, and job %s waits for one', j.id) END);
    END IF;
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.check_wait');

-- is_uncommitted reports whether this transaction has submitted a job, which no worker can then see.
CREATE OR REPLACE FUNCTION fiedler_private.is_uncommitted(job bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own bigint := pg_current_xact_id_if_assigned()::text;
    ahead bigint; -- How far the row's 32-bit transaction id is after ours, as that of a savepoint is.
BEGIN
    PERFORM fiedler_private.check_caller('read submit work');
    SELECT (xmin::text::bigint - own) & 4294967295 INTO ahead FROM fiedler_private.job WHERE id = is_uncommitted.job AND state = 'queued';
    -- A row that we see, of a transaction in progress, is ours.
    RETURN coalesce(CASE WHEN ahead < 2147483648 THEN pg_xact_status((own + ahead)::text::xid8) = 'in progress' END, false);
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.is_uncommitted');

-- pause sleeps between two looks, for a tenth of the time waited so far, from 10 ms to half a second.
CREATE OR REPLACE FUNCTION fiedler_private.pause(since timestamptz) RETURNS void
LANGUAGE sql
RETURN pg_sleep(least(greatest(date_part('epoch', clock_timestamp() - since) / 10, 0.01), 0.5));
CALL fiedler_private.allow('read submit work', 'fiedler_private.pause');

-- wait returns the version that a job made or classified with, once it has succeeded.
CREATE OR REPLACE FUNCTION fiedler.wait(job bigint, timeout interval DEFAULT NULL) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    since timestamptz := clock_timestamp();
    served_at timestamptz;
    version integer;
BEGIN
    IF fiedler_private.is_uncommitted(job) THEN
        RAISE SQLSTATE 'FD014' USING SCHEMA = 'fiedler', MESSAGE = format(
            'job %s is not committed yet, so no worker can see it: COMMIT before you wait, or CALL fiedler.cluster_and_wait or classify_and_wait', job);
    END IF;
    LOOP
        SELECT * INTO served_at, version FROM fiedler_private.check_wait(job, served_at);
        IF version IS NOT NULL THEN
            RETURN version;
        ELSIF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
            RAISE SQLSTATE 'FD014' USING SCHEMA = 'fiedler', MESSAGE = format(
                'at the isolation level %s this transaction would never see job %s end: wait in one that is READ COMMITTED',
                upper(current_setting('transaction_isolation')), job);
        ELSIF clock_timestamp() >= since + timeout THEN
            RAISE SQLSTATE 'FD015' USING SCHEMA = 'fiedler', MESSAGE = format(
                'timed out after %s, and job %s goes on: wait for it again, or cancel it', timeout, job);
        END IF;
        PERFORM fiedler_private.pause(since);
    END LOOP;
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler.wait');

-- commit_and_wait commits the transaction that submitted a job, and each look after that, so that it holds no snapshot
-- for long. A procedure that commits cannot set its search path, so it leaves all the work to functions.
CREATE OR REPLACE PROCEDURE fiedler_private.commit_and_wait(job bigint)
LANGUAGE plpgsql AS $$
DECLARE
    since pg_catalog.timestamptz := pg_catalog.clock_timestamp();
    served_at pg_catalog.timestamptz;
    version integer;
    here pg_catalog.text;
BEGIN
    -- Postgres does not tell whether a procedure may commit, and its own error gives no advice. COMMIT fails inside
    -- an exception block either way, but for the same reason as under EXECUTE only where it never could succeed.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        here := SQLERRM;
    END;
    BEGIN
        EXECUTE 'DO $do$ BEGIN COMMIT; END $do$';
    EXCEPTION WHEN invalid_transaction_termination THEN
        IF SQLERRM OPERATOR(pg_catalog.=) here THEN
            RAISE SQLSTATE 'FD014' USING SCHEMA = 'fiedler', MESSAGE =
                'the job cannot be committed inside a transaction block, so no worker would see it: '
                'send the CALL on its own, with autocommit on (in a dbt hook, "transaction": false)';
        END IF;
    END;
    LOOP
        -- If the first look finds no worker, its error takes the job back.
        SELECT * INTO served_at, version FROM fiedler_private.check_wait(job, served_at);
        EXIT WHEN version IS NOT NULL;
        COMMIT;
        PERFORM fiedler_private.pause(since);
        COMMIT; -- So that the next look is up to date at any isolation level.
    END LOOP;
END $$;
CALL fiedler_private.allow('submit', 'fiedler_private.commit_and_wait');

CREATE OR REPLACE PROCEDURE fiedler.cluster_and_wait(model text, source text, options jsonb DEFAULT '{}', queue text DEFAULT NULL,
    timeout interval DEFAULT NULL, idempotency_key text DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    job bigint := fiedler.cluster(model, source, options, queue, timeout, idempotency_key);
BEGIN
    CALL fiedler_private.commit_and_wait(job);
END $$;
CALL fiedler_private.allow('submit', 'fiedler.cluster_and_wait');

CREATE OR REPLACE PROCEDURE fiedler.classify_and_wait(model text, source text, options jsonb DEFAULT '{}', queue text DEFAULT NULL,
    timeout interval DEFAULT NULL, idempotency_key text DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    job bigint := fiedler.classify(model, source, options, queue, timeout, idempotency_key);
BEGIN
    CALL fiedler_private.commit_and_wait(job);
END $$;
CALL fiedler_private.allow('submit', 'fiedler.classify_and_wait');
