-- Whose the model in the option "within" was when it was named.
ALTER TABLE fiedler_private.job ADD parent_owner name;
ALTER TABLE fiedler_private.schedule ADD parent_owner name;
