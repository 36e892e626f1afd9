/* From sources to something that runs. Compilers work in the sandbox, and what they make is cached. */
#pragma once

#include "daemon/judge/execution.h"
#include "daemon/judge/judge.h"

struct build {
    const struct language *language;
    const char *toolchain; /* the compiler's version */
    char *failure;         /* why it did not compile, or NULL */
    GBytes *messages;      /* the compiler's */

    char *main;
    GPtrArray *sources; /* names with the language's extensions */
    GArray *files;      /* of struct box_file: what lies in the scratch folder */
    int artifact;       /* what the compiler made, or the main source; -1 after a failure */
    struct hash source_hash;
};

/* Fails only if we are at fault; a program that does not compile gives a build with a failure. */
struct build *build_program(struct core_context *context, const struct program *program, GError **error);
/* The same for a language that has not been self-tested; the cache is not used. */
struct build *build_untested(struct core_context *context, const struct language *language,
                             const char *version, const struct program *program, GError **error);
/* One of our own programs. */
struct build *build_of_executable(int fd, GError **error);
void build_free(struct build *build);
typedef struct build Build;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

/* Equal for programs that are the same once built. */
bool build_identity(const struct build *build, struct hash *ret_hash, GError **error);

/* A box's spec with the words that it points to. */
struct command {
    struct box_spec spec;
    GPtrArray *argv, *envp;
};

/* Fills in the words of one of the language's commands. The streams are left to the caller. */
struct command command_expand(const struct build *build, char *const *words, const struct limits *limits);
/* The command that runs the build, with further arguments. */
struct command command_to_run(const struct build *build, const struct limits *limits,
                              const char *const *arguments);
void command_clear(struct command *command);
typedef struct command Command;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Command, command_clear)
