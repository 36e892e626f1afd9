#include "daemon/queue/wire.h"

#include "daemon/base/fields.h"

enum { TEXT_MAX = 16384, NAME_MAX_BYTES = 1024, RUNS_MAX = TESTS_MAX * REPEATS_MAX };

static json_t *optional_base64(GBytes *bytes)
{
    return bytes ? json_base64(bytes) : NULL;
}

static json_t *program_to_json(const struct program *program)
{
    return json_pack("{ss ss* so* so* so*}", "language", program->language, "main", program->main,
                     "source_base64", optional_base64(program->source), "files",
                     program->files->len ? program_files_to_json(program) : NULL, "flags",
                     program->flags ? json_texts(program->flags) : NULL);
}

static struct program *program_from_json(json_t *json, GError **error)
{
    struct program_spec spec = {0};
    g_autoptr(GBytes) source = NULL;
    json_t *words = NULL;
    const struct field fields[] = {
        {"language", .label = &spec.language, .max = NAME_MAX_BYTES, .required = true},
        {"main", .label = &spec.main, .max = NAME_MAX_BYTES},
        {"source_base64", .base64 = &source},
        {"files", .object = &spec.files},
        {"flags", .array = &words, .max = BOX_STRINGS_MAX},
        {0},
    };
    if (!fields_read(json, "program.", fields, error))
        return NULL;
    if (!source && !(spec.main && json_object_get(spec.files, spec.main))) {
        g_set_error(error, ERROR_DOMAIN, ERROR_INVALID, "program: has no entry point");
        return NULL;
    }
    g_auto(GStrv) flags = spec.flags = get_texts(json, "flags");
    spec.source = source;
    return program_new(&spec);
}

json_t *job_to_json(const struct job *job)
{
    return json_pack("{sI sI sI ss so so}", "judging", (json_int_t)job->judging, "step",
                     (json_int_t)job->step, "revision", (json_int_t)job->revision, "definition_sha256",
                     job->definition.hex, "program", program_to_json(job->program), "attempts",
                     attempts_to_json(job->attempts));
}

struct job *job_from_json(json_t *json, json_t **ret_attempts, GError **error)
{
    g_autoptr(Job) job = g_new0(struct job, 1);
    const char *hash = NULL;
    json_t *program = NULL;
    const struct field fields[] = {
        {"judging", .integer = &job->judging, .max = ID_NUMBER_MAX, .required = true},
        {"step", .integer = &job->step, .max = ID_NUMBER_MAX, .required = true},
        {"revision", .integer = &job->revision, .max = ID_NUMBER_MAX, .required = true},
        {"definition_sha256", .text = &hash, .min = 64, .max = 64, .required = true},
        {"program", .object = &program, .required = true},
        {"attempts", .array = ret_attempts, .min = 1, .max = RUNS_MAX, .required = true},
        {0},
    };
    if (!fields_read(json, "", fields, error))
        return NULL;
    g_strlcpy(job->definition.hex, hash, sizeof job->definition.hex);
    job->program = program_from_json(program, error);
    return job->program ? g_steal_pointer(&job) : NULL;
}

static json_t *run_to_json(const struct run *run)
{
    json_t *flags = json_array();
    for (enum flag_kind kind = 0; kind < FLAG_KIND_COUNT; kind++)
        if (run->flags[kind].raised)
            json_array_append_new(flags, json_pack("{ss so so}", "kind", flag_kind_names[kind], "observed",
                                                   json_real_or_null(run->flags[kind].observed), "expected",
                                                   json_real_or_null(run->flags[kind].expected)));
    return json_pack("{so so so* so*}", "figures", run_columns_to_json(run), "flags", flags, "output_base64",
                     optional_base64(run->output), "errors_base64", optional_base64(run->errors));
}

json_t *outcome_to_json(const struct outcome *outcome)
{
    json_t *runs = json_array();
    for (guint i = 0; i < outcome->runs->len; i++)
        json_array_append_new(runs, run_to_json(run_at(outcome->runs, i)));
    return json_pack("{sI sI ss* sb ss* so* ss* ss* ss* so}", "judging", (json_int_t)outcome->judging, "step",
                     (json_int_t)outcome->step, "fault", outcome->fault, "transient", outcome->transient,
                     "compile_failure", outcome->compile_failure, "compile_output_base64",
                     optional_base64(outcome->compile_output), "toolchain", outcome->toolchain, "identity",
                     outcome->identity, "machine_class", outcome->machine_class, "runs", runs);
}

static bool read_flag(json_t *json, struct run *run, GError **error)
{
    int kind = 0;
    struct flag flag = {.raised = true};
    const struct field fields[] = {
        {"kind", .choice = &kind, .choices = flag_kind_names, .required = true},
        {"observed", .real = &flag.observed, .max = ID_NUMBER_MAX},
        {"expected", .real = &flag.expected, .max = ID_NUMBER_MAX},
        {0},
    };
    if (!fields_read(json, "runs[].flags[].", fields, error))
        return false;
    run->flags[kind] = flag;
    return true;
}

static bool read_run(json_t *json, struct run *run, GError **error)
{
    json_t *figures = NULL, *flags = NULL;
    const struct field fields[] = {
        {"figures", .object = &figures, .required = true},
        {"flags", .array = &flags, .max = FLAG_KIND_COUNT},
        {"output_base64", .base64 = &run->output},
        {"errors_base64", .base64 = &run->errors},
        {0},
    };
    bool read = fields_read(json, "runs[].", fields, error) && run_columns_from_json(figures, run, error);
    for (size_t i = 0; read && i < json_array_size(flags); i++)
        read = read_flag(json_array_get(flags, i), run, error);
    return read;
}

struct outcome *outcome_from_json(json_t *json, GError **error)
{
    g_autoptr(Outcome) outcome = outcome_new(0, 0);
    const char *fault = NULL, *failure = NULL, *toolchain = NULL, *identity = NULL, *machine_class = NULL;
    json_t *runs = NULL;
    const struct field fields[] = {
        {"judging", .integer = &outcome->judging, .max = ID_NUMBER_MAX, .required = true},
        {"step", .integer = &outcome->step, .max = ID_NUMBER_MAX, .required = true},
        {"fault", .text = &fault, .max = TEXT_MAX},
        {"transient", .flag = &outcome->transient},
        {"compile_failure", .text = &failure, .max = TEXT_MAX},
        {"compile_output_base64", .base64 = &outcome->compile_output},
        {"toolchain", .text = &toolchain, .max = TEXT_MAX},
        {"identity", .label = &identity, .max = NAME_MAX_BYTES},
        {"machine_class", .label = &machine_class, .max = NAME_MAX_BYTES},
        {"runs", .array = &runs, .max = RUNS_MAX},
        {0},
    };
    if (!fields_read(json, "outcome.", fields, error))
        return NULL;
    outcome->fault = g_strdup(fault);
    outcome->compile_failure = g_strdup(failure);
    outcome->toolchain = g_strdup(toolchain);
    outcome->identity = g_strdup(identity);
    outcome->machine_class = g_strdup(machine_class);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        struct run blank = run_blank();
        g_array_append_val(outcome->runs, blank);
        if (!read_run(json_array_get(runs, i), run_at(outcome->runs, i), error))
            return NULL;
    }
    return g_steal_pointer(&outcome);
}
