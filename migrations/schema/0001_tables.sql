CREATE SCHEMA fiedler;
CREATE SCHEMA fiedler_results;
CREATE SCHEMA fiedler_imports;
CREATE SCHEMA fiedler_private;
COMMENT ON SCHEMA fiedler IS 'Fiedler: jobs, models and the functions that act on them';
COMMENT ON SCHEMA fiedler_results IS 'Fiedler: a view for each model and each classified source';
COMMENT ON SCHEMA fiedler_imports IS 'Fiedler: copies of files and queries';
COMMENT ON SCHEMA fiedler_private IS 'Fiedler: internal, and free to change in any release';

CREATE TABLE fiedler_private.installation (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    schema_version integer NOT NULL
);
INSERT INTO fiedler_private.installation (schema_version) VALUES (0);

CREATE TABLE fiedler.retention (
    versions integer NOT NULL DEFAULT 10 CHECK (versions >= 1),
    jobs interval NOT NULL DEFAULT '30 days' CHECK (jobs >= '0'),
    imports interval NOT NULL DEFAULT '7 days' CHECK (imports >= '0')
);
CREATE UNIQUE INDEX retention_has_one_row ON fiedler.retention ((true));
INSERT INTO fiedler.retention DEFAULT VALUES;

-- The rights that roles hold.
CREATE TABLE fiedler_private.access (
    role regrole,
    "right" text,
    PRIMARY KEY (role, "right")
);

-- What each right is made of, as the middle of a GRANT statement.
CREATE TABLE fiedler_private.privilege (
    "right" text NOT NULL CHECK ("right" IN ('read', 'submit', 'work')),
    "grant" text NOT NULL
);

CREATE TABLE fiedler_private.job (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL,
    model text NOT NULL,
    owner regrole NOT NULL,
    -- Schema and name. A name rather than an oid, since sources are rebuilt.
    relation name[] NOT NULL,
    -- What the relation stands for: itself, or the file or query it was copied from.
    source text NOT NULL,
    result text NOT NULL, -- The view to publish in fiedler_results.
    options jsonb NOT NULL,
    queue text NOT NULL,
    timeout interval,
    idempotency_key text,
    follows bigint, -- The job whose new version caused this one.
    repeats bigint, -- For a job that follows its model: the request of the classification that it repeats.

    state text NOT NULL DEFAULT 'queued',
    stage text,
    progress real NOT NULL DEFAULT 0,
    attempts integer NOT NULL DEFAULT 0,
    -- Grows with every claim, even one that is handed back: it fences off earlier holders.
    claim integer NOT NULL DEFAULT 0,
    lost_leases integer NOT NULL DEFAULT 0,
    worker text,
    lease_until timestamptz,
    run_after timestamptz NOT NULL DEFAULT now(),
    dispatched_until timestamptz,
    memory_need bigint,
    uses_version integer, -- Kept from retention while the job runs.

    version integer, -- The one that it made, or classified with.
    held_back text,
    outcome jsonb,
    error text,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    started_at timestamptz,
    finished_at timestamptz
) WITH (fillfactor = 80);
CREATE INDEX job_queued ON fiedler_private.job (queue, id) WHERE state = 'queued';
CREATE INDEX job_running ON fiedler_private.job (id) WHERE state = 'running';
CREATE INDEX job_finished ON fiedler_private.job (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX job_follows ON fiedler_private.job (follows) WHERE follows IS NOT NULL;
CREATE UNIQUE INDEX job_idempotency ON fiedler_private.job (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;

-- A model exists from the moment its first version is published.
CREATE TABLE fiedler_private.model (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    owner regrole NOT NULL,
    last_version integer NOT NULL DEFAULT 0,
    last_job bigint NOT NULL DEFAULT 0, -- The newest job whose version became current.
    next_cluster integer NOT NULL DEFAULT 1, -- The first id that no version has used.
    cluster_names text[] NOT NULL DEFAULT '{}' -- Subscripted by cluster id.
);

CREATE TABLE fiedler_private.version (
    model_id integer REFERENCES fiedler_private.model ON DELETE CASCADE,
    version integer,
    previous_version integer, -- The one its clusters were matched to.
    job_id bigint NOT NULL,
    run integer NOT NULL,
    source text NOT NULL,
    row_count bigint NOT NULL,
    held_back text,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    options jsonb NOT NULL,
    outcome jsonb NOT NULL, -- Its job's, which retention may remove sooner.
    embedding_keys text[] NOT NULL,
    embedding real[] NOT NULL, -- The coordinates of each key, end to end.
    saved_model bytea NOT NULL,
    PRIMARY KEY (model_id, version)
);
-- Floats hardly compress, and trying costs more than writing them.
ALTER TABLE fiedler_private.version ALTER saved_model SET STORAGE EXTERNAL, ALTER embedding SET STORAGE EXTERNAL;

-- A view in fiedler_results. It shows one run of its label table, so that
-- publishing or promoting updates this row and takes no lock that readers feel.
CREATE TABLE fiedler_private.result (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    kind text NOT NULL, -- That of the jobs that write it. The version of a "cluster" result is the current one.
    model_id integer NOT NULL REFERENCES fiedler_private.model ON DELETE CASCADE,
    owner regrole NOT NULL,
    key text[] NOT NULL,
    key_types regtype[] NOT NULL,
    labels integer NOT NULL UNIQUE, -- The N of the table labels_N.
    run integer NOT NULL,
    version integer NOT NULL,
    row_count bigint NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    request bigint NOT NULL, -- The newest job to write it that somebody submitted.
    -- From the job that wrote it last: enough to repeat that job after it is gone.
    job_id bigint NOT NULL,
    relation name[] NOT NULL,
    source text NOT NULL,
    options jsonb NOT NULL,
    queue text NOT NULL,
    timeout interval
);
CREATE INDEX result_model ON fiedler_private.result (model_id);

-- A run is a set of rows in a label table. This lists those that no version or
-- result points to: an attempt is writing them, or they await the sweep.
-- Writers hold a key-share lock here, so a swept run gets no late rows.
CREATE TABLE fiedler_private.loose_run (
    run integer GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    labels integer NOT NULL,
    job_id bigint,
    claim integer
);

-- Labelling that is split by key range.
CREATE TABLE fiedler_private.task (
    run integer PRIMARY KEY REFERENCES fiedler_private.loose_run ON DELETE CASCADE,
    snapshot text NOT NULL,
    known_run integer,
    key_columns integer NOT NULL,
    payload bytea NOT NULL
);
ALTER TABLE fiedler_private.task ALTER payload SET STORAGE EXTERNAL;

CREATE TABLE fiedler_private.part (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, -- Ascending in key order.
    run integer NOT NULL REFERENCES fiedler_private.task ON DELETE CASCADE,
    key_range jsonb NOT NULL,
    claim integer NOT NULL DEFAULT 0,
    worker text,
    lease_until timestamptz,
    done boolean NOT NULL DEFAULT false,
    tally bytea,
    found bigint -- Rows that the classification already had.
);
CREATE INDEX part_run ON fiedler_private.part (run);

CREATE TABLE fiedler_private.import (
    relation name PRIMARY KEY, -- In fiedler_imports.
    name text NOT NULL,
    source text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
