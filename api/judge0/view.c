/* One of our submissions as Judge0 shows it. */
#include "api/judge0/judge0.h"
#include "daemon/base/blobs.h"
#include "daemon/store/problems.h"
#include "daemon/store/runs.h"

#include <signal.h>

#define USUAL_FIELDS "stdout,time,memory,stderr,token,compile_output,message,status"
#define JUDGE0_FIELDS                                                                                    \
    USUAL_FIELDS                                                                                         \
    ",source_code,language_id,stdin,expected_output,status_id,created_at,finished_at,number_of_runs,"    \
    "cpu_time_limit,cpu_extra_time,wall_time_limit,memory_limit,stack_limit,max_processes_and_or_"       \
    "threads,"                                                                                           \
    "enable_per_process_and_thread_time_limit,enable_per_process_and_thread_memory_limit,max_file_size," \
    "exit_code,"                                                                                         \
    "exit_signal,wall_time,compiler_options,command_line_arguments,redirect_stderr_to_stdout,callback_"  \
    "url,"                                                                                               \
    "additional_files,enable_network,language"

enum {
    IN_QUEUE = 1,
    PROCESSING,
    ACCEPTED,
    WRONG_ANSWER,
    TIME_LIMIT,
    COMPILATION_ERROR,
    SEGV,
    XFSZ,
    FPE,
    ABRT,
    NZEC,
    OTHER,
    INTERNAL,
    EXEC_FORMAT
};

json_t *judge0_status(int id)
{
    static const char *const descriptions[STATUS_IDS] = {"In Queue",
                                                         "Processing",
                                                         "Accepted",
                                                         "Wrong Answer",
                                                         "Time Limit Exceeded",
                                                         "Compilation Error",
                                                         "Runtime Error (SIGSEGV)",
                                                         "Runtime Error (SIGXFSZ)",
                                                         "Runtime Error (SIGFPE)",
                                                         "Runtime Error (SIGABRT)",
                                                         "Runtime Error (NZEC)",
                                                         "Runtime Error (Other)",
                                                         "Internal Error",
                                                         "Exec Format Error"};
    return json_pack("{si ss}", "id", id, "description", descriptions[id - 1]);
}

static int status_of_run(const struct run *run)
{
    static const int by_cause[] = {[CAUSE_NONE] = ACCEPTED,        [CAUSE_WRONG_OUTPUT] = WRONG_ANSWER,
                                   [CAUSE_CPU_LIMIT] = TIME_LIMIT, [CAUSE_WALL_LIMIT] = TIME_LIMIT,
                                   [CAUSE_MEMORY_LIMIT] = OTHER,   [CAUSE_OUTPUT_LIMIT] = XFSZ,
                                   [CAUSE_EXIT_CODE] = NZEC,       [CAUSE_NOT_EXECUTABLE] = EXEC_FORMAT,
                                   [CAUSE_FORBIDDEN_CALL] = OTHER};
    if (run->cause != CAUSE_SIGNAL)
        return by_cause[run->cause];
    return run->signal == SIGSEGV   ? SEGV
           : run->signal == SIGFPE  ? FPE
           : run->signal == SIGABRT ? ABRT
                                    : OTHER;
}

static int status_of(const json_t *submission, const struct run *run)
{
    const char *status = get_text(submission, "status");
    if (!g_str_equal(status, status_names[STATUS_DONE]))
        return g_str_equal(status, status_names[STATUS_QUEUED]) ? IN_QUEUE : PROCESSING;
    if (run)
        return status_of_run(run);
    return g_str_equal(get_text(submission, "verdict"), verdict_names[VERDICT_CE]) ? COMPILATION_ERROR
                                                                                   : INTERNAL;
}

/* The last run with the submission's verdict; of accepted ones, the first that is scored. */
static const struct run *deciding_run(const json_t *submission, const GArray *runs)
{
    const struct run *chosen = NULL;
    for (guint i = 0; get_text(submission, "finished_at") && i < runs->len; i++)
        if (g_str_equal(verdict_names[run_at(runs, i)->verdict], get_text(submission, "verdict")) &&
            !(chosen && chosen->scored))
            chosen = run_at(runs, i);
    return chosen;
}

static bool is_run_column(const char *name)
{
    const struct run_column *column = run_columns;
    while (column->name && !g_str_equal(column->name, name))
        column++;
    return column->name != NULL;
}

bool judge0_check_fields(const char *fields, GError **error)
{
    g_auto(GStrv) names = g_strsplit(fields ? fields : "", ",", -1);
    for (char **name = names; *name; name++)
        if (!sysfile_has_word("*," JUDGE0_FIELDS, *name) && !is_run_column(*name))
            return error_set(error, ERROR_MALFORMED, "invalid fields: [%.100s]", *name);
    return true;
}

/* Frees the bytes. */
static json_t *stream(GBytes *bytes, bool base64)
{
    g_autoptr(GBytes) owned = bytes;
    if (!owned || g_bytes_get_size(owned) == 0)
        return json_null();
    return base64 ? json_base64(owned) : json_bytes(owned);
}

