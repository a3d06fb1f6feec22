SELECT fiedler_private.settle_roles();

-- What was granted on older objects, somebody meant to grant, unless a restore has exposed them.
SELECT fiedler_private.repair();
SELECT fiedler_private.seal(current_setting('fiedler.objects_before')::oid[]);
