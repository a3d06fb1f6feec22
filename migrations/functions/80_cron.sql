-- The values that one field of a cron expression names. names[1] stands for low.
CREATE OR REPLACE FUNCTION fiedler_private.cron_field(field text, what text, low int, high int, names text[] DEFAULT '{}')
RETURNS int[] LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    item text;
    piece text[];
    first int;
    last int;
    step int;
    result int[] := '{}';
BEGIN
    FOREACH item IN ARRAY string_to_array(field, ',') LOOP
        piece := regexp_match(item, '^(?:[*?]|([0-9]{1,4}|[a-z]+)(?:-([0-9]{1,4}|[a-z]+))?)(?:/([0-9]{1,4}))?$');
        first := CASE WHEN piece[1] IS NULL THEN low
                      WHEN piece[1] ~ '^[0-9]' THEN piece[1]::int
                      ELSE array_position(names, piece[1]) + low - 1 END;
        last := CASE WHEN piece[2] ~ '^[0-9]' THEN piece[2]::int
                     WHEN piece[2] = 'sun' AND high = 7 AND first > 0 THEN 7
                     WHEN piece[2] IS NOT NULL THEN array_position(names, piece[2]) + low - 1
                     WHEN piece[1] IS NULL OR piece[3] IS NOT NULL THEN high
                     ELSE first END;
        step := coalesce(piece[3]::int, 1);
        IF piece IS NULL OR (low <= first AND first <= last AND last <= high AND step BETWEEN 1 AND high + 1) IS NOT TRUE THEN
            RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format(
                '"%s" is not a valid %s in a cron expression: use *, a value from %s to %s, a rising range (a-b), a step (*/n) or a list of these',
                item, what, low, high);
        END IF;
        result := result || ARRAY(SELECT generate_series(first, last, step));
    END LOOP;
    RETURN result;
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler_private.cron_field');

-- The first tick of a cron expression after an instant. This is the only cron
-- parser: workers and the command line both come here.
--
-- When clocks change, a schedule for certain hours keeps to the wall clock and
-- ticks once; one for every hour keeps to real time and has no gap.
CREATE OR REPLACE FUNCTION fiedler.next_tick(cron text, time_zone text DEFAULT 'UTC', after timestamptz DEFAULT now())
RETURNS timestamptz LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    spelled text := lower(btrim(cron, E' \t\r\n'));
    fields text[] := regexp_split_to_array(CASE spelled
        WHEN '@hourly' THEN '0 * * * *'
        WHEN '@daily' THEN '0 0 * * *'
        WHEN '@midnight' THEN '0 0 * * *'
        WHEN '@weekly' THEN '0 0 * * 0'
        WHEN '@monthly' THEN '0 0 1 * *'
        WHEN '@yearly' THEN '0 0 1 1 *'
        WHEN '@annually' THEN '0 0 1 1 *'
        ELSE spelled END, '[[:space:]]+');
    minutes int[];
    hours int[];
    days int[];
    months int[];
    weekdays int[];
    either boolean;
    day date;
    tick timestamptz;
BEGIN
    IF cardinality(fields) <> 5 OR length(cron) > 1000 OR cron LIKE '%=%' THEN
        RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format(
            '"%s" is not a cron expression: give five fields (minute, hour, day of month, month, day of week) such as "0 2 * * *", or @hourly, @daily, @weekly, @monthly or @yearly; the time zone is a setting of its own',
            left(cron, 100));
    END IF;
    minutes := fiedler_private.cron_field(fields[1], 'minute', 0, 59);
    hours := fiedler_private.cron_field(fields[2], 'hour', 0, 23);
    days := fiedler_private.cron_field(fields[3], 'day of month', 1, 31);
    months := fiedler_private.cron_field(fields[4], 'month', 1, 12, '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}');
    weekdays := fiedler_private.cron_field(fields[5], 'day of week', 0, 7, '{sun,mon,tue,wed,thu,fri,sat}');
    -- As in cron, when both kinds of day are restricted, either will do.
    either := fields[3] !~ '^[*?]' AND fields[5] !~ '^[*?]';

    -- AT TIME ZONE would read CET as an abbreviation, with no summer time. The
    -- setting reads it as a zone, and is restored when this function returns.
    PERFORM set_config('timezone', time_zone, true);

    -- 29 February falls on a given weekday at least once in 40 years.
    FOR ahead IN -1 .. 40 * 366 LOOP
        day := after::date + ahead;
        CONTINUE WHEN extract(month FROM day)::int <> ALL (months)
            OR (extract(day FROM day)::int = ANY (days))::int
               + (ARRAY[extract(dow FROM day), extract(isodow FROM day)]::int[] && weekdays)::int
               < CASE WHEN either THEN 1 ELSE 2 END;
        IF hours @> ARRAY(SELECT generate_series(0, 23)) THEN
            SELECT min(t) INTO tick
            FROM generate_series(day::timestamptz - interval '2 hours', (day + 1)::timestamptz, interval '1 minute') t
            WHERE t > after AND t::date = day AND extract(minute FROM t)::int = ANY (minutes);
        ELSE
            SELECT min(t) INTO tick
            FROM (SELECT DISTINCT unnest(hours)) h (hour), (SELECT DISTINCT unnest(minutes)) m (minute),
                 CAST(day + make_time(h.hour, m.minute, 0) AS timestamptz) t
            WHERE t > after;
        END IF;
        IF tick IS NOT NULL THEN
            RETURN tick;
        END IF;
    END LOOP;
    RAISE invalid_parameter_value USING SCHEMA = 'fiedler', MESSAGE = format(
        'the cron expression "%s" never ticks: none of its months has that day', cron);
END $$;
CALL fiedler_private.allow('read submit work', 'fiedler.next_tick');
