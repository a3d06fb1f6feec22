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

-- The workers that are alive: each reports every 2 s.
CREATE VIEW fiedler.workers AS
SELECT w.id AS worker, host, pid, version, queues, concurrency, memory, state,
    (SELECT count(*) FROM fiedler_private.job j WHERE j.state = 'running' AND j.worker = w.id)::integer AS running,
    started_at, seen_at
FROM fiedler_private.worker w
WHERE seen_at > now() - interval '10 seconds';

INSERT INTO fiedler_private.privilege VALUES
    ('read', 'SELECT ON fiedler.workers'),
    ('submit', 'SELECT ON fiedler.workers'),
    ('work', 'SELECT ON fiedler.workers'),
    ('work', 'SELECT, INSERT, UPDATE, DELETE ON fiedler_private.worker');

CREATE INDEX job_waiting ON fiedler_private.job (id) WHERE finished_at IS NULL AND memory_need IS NOT NULL;
