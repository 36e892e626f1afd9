/* A problem, checked and ready for judging. Its JSON is the API's, with each file replaced by the hash
 * of its blob; that form is what is stored and what workers get. */
#pragma once

#include "daemon/base/blobs.h"
#include "daemon/base/json.h"
#include "daemon/problem/tokens.h"

enum { TESTS_MAX = 10000, REPEATS_MAX = 100, PROGRAM_FILES_MAX = 100 };

enum metric { METRIC_CYCLES, METRIC_TOTAL_CYCLES, METRIC_INSTRUCTIONS, METRIC_TASK_CLOCK };
extern const char *const metric_names[];

enum checker_kind { CHECKER_TOKENS, CHECKER_LINES, CHECKER_NONE, CHECKER_VALIDATOR, CHECKER_TESTLIB, CHECKER_INTERACTIVE };
extern const char *const checker_names[];

struct limits {
    int64_t cpu_ms, wall_ms, memory_mib, output_mib, processes;
};

/* Sources to build: a submission or a checker. Everything is borrowed. */
struct program {
    const char *language;
    GBytes *source;   /* the main file, or NULL if it is among the files */
    const char *main; /* its name, or NULL for the language's usual one */
    json_t *files;    /* blob hashes by name, or NULL */
};

struct test {
    const char *name, *input, *answer;
    bool sample;
    char **flags; /* for the checker */
    char **arguments; /* for the program */
    struct token_rules rules;
};

struct problem {
    json_t *json;
    const char *name;
    int64_t repeats;
    enum metric rank_by;
    bool stop_on_failure;
    int64_t keep_output_bytes;
    struct limits limits;
    enum checker_kind checker;
    struct program checker_program;
    struct limits checker_limits;
    size_t test_count;
    struct test *tests;
};

/* Checks `json`, fills in its defaults, and moves files given inline into the blobs in `folder`, which
 * must hold the others. With no folder, none may be inline. Nothing is stored unless all is valid. */
struct problem *problem_read(json_t *json, const char *folder, GError **error);
struct problem *problem_ref(struct problem *problem);
void problem_unref(struct problem *problem);
typedef struct problem Problem;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problem, problem_unref)

/* Adds the hashes of the problem's blobs to a JSON array. */
void problem_list_blobs(const struct problem *problem, json_t *hashes);

/* Checks a program's "files" and "main", and that the blobs are in `folder` if one is given. */
bool program_check(const struct program *program, const char *prefix, const char *folder, GError **error);
