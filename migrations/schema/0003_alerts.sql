-- Jobs that a worker's webhook has yet to be told of.
CREATE TABLE fiedler_private.alert (
    job_id bigint PRIMARY KEY REFERENCES fiedler_private.job ON DELETE CASCADE,
    event text NOT NULL,
    tries integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX alert_due ON fiedler_private.alert (due_at);
