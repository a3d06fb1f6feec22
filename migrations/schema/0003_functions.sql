-- A digest of the files in migrations/functions that were applied last.
ALTER TABLE fiedler_private.installation ADD functions text NOT NULL DEFAULT '';
