-- A result's label table, and the view on it.

-- key_columns lists k1 to kN, the names of the key in a label table.
CREATE OR REPLACE FUNCTION fiedler_private.key_columns(n integer) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg('k' || i::text, ', ' ORDER BY i) FROM generate_series(1, n) i);

-- key_types gives the types of a label table's key, or NULL if DROP TYPE ... CASCADE has taken a column of it.
CREATE OR REPLACE FUNCTION fiedler_private.key_types(labels integer) RETURNS regtype[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT array_agg(atttypid ORDER BY attnum) FILTER (WHERE attname ~ '^k[0-9]') FROM pg_attribute
            WHERE attrelid = format('fiedler_private.labels_%s', labels)::regclass HAVING NOT bool_or(attisdropped));
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.key_types');

-- same_key is the condition that rows a and b have one key. The "=" of an extension's type is not on our search
-- path, and its name could pass to another's code. Arrays compare by the type's own equality, though with no index.
CREATE OR REPLACE FUNCTION fiedler_private.same_key(labels integer) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT string_agg(format(CASE WHEN t.oid >= 16384 AND typtype = 'b' THEN 'ARRAY[a.k%s] = ARRAY[b.k%1$s]' ELSE 'a.k%s = b.k%1$s' END, i),
                              ' AND ' ORDER BY i)
            FROM unnest(fiedler_private.key_types(labels)) WITH ORDINALITY k (type, i) JOIN pg_type t ON t.oid = type);
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.same_key');

