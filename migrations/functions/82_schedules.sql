CREATE OR REPLACE VIEW fiedler.schedules WITH (security_barrier) AS
SELECT s.name, s.cron, s.time_zone, s.kind, s.model, format('%I.%I', s.relation[1], s.relation[2]) AS source,
    s.options, s.queue, s.timeout, s.owner::text AS owner, s.next_run_at IS NULL AS paused, s.next_run_at,
    s.last_run_at, s.last_job, coalesce(j.state, s.last_state) AS last_state, s.last_error, s.last_success_at, s.created_at
FROM fiedler_private.schedule s LEFT JOIN fiedler_private.job j ON j.id = s.last_job
WHERE pg_has_role(s.owner, 'USAGE') AND (s.owner, s.owner_mark) NOT IN (TABLE fiedler_private.stray_role)
    OR EXISTS (SELECT FROM fiedler_private.sees_all);
CALL fiedler_private.allow('read submit work', 'fiedler.schedules');

-- A version that is held back is no success: somebody should look at it.
-- A schedule that refits on drift does so as the classification that found it ends.
CREATE OR REPLACE FUNCTION fiedler_private.record_run() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s fiedler_private.schedule;
BEGIN
    -- Only those who may end a job set this off, unless it is put on another table.
    IF TG_RELID <> 'fiedler_private.job'::regclass THEN
        PERFORM fiedler_private.check_caller('owner');
    END IF;
    UPDATE fiedler_private.schedule
    SET last_state = NEW.state,
        last_error = CASE NEW.state WHEN 'succeeded' THEN 'held back: ' || NEW.held_back ELSE NEW.error END,
        last_success_at = CASE WHEN NEW.state = 'succeeded' AND NEW.held_back IS NULL THEN NEW.finished_at ELSE last_success_at END
    WHERE id = NEW.schedule_id RETURNING * INTO s;
    IF s.kind = 'cluster' AND NEW.kind = 'classify' AND NEW.outcome #> '{drift,refit}' = 'true' THEN
        PERFORM fiedler_private.start_run(s, NULL, NEW.id);
    END IF;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER record_run AFTER INSERT OR UPDATE OF state ON fiedler_private.job
FOR EACH ROW WHEN (NEW.schedule_id IS NOT NULL AND NEW.state NOT IN ('queued', 'running'))
EXECUTE FUNCTION fiedler_private.record_run();

-- run_options are the options of a schedule's job of one kind. Only with refit_on_drift are they not the schedule's own.
CREATE OR REPLACE FUNCTION fiedler_private.run_options(options jsonb, kind text) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE WHEN options -> 'refit_on_drift' IS NULL THEN options
    WHEN kind = 'cluster' THEN options - '{refit_on_drift, into}'::text[]
    ELSE (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(options) WHERE key IN ('where', 'key', 'into')) END;

CREATE OR REPLACE FUNCTION fiedler_private.add_schedule(name text, cron text, kind text, model text, relation name[], options jsonb,
    time_zone text, queue text, timeout interval) RETURNS timestamptz
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    -- Postgres also takes any string that looks like a POSIX rule, such as FOO7. Its list of zones is slow to read.
    zone text := CASE WHEN coalesce(time_zone, 'UTC') = 'UTC' THEN 'UTC'
        WHEN EXISTS (SELECT FROM fiedler_private.schedule e WHERE e.time_zone = time_zone) THEN time_zone
        ELSE (SELECT z.name FROM pg_timezone_names z WHERE lower(z.name) = lower(time_zone) LIMIT 1) END;
    tick timestamptz;
    trial bigint;
    j fiedler_private.job;
    s fiedler_private.schedule;
