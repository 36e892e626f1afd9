#include "daemon/store/problems.h"

#define SUMMARY                                                                               \
    "SELECT p.id, p.name, r.number AS revision, r.rank_by, r.machine_class, r.created_us AS " \
    "\"changed_at:time\" "                                                                    \
    "FROM problems p JOIN revisions r ON r.id = p.revision "

/* Without the name, which has no bearing on results. */
static char *definition_of(const struct problem *problem)
{
    json_auto_t *definition = json_copy(problem->json);
    json_object_del(definition, "name");
    return json_dumps(definition, JSON_COMPACT | JSON_SORT_KEYS);
}

static int64_t add_revision(struct db *db, const char *id, int64_t number, const struct problem *problem,
                            const char *definition)
{
    struct hash hash = hash_text(definition);
    db_run(db,
           "INSERT INTO revisions (problem, number, created_us, rank_by, checker_language, hash, definition) "
           "VALUES (?, ?, ?, ?, ?, ?, ?)",
           id, number, g_get_real_time(), metric_names[problem->rank_by], problem->checker_program.language,
           hash.hex, definition);
    int64_t revision = db_inserted_id(db);
    json_auto_t *hashes = problem_list_blobs(problem);
    for (size_t i = 0; i < json_array_size(hashes); i++)
        db_run(db, "INSERT OR IGNORE INTO revision_blobs VALUES (?, ?)",
               json_string_value(json_array_get(hashes, i)), revision);
    return revision;
}

int64_t problems_add_revision(struct db *db, const struct problem *problem)
{
    g_autofree char *definition = definition_of(problem);
    return add_revision(db, NULL, 1, problem, definition);
}

json_t *problems_put(struct db *db, const char *id, const struct problem *problem)
{
    g_autofree char *definition = definition_of(problem);
    json_auto_t *old = db_row(db,
                              "SELECT r.id, r.number, r.definition = ? AS \"same:bool\" FROM problems p "
                              "JOIN revisions r ON r.id = p.revision WHERE p.id = ?",
                              definition, id);
    bool same = get_bool(old, "same");
    int64_t revision =
        same ? get_integer(old, "id")
             : add_revision(db, id, old ? get_integer(old, "number") + 1 : 1, problem, definition);
    db_run(db,
           "INSERT INTO problems (id, name, revision) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET name = "
           "?2, revision = ?3",
           id, problem->name && *problem->name ? problem->name : id, revision);
    json_t *summary = db_row(db, SUMMARY "WHERE p.id = ?", id);
    json_object_update_new(summary, json_pack("{sb sb sI sO}", "created", !old, "changed", !same,
                                              "test_count", (json_int_t)problem->test_count, "limits",
                                              json_object_get(problem->json, "limits")));
    return summary;
}

int64_t problems_current_revision(struct db *db, const char *id)
{
    int64_t revision = db_count(db, "SELECT revision FROM problems WHERE id = ?", id);
    if (revision < 0)
        db_fail(db, ERROR_NOT_FOUND, "problem: there is no problem '%s'", id);
    return revision;
}

static struct problem *cache_find(struct store *store, const char *hash)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    struct problem *problem = g_hash_table_lookup(store->problems, hash);
    return problem ? problem_ref(problem) : NULL;
}

static void cache_add(struct store *store, const char *hash, struct problem *problem)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    problem_cache_add(store->problems, hash, problem);
}

struct problem *problems_load(struct store *store, struct db *db, int64_t revision)
{
    json_auto_t *key = db_row(db, "SELECT hash FROM revisions WHERE id = ?", revision);
    if (!key) {
        db_fail(db, ERROR_NOT_FOUND, "there is no revision %" PRId64, revision);
        return NULL;
    }
    struct problem *problem = cache_find(store, get_text(key, "hash"));
    if (problem)
        return problem;
    json_auto_t *row =
        db_row(db, "SELECT definition AS \"definition:json\" FROM revisions WHERE id = ?", revision);
    problem = row ? problem_read(json_object_get(row, "definition"), NULL, db_error(db)) : NULL;
    if (problem)
        cache_add(store, get_text(key, "hash"), problem);
    return problem;
}

json_t *problems_describe(struct store *store, struct db *db, const char *id, bool with_secrets)
{
    g_autoptr(Problem) problem = problems_load(store, db, problems_current_revision(db, id));
    json_t *summary = db_row(db, SUMMARY "WHERE p.id = ?", id);
    if (!problem || !summary)
        return summary;
    json_object_update_missing(summary, problem->json);
    json_object_set_new(summary, "test_count", json_integer((json_int_t)problem->test_count));
    if (with_secrets)
        return summary;
    json_t *samples = json_array();
    for (size_t i = 0; i < problem->test_count; i++)
        if (problem->tests[i].sample)
            json_array_append_new(samples,
                                  json_pack("{ss sb}", "name", problem->tests[i].name, "sample", true));
    json_object_set_new(summary, "tests", samples);
    json_object_set_new(summary, "checker", json_pack("{ss}", "kind", checker_names[problem->checker]));
    json_object_del(summary, "include");
    return summary;
}

json_t *problems_list(struct db *db, const struct page *page)
{
    json_t *rows = db_rows(db, SUMMARY "WHERE p.id > ? ORDER BY p.id LIMIT ?",
                           page->cursor ? page->cursor : "", page->limit + 1);
    return page_wrap(page, "problems", rows, "id");
}

void problems_touch_ranking(struct db *db, int64_t submission)
{
    db_run(
        db,
        "UPDATE problems SET version = version + 1 WHERE id = (SELECT problem FROM submissions WHERE id = ?)",
        submission);
    db_run(db,
           "UPDATE submissions SET changed = (SELECT version FROM problems WHERE id = problem) WHERE id = ?",
           submission);
}
