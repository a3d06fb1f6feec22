-- The code, cause and advice of a failed job's error, if it was refused.
ALTER TABLE fiedler_private.job ADD refusal jsonb;