BEGIN
    PERFORM fiedler_private.require('submit');
    PERFORM fiedler_private.check_name('schedule', name);
    IF zone IS NULL THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format(
            'the time zone "%s" is unknown: give a name from pg_timezone_names, such as UTC or Europe/Paris', time_zone);
    ELSIF relation[1] = 'fiedler_imports' THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = 'a copy of a file or a query never changes: schedule a table or a view';
    ELSIF options ? 'idempotency_key' THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = 'a schedule makes a new job at each tick: leave the idempotency key out';
    ELSIF options -> 'refit_on_drift' IN ('false', 'null') THEN
        options := options - 'refit_on_drift';
    ELSIF options -> 'refit_on_drift' <> 'true' THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = 'the option refit_on_drift must be true or false';
    ELSIF options -> 'refit_on_drift' = 'true' AND (kind <> 'cluster' OR options ->> 'within' <> '' OR options ->> 'input' IN ('matrix', 'edges')) THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE =
            'refit_on_drift is for a cluster schedule whose rows can be classified: not for classify, within, a matrix or edges';
    END IF;
    tick := fiedler.next_tick(coalesce(cron, ''), zone, clock_timestamp());

    -- A submission that is taken back applies every check and default of a real one.
    BEGIN
        trial := fiedler_private.submit(fiedler_private.caller(), kind, model, relation, options, queue, timeout, NULL);
        SELECT * INTO j FROM fiedler_private.job WHERE id = trial;
        IF j.options ? 'refit_on_drift' THEN
            PERFORM fiedler_private.submit(j.owner, 'classify', j.model, relation, fiedler_private.run_options(j.options, 'classify'), NULL, NULL, NULL);
        END IF;
        RAISE SQLSTATE 'FI000';
    EXCEPTION WHEN SQLSTATE 'FI000' THEN
    END;

    INSERT INTO fiedler_private.schedule (name, owner, cron, time_zone, kind, model, relation, result, options, queue, timeout, next_run_at)
    VALUES (name, j.owner, cron, zone, j.kind, j.model, j.relation, j.result, j.options, j.queue, j.timeout, tick)
    ON CONFLICT DO NOTHING;
    -- Adding the same schedule again only confirms whose its source and model are, so that a deploy script can run twice.
    SELECT * INTO s FROM fiedler_private.schedule e WHERE e.name = name;
    IF NOT fiedler_private.acts_for(fiedler_private.caller(), s.owner) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format('permission denied: schedule "%s" belongs to another role: choose another name', name);
    ELSIF (s.cron, s.time_zone, s.kind, s.model, s.relation, s.options, s.queue, s.timeout)
        IS DISTINCT FROM (cron, zone, j.kind, j.model, j.relation, j.options, j.queue, j.timeout) THEN
        RAISE duplicate_object USING SCHEMA = 'fiedler', MESSAGE = format(
            'schedule "%s" already exists with other settings: remove it first, or choose another name', name);
    END IF;
    UPDATE fiedler_private.schedule SET source_owner = coalesce(j.source_owner, source_owner), model_owner = coalesce(j.model_owner, model_owner),
        parent_owner = j.parent_owner
    WHERE id = s.id;
    RETURN s.next_run_at;
END $$;
CALL fiedler_private.allow('submit', 'fiedler_private.add_schedule');

-- schedule returns the time of the first run.
CREATE OR REPLACE FUNCTION fiedler.schedule(name text, cron text, kind text, model text, source text, options jsonb DEFAULT '{}',
    time_zone text DEFAULT 'UTC', queue text DEFAULT NULL, timeout interval DEFAULT NULL) RETURNS timestamptz
LANGUAGE sql
RETURN fiedler_private.add_schedule(name, cron, kind, model, fiedler_private.resolve(source), options, time_zone, queue, timeout);
CALL fiedler_private.allow('submit', 'fiedler.schedule');

-- own_schedule locks a schedule that the caller may manage.
CREATE OR REPLACE FUNCTION fiedler_private.own_schedule(name text) RETURNS fiedler_private.schedule
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s fiedler_private.schedule;
BEGIN
    PERFORM fiedler_private.require('submit');
    SELECT * INTO s FROM fiedler_private.schedule WHERE schedule.name = own_schedule.name FOR UPDATE;
    IF NOT FOUND THEN
        RAISE undefined_object USING SCHEMA = 'fiedler', TABLE = 'schedule', MESSAGE = format('there is no schedule "%s"', name);
    ELSIF NOT fiedler_private.acts_for(fiedler_private.caller(), s.owner) THEN
        RAISE insufficient_privilege USING SCHEMA = 'fiedler', MESSAGE = format('permission denied: schedule "%s" belongs to another role', name);
    END IF;
    RETURN s;
END $$;

