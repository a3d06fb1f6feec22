CREATE TABLE fiedler_private.schedule (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    owner regrole NOT NULL,
    cron text NOT NULL,
    time_zone text NOT NULL,
    kind text NOT NULL,
    model text NOT NULL,
    relation name[] NOT NULL,
    result text NOT NULL,
    options jsonb NOT NULL,
    queue text NOT NULL,
    timeout interval,
    next_run_at timestamptz, -- NULL while paused.
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- Copied from its jobs, which retention may remove between two ticks.
    last_job bigint,
    last_run_at timestamptz,
    last_state text,
    last_error text,
    last_success_at timestamptz
);
CREATE INDEX schedule_due ON fiedler_private.schedule (next_run_at);

-- No foreign key: jobs outlive their schedule. fire_time is NULL for a run by hand.
ALTER TABLE fiedler_private.job ADD schedule_id bigint, ADD fire_time timestamptz;
CREATE UNIQUE INDEX job_tick ON fiedler_private.job (schedule_id, fire_time) WHERE schedule_id IS NOT NULL;
