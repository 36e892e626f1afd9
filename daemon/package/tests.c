/* A package's tests, with the arguments that each inherits from its groups. */
#include "daemon/package/reading.h"

struct test_reading {
    struct reading *reading;
    json_t *groups; /* the settings of each folder that has been looked at */
    json_t *tests;
};

static bool has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length > suffix_length && !g_ascii_strcasecmp(path + length - suffix_length, suffix);
}

static char *with_extension(const char *path, const char *extension)
{
    return g_strdup_printf("%.*s%s", (int)(strrchr(path, '.') - path), path, extension);
}

static bool check_settings(const json_t *settings, const char *path, GError **error)
{
    if (!g_strcmp0(get_text(settings, "grading"), "custom"))
        return refuse_feature(error, "%s: a custom grader", path);
    if (get_text(settings, "grader_flags") && (strstr(get_text(settings, "grader_flags"), "accept") ||
                                               strstr(get_text(settings, "grader_flags"), "ignore_sample")))
        return refuse_feature(error, "%s: grader_flags '%s'", path, get_text(settings, "grader_flags"));
    return !json_object_get(settings, "static_validation_score") ||
           refuse_feature(error, "%s: static validation", path);
}

static bool overlay(const struct reading *reading, json_t *settings, const char *path, GError **error)
{
    json_auto_t *own = read_yaml(reading, path, error);
    return own && check_settings(own, path, error) && json_object_update(settings, own) == 0;
}

/* Those of each folder on the way down, and then the test's own. */
static json_t *settings_of(struct test_reading *state, const char *input, GError **error)
{
    json_auto_t *settings = json_object();
    for (const char *slash = strchr(input, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *folder = g_strndup(input, (size_t)(slash - input + 1));
        if (!json_object_get(state->groups, folder)) {
            g_autofree char *old_name = g_strconcat(folder, "testdata.yaml", NULL),
                            *name = g_strconcat(folder, "test_group.yaml", NULL);
            json_t *group = json_object();
            json_object_set_new(state->groups, folder, group);
            if (!overlay(state->reading, group, old_name, error) ||
                !overlay(state->reading, group, name, error))
                return NULL;
        }
        json_object_update(settings, json_object_get(state->groups, folder));
    }
    g_autofree char *own = with_extension(input, ".yaml");
    return state->reading->format != FORMAT_2025 || overlay(state->reading, settings, own, error)
               ? g_steal_pointer(&settings)
               : NULL;
}

/* From a list, a text of words, or a mapping with the key `flags`. */
static void append_words(GString *line, const json_t *value)
{
    value = json_is_object(value) ? json_object_get(value, "flags") : value;
    if (json_is_string(value))
        g_string_append_printf(line, "%s%s", line->len ? " " : "", json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *word = json_string_value(json_array_get(value, i));
        g_autofree char *quoted = g_shell_quote(word ? word : "");
        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
    }
}

static bool add_test(struct test_reading *state, const char *input, size_t name_start, bool sample,
                     GError **error)
{
    struct reading *reading = state->reading;
    g_autofree char *name = with_extension(input + name_start, ""), *answer = with_extension(input, ".ans"),
                    *output = with_extension(input, ".out");
    const char *expected = tree_has(reading->tree, answer)   ? answer
                           : tree_has(reading->tree, output) ? output
                                                             : NULL;
    if (!expected && reading->checker == CHECKER_TOKENS)
        return error_set(error, ERROR_INVALID, "%s: has no answer; add %s", input, answer);
    json_auto_t *settings = settings_of(state, input, error);
    const char *input_hash = settings ? tree_store(reading->tree, input, error) : NULL;
    const char *answer_hash = !input_hash ? NULL
                              : expected  ? tree_store(reading->tree, expected, error)
                                          : HASH_OF_NOTHING;
    if (!answer_hash)
        return false;
    reading->largest_answer_bytes =
        MAX(reading->largest_answer_bytes, tree_size(reading->tree, expected ? expected : answer));
    g_autoptr(GString) flags = g_string_new(NULL), arguments = g_string_new(NULL);
    append_words(flags, json_object_get(reading->metadata, "validator_flags"));
    append_words(flags, json_object_get(settings, "output_validator_flags"));
    append_words(flags, json_object_get(settings, "output_validator_args"));
    append_words(arguments, json_object_get(settings, "args"));
    json_array_append_new(state->tests, json_pack("{ss sb ss ss ss* ss*}", "name", name, "sample", sample,
                                                  "input_sha256", input_hash, "answer_sha256", answer_hash,
                                                  "flags", flags->len ? flags->str : NULL, "arguments",
                                                  arguments->len ? arguments->str : NULL));
    return true;
}

/* A test that lost its input, or a folder of them behind a broken link, must not go unnoticed. */
static bool check_other_file(const struct reading *reading, const char *path, bool sample, GError **error)
{
    if (strstr(path, ".files/"))
        return refuse_feature(error, "%s: a test with a .files folder", path);
    g_autofree char *input = !sample && has_suffix(path, ".ans") ? with_extension(path, ".in") : NULL;
    if (input && !tree_has(reading->tree, input))
        return error_set(error, ERROR_INVALID, "%s: has no input; add %s", path, input);
    return strchr(strrchr(path, '/') ? strrchr(path, '/') : path, '.') ||
           tree_check(reading->tree, path, error);
}

static bool is_sample(const struct reading *reading, const char *path)
{
    if (reading->format != FORMAT_PLAIN)
        return !g_ascii_strncasecmp(path, "data/sample/", strlen("data/sample/"));
    return g_regex_match_simple("(^|/)samples?/|(^|/)sample[-_.0-9]*\\.in$", path, G_REGEX_CASELESS, 0);
}

static bool is_test_data(const struct reading *reading, const char *path)
{
    if (reading->format == FORMAT_PLAIN)
        return g_ascii_strncasecmp(path, "submissions/", strlen("submissions/")) != 0;
    return !g_ascii_strncasecmp(path, "data/sample", strlen("data/sample")) ||
           !g_ascii_strncasecmp(path, "data/secret", strlen("data/secret"));
}

bool read_tests(struct reading *reading, GError **error)
{
    const char *folder = reading->format == FORMAT_PLAIN ? "" : "data/";
    g_autoptr(GPtrArray) paths = tree_list(reading->tree, folder);
    json_auto_t *groups = json_object();
    struct test_reading state = {reading, groups, json_array()};
    json_object_set_new(reading->problem, "tests", state.tests);
    for (int samples = 1; samples >= 0; samples--) {
        for (guint i = 0; i < paths->len; i++) {
            const char *path = paths->pdata[i];
            if (!is_test_data(reading, path) || is_sample(reading, path) != samples)
                continue;
            if (json_array_size(state.tests) > TESTS_MAX)
                return error_set(error, ERROR_TOO_LARGE, "the package has more than %d tests", TESTS_MAX);
            if (!(has_suffix(path, ".in") ? add_test(&state, path, strlen(folder), samples, error)
                                          : check_other_file(reading, path, samples, error)))
                return false;
        }
    }
    return json_array_size(state.tests) > 0 ||
           error_set(error, ERROR_INVALID, "the package has no tests: no .in file%s",
                     *folder ? " in data/sample or data/secret" : "");
}