CREATE OR REPLACE FUNCTION fiedler.pause_schedule(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s fiedler_private.schedule := fiedler_private.own_schedule(name);
BEGIN
    UPDATE fiedler_private.schedule SET next_run_at = NULL WHERE id = s.id;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.pause_schedule');

-- resume_schedule does not make up for the ticks that fell in the pause.
CREATE OR REPLACE FUNCTION fiedler.resume_schedule(name text) RETURNS timestamptz
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s fiedler_private.schedule := fiedler_private.own_schedule(name);
    tick timestamptz := coalesce(s.next_run_at, fiedler.next_tick(s.cron, s.time_zone, clock_timestamp()));
BEGIN
    UPDATE fiedler_private.schedule SET next_run_at = tick WHERE id = s.id;
    RETURN tick;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.resume_schedule');

CREATE OR REPLACE FUNCTION fiedler.remove_schedule(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s fiedler_private.schedule := fiedler_private.own_schedule(name);
BEGIN
    DELETE FROM fiedler_private.schedule WHERE id = s.id;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.remove_schedule');

-- start_run makes the job of a schedule that is locked. What would be refused
-- at submission becomes a failed job, where the schedule's owner can see it.
-- drifted is the classify job that calls for a refit.
CREATE OR REPLACE FUNCTION fiedler_private.start_run(s fiedler_private.schedule, tick timestamptz, drifted bigint DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    j fiedler_private.job;
    made bigint;
BEGIN
    IF s.options ? 'refit_on_drift' AND drifted IS NULL AND EXISTS (SELECT FROM fiedler_private.model WHERE name = s.model) THEN
        s.kind := 'classify';
    END IF;
    s.options := fiedler_private.run_options(s.options, s.kind);
    SELECT s.owner, s.kind, s.model, s.relation, s.options, s.queue, s.timeout, s.source_owner, s.model_owner, s.parent_owner
    INTO j.owner, j.kind, j.model, j.relation, j.options, j.queue, j.timeout, j.source_owner, j.model_owner, j.parent_owner;
    UPDATE fiedler_private.schedule SET last_run_at = clock_timestamp(), last_state = NULL, last_error = NULL WHERE id = s.id;
    BEGIN
        made := fiedler_private.resubmit(j);
        UPDATE fiedler_private.job SET schedule_id = s.id, fire_time = tick, follows = drifted WHERE id = made RETURNING * INTO j;
    EXCEPTION WHEN OTHERS THEN
        INSERT INTO fiedler_private.job (kind, model, owner, relation, source, result, options, queue, state, error, finished_at,
            schedule_id, fire_time, source_owner, model_owner, parent_owner)
        VALUES (s.kind, s.model, s.owner, s.relation, format('%I.%I', s.relation[1], s.relation[2]), s.result, s.options, s.queue,
                'failed', SQLERRM, clock_timestamp(), s.id, tick, s.source_owner, s.model_owner, s.parent_owner)
        RETURNING id INTO made;
    END;
    UPDATE fiedler_private.schedule SET last_job = made, source_owner = j.source_owner, model_owner = j.model_owner WHERE id = s.id;
    RETURN made;
END $$;

-- run_schedule runs a schedule now, even a paused one, and returns the job. A
-- run that is still queued will read the source as it is now, so it serves.
CREATE OR REPLACE FUNCTION fiedler.run_schedule(name text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s fiedler_private.schedule := fiedler_private.own_schedule(name);
    state text := (SELECT state FROM fiedler_private.job WHERE id = s.last_job);
BEGIN
    IF state = 'queued' THEN
        RETURN s.last_job;
    ELSIF state = 'running' THEN
        RAISE object_in_use USING SCHEMA = 'fiedler', MESSAGE = format(
            'schedule "%s" is running now, as job %s: wait for that job, or cancel it', name, s.last_job);
    END IF;
    RETURN fiedler_private.start_run(s, NULL);
END $$;
CALL fiedler_private.allow('submit', 'fiedler.run_schedule');

-- fire_schedules makes a job for each schedule that is due at the given time.
-- One whose last run has not ended stays due. All the ticks that a schedule has
-- missed make one job, since they would all read the same rows.
CREATE OR REPLACE FUNCTION fiedler_private.fire_schedules(at timestamptz) RETURNS TABLE (schedule text, job bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s fiedler_private.schedule;
BEGIN
    PERFORM fiedler_private.require('work');
    FOR s IN SELECT * FROM fiedler_private.schedule d
             WHERE d.next_run_at <= at AND (d.last_job IS NULL OR d.last_state IS NOT NULL)
             ORDER BY d.next_run_at, d.id LIMIT 50 FOR UPDATE SKIP LOCKED LOOP
        UPDATE fiedler_private.schedule SET next_run_at = fiedler.next_tick(s.cron, s.time_zone, at) WHERE id = s.id;
        -- Only a clock that was set back brings a tick round again.
        CONTINUE WHEN EXISTS (SELECT FROM fiedler_private.job j WHERE (j.schedule_id, j.fire_time) = (s.id, s.next_run_at));
        schedule := s.name;
        job := fiedler_private.start_run(s, s.next_run_at);
        RETURN NEXT;
    END LOOP;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.fire_schedules');
