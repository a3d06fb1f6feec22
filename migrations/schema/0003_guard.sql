-- The guard's thresholds that were set for the model, by name.
ALTER TABLE fiedler_private.model ADD thresholds jsonb NOT NULL DEFAULT '{}';

-- What a classified source has been like, to judge its next batch by.
ALTER TABLE fiedler_private.result ADD batches bytea;
