-- set_guard changes the thresholds that are named, where null restores the
-- default, and returns all that are set. jobs/spec/thresholds.go has the defaults.
CREATE OR REPLACE FUNCTION fiedler.set_guard(model text, thresholds jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    m fiedler_private.model := fiedler_private.own_model(model);
    known text[] := '{lost_rows, nulls, filled, rescaled, swapped, lost_clusters}';
    name text;
    value jsonb;
BEGIN
    IF jsonb_typeof(thresholds) IS DISTINCT FROM 'object' THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler',
            MESSAGE = 'the thresholds are not a JSON object: write them like {"lost_rows": 0.5}';
    END IF;
    -- JSON orders null below all numbers, and a text or a list outside any range of them.
    FOR name, value IN SELECT * FROM jsonb_each(thresholds) LOOP
        IF name <> ALL (known) THEN
            RAISE invalid_parameter_value USING SCHEMA = 'fiedler',
                MESSAGE = format('threshold "%s" is unknown: use %s', name, array_to_string(known, ', '));
        ELSIF value = 'null' THEN
        ELSIF name = 'rescaled' AND NOT (value > '1' AND value <= '1e300') THEN
            RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format('threshold rescaled is %s: give a factor above 1', value);
        ELSIF name <> 'rescaled' AND NOT (value >= '1e-9' AND value <= '1') THEN
            RAISE invalid_parameter_value USING SCHEMA = 'fiedler',
                MESSAGE = format('threshold %s is %s: give a share above 0 and at most 1, as in 0.4', name, value);
        END IF;
    END LOOP;
    m.thresholds := jsonb_strip_nulls(m.thresholds || thresholds);
    UPDATE fiedler_private.model SET thresholds = m.thresholds WHERE id = m.id;
    RETURN m.thresholds;
END $$;
CALL fiedler_private.allow('submit', 'fiedler.set_guard');

-- in_use reports whether anything depends on a model's clusters staying what they are.
CREATE OR REPLACE FUNCTION fiedler_private.in_use(m fiedler_private.model) RETURNS boolean
LANGUAGE sql STABLE
RETURN fiedler_private.names_by_id(m.cluster_names) <> '{}'
    OR EXISTS (SELECT FROM fiedler_private.schedule WHERE model = m.name)
    OR EXISTS (SELECT FROM fiedler_private.result WHERE model_id = m.id AND kind = 'classify');

CREATE OR REPLACE VIEW fiedler.guards AS
SELECT name AS model, thresholds FROM fiedler_private.visible_model;
CALL fiedler_private.allow('read submit work', 'fiedler.guards');