static GBytes *read_blob(struct db *db, const char *hex)
{
    auto_close int fd = blob_open(BLOBS_FOLDER, hex, db_error(db));
    return file_read(fd, INT32_MAX);
}

static json_t *seconds(int64_t ns)
{
    return ns < 0 ? json_null() : json_sprintf("%.3f", (double)ns / 1e9);
}

/* What is cheap to give, whether or not it is asked for. */
static json_t *small_fields(const struct config *config, const json_t *record, const json_t *submission,
                            const struct run *run, bool base64)
{
    const struct run blank = run_blank(), *shown = run ? run : &blank;
    const struct language *language = config_language(config, get_text(submission, "language"));
    const char *reason = run ? run->reason : get_text(submission, "reason");
    int status = status_of(submission, run);
    bool explained = reason && status != WRONG_ANSWER && status != COMPILATION_ERROR;
    json_t *all = run ? run_columns_to_json(run) : json_object();
    json_object_update(all, json_object_get(record, "attributes"));
    json_object_update_new(
        all,
        json_pack("{sO so si so so so so so so sO sO s{sO ss} sb sb sb}", "token",
                  json_object_get(record, "alias"), "status", judge0_status(status), "status_id", status,
                  "time", seconds(shown->task_clock_ns), "wall_time", seconds(shown->wall_ns), "memory",
                  json_integer_or_null(shown->peak_memory_bytes < 0 ? -1 : shown->peak_memory_bytes / 1024),
                  "exit_code", json_integer_or_null(shown->exit_code), "exit_signal",
                  json_integer_or_null(shown->signal), "message",
                  stream(explained ? g_bytes_new(reason, strlen(reason)) : NULL, base64), "created_at",
                  json_object_get(submission, "created_at"), "finished_at",
                  json_object_get(submission, "finished_at"), "language", "id",
                  json_object_get(all, "language_id"), "name",
                  language ? language->name : get_text(submission, "language"), "enable_network", false,
                  "enable_per_process_and_thread_time_limit", false,
                  "enable_per_process_and_thread_memory_limit", false));
    return all;
}

struct subject {
    struct store *store;
    struct db *db;
    const json_t *record;
    int64_t run; /* whose streams are shown, or -1 */
};

static GBytes *large_field(const struct subject *subject, const char *name)
{
    struct db *db = subject->db;
    int64_t id = get_integer(subject->record, "id");
    if (g_str_equal(name, "stdout") || g_str_equal(name, "stderr"))
        return runs_stream(db, subject->run, g_str_equal(name, "stderr"));
    if (g_str_equal(name, "compile_output"))
        return submissions_compile_output(db, id);
    if (g_str_equal(name, "source_code"))
        return submissions_source(db, id, &(struct token){.role = ROLE_ADMIN});
    if (!g_str_equal(name, "stdin") && !g_str_equal(name, "expected_output"))
        return NULL;
    g_autoptr(Problem) problem = problems_load(subject->store, db, get_integer(subject->record, "revision"));
    return problem ? read_blob(db, g_str_equal(name, "stdin") ? problem->tests[0].input
                                                              : problem->tests[0].answer)
                   : NULL;
}

json_t *judge0_describe(struct service *service, struct db *db, const json_t *record, const struct view *view)
{
    json_auto_t *submission = service_annotate(
        service, submissions_describe(db, get_integer(record, "id"), &(struct token){.role = ROLE_ADMIN}));
    g_autoptr(GArray) runs = runs_load(db, get_integer(record, "judging"));
    if (!submission)
        return NULL;
    const struct run *run = deciding_run(submission, runs);
    /* Of accepted runs, only the first keeps its output. */
    const struct subject subject = {service->store, db, record,
                                    !run                         ? -1
                                    : run->verdict == VERDICT_AC ? run_at(runs, 0)->id
                                                                 : run->id};
    json_auto_t *small = small_fields(service->config, record, submission, run, view->base64);
    g_autoptr(GString) list = g_string_new(view->fields && *view->fields ? view->fields : USUAL_FIELDS);
    g_string_replace(list, "*", JUDGE0_FIELDS, 0);
    g_auto(GStrv) names = g_strsplit(list->str, ",", -1);
    json_t *shown = json_object();
    for (char **name = names; *name; name++) {
        json_t *value = json_object_get(small, *name);
        if (!json_object_get(shown, *name))
            json_object_set_new(shown, *name,
                                value ? json_incref(value)
                                      : stream(large_field(&subject, *name), view->base64));
    }
    return shown;
}

struct callback_message judge0_callback(struct service *service, struct db *db, int64_t submission)
{
    json_auto_t *record = submissions_find_alias(db, NULL, submission);
    return (struct callback_message){
        "PUT", record ? judge0_describe(service, db, record, &(struct view){.base64 = true}) : NULL};
}
