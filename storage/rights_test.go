package storage

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// usableWith lists each function, view and table under the rights that may call it or select from it.
// Names with a dot before them are in fiedler_private. The installation's owner may use them all.
var usableWith = map[string]string{
	"read submit work": `
		compare guards rules .fitted_relation model_retention moved_rows version_at wait
		clusters drift eigenvalues embedding history jobs labels models moves next_tick results retention rights schedules workers
		.check_wait .is_uncommitted .pause .cron_field .embedding .installation .labels .repair .saved_model`,
	"submit": `
		classify_and_wait cluster_and_wait set_guard set_retention
		cancel classify cluster delete_classification delete_model name_cluster promote retry
		pause_schedule remove_schedule resume_schedule run_schedule schedule
		.commit_and_wait .accept_import .add_schedule .register_import .resolve .submit_as_caller`,
	"submit work": `.installer`,
	"work": `
		.access .alert .dead_run .job .live_access .loose_run .model .part .result .task .version .worker
		.is_plain .check_job_source .distrusts .grant_command .has_right .hold_source .lock_sources .lock_sources_as_installer .may_read .reached
		.compact .count_moves .is_bloated .live_bytes .key_columns .key_types .same_key .swept_labels .two_runs
		.job_parent .begin_attempt .begin_run .expire .fire_schedules .index_labels .publish_classification .publish_version .sweep`,
	"": `
		grant revoke
		.import .privilege .schedule
		.caller .mark .mark_owner .restored .stray_role .true_owner .exposed .seal .settle_roles
		.acts_for .allow .apply_rights .check_caller .default_grantee .grant_to_workers .grantee .privileges .require .sees_all .share .withhold
		.check_same_hands .check_source .code_in .depends_on_reader .relation_named
		.adopt .announce .check_name .check_target .free_name .own_job .parse_timeout .resubmit .submit
		.in_use .check_version .drop_result .follow .lock_model .make_current .names_by_id .own_model .readable_model
		.complete_run .create_result .describe_key .hold_job .merge_run .provide_view .succeed .try_drop
		.create_labels .define_view .label_privileges .rekey .same_kind .runs_to_compare
		.announce_retention .expire_version .expired_version .surplus_version
		.visible_model .visible_outcome .listed_version .visible_version
		.check_parent .parent_of .parents_relation
		.own_schedule .record_run .run_options .start_run`,
}

// object is a function, a view or a table of ours.
type object struct {
	Name     string
	Use      string // A statement that calls it with NULLs, or selects from it. Empty for a trigger's function.
	Definer  bool
	HasModel bool // It is a relation with the column "model".
	Allowed  bool // To the role that listed it.
}

func (h *harness) objects() []object {
	h.t.Helper()
	rows, _ := h.pool.Query(h.t.Context(), `
		SELECT replace(replace(nspname || '.' || name, 'fiedler_private', ''), 'fiedler.', ''), replace(use, '?', nspname), definer, has_model, allowed
		FROM pg_namespace n JOIN (
			SELECT pronamespace, proname, CASE WHEN prorettype = 'trigger'::regtype THEN '' ELSE format('%s ?.%I(%s)',
					CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT' END, proname,
					(SELECT string_agg('NULL', ', ') FROM generate_series(1, coalesce(CASE prokind WHEN 'p' THEN cardinality(proallargtypes) END, pronargs)))) END,
				prosecdef, false, has_function_privilege(oid, 'EXECUTE')
			FROM pg_proc
			UNION ALL
			SELECT relnamespace, relname, format('TABLE ?.%I', relname), false,
				EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname) = (oid, 'model')), has_table_privilege(oid, 'SELECT')
			FROM pg_class WHERE relkind IN ('r', 'v', 'm') AND relname !~ '^labels_[0-9]'
		) o (schema, name, use, definer, has_model, allowed) ON n.oid = schema WHERE nspname IN ('fiedler', 'fiedler_private')`)
	objects, err := pgx.CollectRows(rows, pgx.RowToStructByPos[object])
	h.must(err)
	return objects
}

// denied runs a statement as a role, takes it back, and reports whether a privilege was missing.
func (h *harness) denied(role, sql string) bool {
	h.t.Helper()
	tx, err := h.pool.Begin(h.t.Context())
	h.must(err)
	defer func() { h.must(tx.Rollback(h.t.Context())) }()
	_, err = tx.Exec(h.t.Context(), `SET LOCAL ROLE `+role+`; `+sql)
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == codeNotPermitted && strings.Contains(e.Message, "permission denied")
}

func TestEveryObjectAgainstEveryRight(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	listed := map[string][]string{}
	for rights, names := range usableWith {
		for name := range strings.FieldsSeq(names) {
			listed[name] = strings.Fields(rights)
		}
	}
	objects := h.objects()
	for _, o := range objects {
		if _, ok := listed[o.Name]; !ok {
			t.Errorf("%s is new: list it in usableWith, under the rights that may use it", o.Name)
		}
	}
	for name := range listed {
		if !slices.ContainsFunc(objects, func(o object) bool { return o.Name == name }) {
			t.Errorf("%s is gone: take it out of usableWith", name)
		}
	}

	roles := map[string]string{}
	for _, right := range []string{"none", "read", "submit", "work", "views"} {
		name, url := newLogin(t, h.url)
		roles[right] = pgx.Identifier{name}.Sanitize()
		if right != "none" {
			h.exec(`SELECT fiedler.grant($1, $2)`, name, right)
		}
		for _, o := range sqlOnly(t, url, "").objects() {
			want := slices.Contains(listed[o.Name], right)
			if o.Allowed != want {
				t.Errorf("%s with the right %s: allowed is %t", o.Name, right, o.Allowed)
			} else if public := o.Name[0] != '.'; public && h.denied(roles[right], o.Use) == want {
				t.Errorf("%s with the right %s: denied is %t", o.Use, right, want)
			}
		}
	}

	// A restore without privileges lets anyone call anything.
	for _, o := range objects {
		for right, role := range roles {
			const exposed = `RESET ROLE; GRANT USAGE ON SCHEMA fiedler, fiedler_private TO PUBLIC; GRANT EXECUTE ON ALL ROUTINES IN SCHEMA fiedler, fiedler_private TO PUBLIC;`
			if o.Definer && o.Use != "" && !slices.Contains(listed[o.Name], right) && !h.denied(role, exposed+`SET LOCAL ROLE `+role+`; `+o.Use) {
				t.Errorf("%s does not check its caller: the right %s was enough", o.Name, right)
			}
		}
	}
}

func TestEveryViewHidesOtherRolesRows(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	alice, bob := h.with(RightSubmit), h.with(RightSubmit)
	h.createBlobs("points", 60)
	h.exec(`GRANT SELECT ON points TO PUBLIC`)
	for _, kind := range []spec.Kind{spec.KindCluster, spec.KindCluster, spec.KindClassify} {
		h.succeed(alice.submit(kind, "m", "points", `{}`))
	}
	alice.exec(`SELECT fiedler.schedule('s', '@daily', 'cluster', 'm', 'points')`)
	for _, o := range bob.objects() {
		if o.HasModel && o.Allowed {
			// An error raised on a hidden row would show its value.
			bob.expect("0", `SELECT count(*) FROM (`+o.Use+`) v WHERE model::integer = 1`)
		}
	}
}