-- create_labels makes a label table with no index: building that after the load is quicker.
CREATE OR REPLACE FUNCTION fiedler_private.create_labels(labels integer, key_types regtype[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The bound on reason spares most tables a TOAST table. Truncation by vacuum would lock readers out.
    EXECUTE format(
        'CREATE TABLE fiedler_private.labels_%s (run integer NOT NULL, cluster integer, %s, confidence real, outlier boolean, '
        'reason varchar(400), hash bigint) WITH (vacuum_truncate = off)', labels,
        (SELECT string_agg(format('k%s %s NOT NULL', i, format_type(t, -1)), ', ' ORDER BY i)
         FROM unnest(key_types) WITH ORDINALITY k (t, i)));
    -- A type's owner can pass its name to a domain, whose check would run as whoever writes the labels.
    IF EXISTS (SELECT FROM pg_type t WHERE oid = ANY (fiedler_private.key_types(labels))
               AND NOT (t.oid < 16384 OR typtype = 'e' OR typtype = 'b' AND typelem = 0)) THEN
        RAISE datatype_mismatch USING SCHEMA = 'fiedler', MESSAGE = 'the type of the key was replaced while the job ran: run the job again';
    END IF;
    PERFORM fiedler_private.withhold('fiedler_private.labels_' || labels);
    PERFORM fiedler_private.grant_to_workers(fiedler_private.label_privileges(format('fiedler_private.labels_%s', labels)::regclass));
END $$;

-- index_labels gives a new label table its primary key.
CREATE OR REPLACE FUNCTION fiedler_private.index_labels(labels integer, key_columns integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '256MB'
SET default_statistics_target = 10 AS $$
BEGIN
    PERFORM fiedler_private.require('work');
    EXECUTE format('ALTER TABLE fiedler_private.labels_%s ADD PRIMARY KEY (run, %s) WITH (fillfactor = 100)',
                   labels, fiedler_private.key_columns(key_columns));
    -- A reader who joins it at once needs statistics sooner than autovacuum brings them.
    IF pg_relation_size(format('fiedler_private.labels_%s', labels)) > 1e5 THEN
        EXECUTE format('ANALYZE fiedler_private.labels_%s', labels);
    END IF;
END $$;
CALL fiedler_private.allow('work', 'fiedler_private.index_labels');

-- define_view makes or replaces a result's view, with its key in the given types. It reads the shared tables
-- through subqueries alone, so it needs no security barrier, which would keep joins from using the index.
CREATE OR REPLACE FUNCTION fiedler_private.define_view(r fiedler_private.result, shown regtype[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own text[] := '{cluster, cluster_name, confidence, outlier, reason, version}';
BEGIN
    -- The key keeps its names, so that USING joins the right columns.
    FOR i IN 1..cardinality(own) LOOP
        WHILE own[i] = ANY (r.key) LOOP
            own[i] := 'fiedler_' || own[i];
        END LOOP;
    END LOOP;
    -- array_cat unpacks the names once rather than for each row.
    EXECUTE format($view$
        CREATE OR REPLACE VIEW fiedler_results.%I (%s) AS
        SELECT %s, cluster, (SELECT array_cat(cluster_names, '{}') FROM fiedler_private.model WHERE id = %s)[cluster],
            confidence, outlier, reason::text, (SELECT version FROM fiedler_private.result WHERE id = %s)
        FROM fiedler_private.labels_%s WHERE run = (SELECT run FROM fiedler_private.result WHERE id = %5$s)$view$,
        r.name, (SELECT string_agg(quote_ident(c), ', ' ORDER BY i) FROM unnest(r.key || own) WITH ORDINALITY u (c, i)),
        (SELECT string_agg(concat('k', i, '::' || nullif(wanted, stored)::regtype), ', ' ORDER BY i)
         FROM unnest(shown, fiedler_private.key_types(r.labels)) WITH ORDINALITY k (wanted, stored, i)),
        r.model_id, r.id, r.labels);
END $$;

-- provide_view gives a result a view with the types of its key. After the key has been widened that
-- is a new one, unless users have built on the old: then that keeps its types while the keys fit them.
CREATE OR REPLACE FUNCTION fiedler_private.provide_view(name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '2s' AS $$
DECLARE
    r fiedler_private.result := (SELECT result FROM fiedler_private.result WHERE result.name = provide_view.name);
    view regclass := to_regclass(format('fiedler_results.%I', name));
    stored regtype[] := fiedler_private.key_types(r.labels);
    shown regtype[] := ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = view AND attnum BETWEEN 1 AND cardinality(r.key) ORDER BY attnum);
    dependents text;
    grants text;
BEGIN
    IF shown = stored AND EXISTS (
        SELECT FROM pg_rewrite w JOIN pg_depend ON (classid, objid) = (w.tableoid, w.oid)
        WHERE ev_class = view AND refobjid = format('fiedler_private.labels_%s', r.labels)::regclass) THEN
        RETURN;
    END IF;
    SELECT string_agg(DISTINCT coalesce(w.ev_class::regclass::text, pg_describe_object(classid, objid, 0)), ', ') INTO dependents
    FROM pg_depend LEFT JOIN pg_rewrite w ON (classid, objid) = (w.tableoid, w.oid)
    WHERE (refclassid, refobjid, deptype) = ('pg_class'::regclass, view, 'n') AND w.ev_class IS DISTINCT FROM view;
    IF dependents IS NULL THEN
        SELECT string_agg(format('GRANT %s ON %s TO %s %s;', privilege_type, view, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                                 CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), '')
        INTO grants FROM pg_class, aclexplode(relacl) WHERE oid = view AND grantee <> relowner;
        EXECUTE coalesce('DROP VIEW ' || view, '');
        PERFORM fiedler_private.define_view(r, stored);
        PERFORM fiedler_private.share(name, r.owner);
        EXECUTE coalesce(grants, '');
        RETURN;
    END IF;

    BEGIN
        -- A cast to or from an enum could be a user's.
        IF EXISTS (SELECT FROM unnest(shown, stored) k (a, b) WHERE a <> b AND greatest(a::oid, b::oid) >= 16384) THEN
            RAISE numeric_value_out_of_range;
        END IF;
        -- Only rekey leaves the view on another table, and replacing it makes readers wait.
        IF NOT EXISTS (SELECT FROM pg_rewrite w JOIN pg_depend ON (classid, objid) = (w.tableoid, w.oid)
                       WHERE ev_class = view AND refobjid = format('fiedler_private.labels_%s', r.labels)::regclass) THEN
            PERFORM fiedler_private.define_view(r, shown);
        END IF;
        EXECUTE format('SELECT count(v.*) FROM %s v', view);
    EXCEPTION WHEN numeric_value_out_of_range THEN
        RAISE dependent_objects_still_exist USING SCHEMA = 'fiedler', MESSAGE = format(
            'the key of %s must change from (%s) to (%s), which %s cannot follow: drop that, run the job again, and create it again',
            view, array_to_string(shown, ', '), array_to_string(stored, ', '), dependents);
    END;
END $$;

-- same_kind reports whether labels keyed by one type can pass to another: both are integers, or kinds of text.
CREATE OR REPLACE FUNCTION fiedler_private.same_kind(old regtype, new regtype) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    integers regtype[] := '{smallint, integer, bigint}';
    texts regtype[] := '{text, varchar}';
BEGIN
    RETURN old = new OR ARRAY[old, new] <@ integers
        OR (old = ANY (texts) OR EXISTS (SELECT FROM pg_type WHERE oid = old AND typtype = 'e'))
            AND (new = ANY (texts) OR EXISTS (SELECT FROM pg_type WHERE oid = new AND typtype = 'e'));
END $$;

-- rekey moves a result to a new label table, whose key has other types of the same kinds, and returns its
-- number. Rows stay behind only if their key has gone with its enum or from it. Any other key that
-- the new type cannot hold raises numeric_value_out_of_range.
CREATE OR REPLACE FUNCTION fiedler_private.rekey(r fiedler_private.result, new_types regtype[]) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fresh integer := nextval('fiedler_private.loose_run_run_seq');
    old_types regtype[] := fiedler_private.key_types(r.labels);
    lost boolean;
BEGIN
    PERFORM fiedler_private.create_labels(fresh, new_types);
    -- Enums go by their labels, since a cast could be a user's.
    EXECUTE (
        SELECT format('INSERT INTO fiedler_private.labels_%s SELECT run, cluster, %s, confidence, outlier, reason, hash
                       FROM fiedler_private.labels_%s %s WHERE run NOT IN (SELECT run FROM fiedler_private.loose_run) %s',
            fresh, string_agg(format(CASE WHEN old = new THEN 'k%s' WHEN typtype = 'e' THEN 'e%s' WHEN typcategory = 'S' THEN 'concat(k%s)' ELSE 'k%s' END, i),
                              ', ' ORDER BY i),
            r.labels, string_agg(format(', unnest(enum_range((NULL::fiedler_private.labels_%s).k%s)) e%2$s', fresh, i), '') FILTER (WHERE old <> new AND typtype = 'e'),
            string_agg(format(' AND concat(e%s) = concat(k%1$s)', i), '') FILTER (WHERE old <> new AND typtype = 'e'))
        FROM unnest(old_types, new_types) WITH ORDINALITY k (old, new, i) JOIN pg_type t ON t.oid = new
        HAVING old_types IS NOT NULL UNION ALL SELECT '' LIMIT 1);
    IF EXISTS (SELECT FROM unnest(old_types, new_types) k (old, new) WHERE old <> new AND old = ANY ('{text, varchar}'::regtype[])) THEN
        EXECUTE format('SELECT count(*) > (SELECT count(*) FROM fiedler_private.labels_%s) FROM fiedler_private.labels_%s
                        WHERE run NOT IN (SELECT run FROM fiedler_private.loose_run)', fresh, r.labels) INTO lost;
        IF lost THEN
            RAISE numeric_value_out_of_range USING SCHEMA = 'fiedler';
        END IF;
    END IF;
    PERFORM fiedler_private.index_labels(fresh, cardinality(new_types));
    UPDATE fiedler_private.result SET labels = fresh WHERE id = r.id;
    INSERT INTO fiedler_private.loose_run (labels) VALUES (r.labels);
    PERFORM fiedler_private.provide_view(r.name);
    RETURN fresh;
END $$;
