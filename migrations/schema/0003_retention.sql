ALTER TABLE fiedler.retention ADD months integer NOT NULL DEFAULT 12 CHECK (months BETWEEN 0 AND 1200);
-- A model's own retention. NULL follows fiedler.retention.
ALTER TABLE fiedler_private.model ADD keep_versions integer, ADD keep_months integer;

-- When fiedler.promote made it current.
ALTER TABLE fiedler_private.version ADD promoted_at timestamptz[] NOT NULL DEFAULT '{}';
UPDATE fiedler_private.version v SET promoted_at = ARRAY[r.updated_at] FROM fiedler_private.result r
WHERE (r.kind, r.model_id, r.version) = ('cluster', v.model_id, v.version) AND (v.held_back IS NOT NULL OR EXISTS (
    SELECT FROM fiedler_private.version later WHERE later.model_id = v.model_id AND later.version > v.version AND later.held_back IS NULL));

-- What stays of a version that retention has removed: its clusters' sizes and its history.
CREATE TABLE fiedler_private.expired_version (
    model_id integer REFERENCES fiedler_private.model ON DELETE CASCADE,
    version integer,
    previous_version integer,
    created_at timestamptz NOT NULL,
    outcome jsonb NOT NULL,
    PRIMARY KEY (model_id, version)
);

-- The transaction that last deleted many rows from its label table, until that has been tidied.
ALTER TABLE fiedler_private.result ADD swept xid;
