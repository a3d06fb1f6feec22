CREATE TABLE fiedler_private.worker (
    id text PRIMARY KEY,
    host text NOT NULL,
    pid integer NOT NULL,
    version text NOT NULL,
    queues text[] NOT NULL,
    concurrency integer NOT NULL,
    memory bigint NOT NULL, -- The most that it gives one job.
    state text NOT NULL,
    started_at timestamptz NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX job_waiting ON fiedler_private.job (id) WHERE finished_at IS NULL AND memory_need IS NOT NULL;
