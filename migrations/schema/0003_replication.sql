-- Under a publication, a table with no primary key cannot be updated without this.
ALTER TABLE fiedler.retention REPLICA IDENTITY FULL;
ALTER TABLE fiedler_private.privilege REPLICA IDENTITY FULL;
