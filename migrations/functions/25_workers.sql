-- The workers that are alive: each reports every 2 s.
CREATE OR REPLACE VIEW fiedler.workers AS
SELECT w.id AS worker, host, pid, version, queues, concurrency, memory, state,
    (SELECT count(*) FROM fiedler_private.job j WHERE j.state = 'running' AND j.worker = w.id)::integer AS running,
    started_at, seen_at
FROM fiedler_private.worker w
WHERE seen_at > now() - interval '10 seconds';
CALL fiedler_private.allow('read submit work', 'fiedler.workers');

CALL fiedler_private.allow('work', 'SELECT, INSERT, UPDATE, DELETE ON fiedler_private.worker');
