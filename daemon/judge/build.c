#include "daemon/judge/build.h"

#include "counters/clock.h"
#include "daemon/base/text.h"
#include "daemon/judge/toolchain.h"
#include "schema/embed.h"

#include <fcntl.h>

EMBED_TEXT(jar_builder_source, "daemon/judge/JarBuilder.java");

enum { MESSAGES_KEPT_BYTES = 65536, MESSAGES_MAX_MIB = 4, ARTIFACT_MAX_MIB = 256, COMPILER_PROCESSES = 256 };

static void box_file_clear(void *pointer)
{
    struct box_file *file = pointer;
    g_free((char *)file->name);
    close(file->fd);
}

static struct build *build_new(const struct language *language, const char *version)
{
    struct build *build = g_new(struct build, 1);
    *build = (struct build){.language = language,
                            .toolchain = version,
                            .messages = g_bytes_new_static("", 0),
                            .sources = g_ptr_array_new_with_free_func(g_free),
                            .files = g_array_new(false, false, sizeof(struct box_file)),
                            .artifact = -1};
    g_array_set_clear_func(build->files, box_file_clear);
    return build;
}

void build_free(struct build *build)
{
    g_free(build->failure);
    g_free(build->main);
    g_bytes_unref(build->messages);
    g_ptr_array_unref(build->sources);
    g_array_unref(build->files);
    close_pointer(&build->artifact);
    g_free(build);
}

static bool add_file(struct build *build, const char *name, int fd)
{
    if (fd >= 0)
        g_array_append_vals(build->files, &(struct box_file){g_strdup(name), fd}, 1);
    return fd >= 0;
}

static bool gather_sources(const struct judge *judge, struct build *build, const struct program *program,
                           GError **error)
{
    g_autoptr(GString) identity = g_string_new(NULL);
    build->main = g_strdup(program->main ? program->main : build->language->source);
    g_ptr_array_add(build->sources, g_strdup(build->main));
    if (program->source) {
        size_t size = 0;
        const char *text = g_bytes_get_data(program->source, &size);
        size_t bom = text_bom_size(text, size);
        text += bom;
        g_string_append(identity, hash_bytes(text, size - bom).hex);
        if (!add_file(build, build->main, file_in_memory(text, size - bom, error)))
            return false;
    }
    const char *name = NULL;
    json_t *hash = NULL;
    json_object_foreach(program->files, name, hash) {
        if (!add_file(build, name, judge->open_blob(judge->blob_owner, json_string_value(hash), error)))
            return false;
        g_string_append_printf(identity, "\n%s %s %d", name, json_string_value(hash),
                               g_str_equal(name, build->main));
        if (config_language_of_file(judge->config, name) == build->language &&
            !g_str_equal(name, build->main))
            g_ptr_array_add(build->sources, g_strdup(name));
    }
    build->source_hash = hash_bytes(identity->str, identity->len);
    return true;
}

static int main_source(const struct build *build)
{
    const struct box_file *file = (const struct box_file *)build->files->data;
    while (!g_str_equal(file->name, build->main))
        file++;
    return file->fd;
}

/* Returns false only if the compiler's end is our fault. */
static bool describe_failure(const struct config *config, const struct execution *compiler,
                             char **ret_failure, GError **error)
{
    const struct box_result *result = &compiler->result;
    if (result->end == BOX_EXEC_FAILED)
        return error_set(error, ERROR_INTERNAL, "the compiler cannot be started: %s",
                         g_strerror(result->exec_errno));
    if (result->end == BOX_WALL_LIMIT)
        return error_set(error, ERROR_INTERNAL, "the compiler stalled");
    if (result->out_of_memory)
        *ret_failure = g_strdup_printf("the compiler exceeded its memory limit of %" PRId64 " MiB",
                                       config->compile_memory_mib);
    else if (result->end == BOX_CPU_LIMIT)
        *ret_failure = g_strdup_printf("the compiler exceeded its CPU time limit of %" PRId64 " ms",
                                       config->compile_cpu_ms);
    else if (result->end == BOX_CANCELLED)
        *ret_failure = g_strdup_printf("the compiler printed more than %d MiB of messages", MESSAGES_MAX_MIB);
    else if (result->signal > 0)
        *ret_failure = g_strdup_printf("the compiler was killed by signal %d", result->signal);
    else if (result->exit_code != 0)
        *ret_failure =
            g_strdup_printf("the compiler rejected the source, with exit code %d", result->exit_code);
    return true;
}

/* Sets the build's messages, and its failure or artifact. Without `product`, the artifact is empty. */
static bool run_compiler(struct core_context *context, struct build *build, char *const *words,
                         const char *product, int prepared, GError **error)
{
    const struct config *config = context->judge->config;
    const struct limits limits = {config->compile_cpu_ms, 5 * config->compile_cpu_ms + 60000,
                                  config->compile_memory_mib, ARTIFACT_MAX_MIB, COMPILER_PROCESSES};
    g_auto(Command) command = command_expand(build, words, &limits);
    command.spec.options = BOX_LENIENT | BOX_KEEP_SCRATCH;
    command.spec.streams[2] = STREAM_AS_OUTPUT;
    if (prepared >= 0)
        command.spec.streams[command.spec.stream_count++] = prepared;
    g_auto(Execution) compiler = EXECUTION_INIT;
    compiler.output.kept_max = MESSAGES_KEPT_BYTES;
    compiler.output.size_max = MESSAGES_MAX_MIB * MIB;
    if (!execution_run(&compiler, &context->service, &command.spec, error) ||
        !describe_failure(config, &compiler, &build->failure, error))
        return false;
    g_bytes_unref(build->messages);
    build->messages = capture_bytes(&compiler.output, MESSAGES_KEPT_BYTES);
    if (build->failure)
        return true;
    build->artifact = product ? execution_open_file(&compiler, product) : file_in_memory(NULL, 0, error);
    if (product && build->artifact < 0)
        build->failure = g_strdup("the compiler made no program");
    return product || build->artifact >= 0;
}

static struct hash cache_key(const struct build *build, char **words, const char *part)
{
    g_autofree char *command = g_strjoinv("\n", words);
    g_autofree char *environment =
        build->language->environment ? g_strjoinv("\n", build->language->environment) : NULL;
    g_autofree char *text = g_strjoin("\n", part, build->toolchain, build->source_hash.hex, build->main,
                                      command, environment, NULL);
    return hash_text(text);
}

static bool cache_store(struct judge *judge, const char *key, int fd, GError **error)
{
    g_auto(BlobWriter) writer = {0};
    judge_cache_grew(judge, file_size(fd));
    return blob_begin(CACHE_FOLDER, &writer, error) && file_copy(fd, writer.fd, error) &&
           blob_commit_as(&writer, key, error);
}

static int cache_open(const char *key)
{
    return blob_touch(CACHE_FOLDER, key) ? blob_open(CACHE_FOLDER, key, NULL) : -1;
}

static int prepare(struct core_context *context, const struct build *build, GError **error);

/* Takes the artifact and messages from the cache, or makes them and puts them there. */
// NOLINTNEXTLINE(misc-no-recursion): a compiler may need what `prepare` makes, which needs nothing
static bool make(struct core_context *context, struct build *build, char **words, const char *product,
                 bool cached, GError **error)
{
    struct judge *judge = context->judge;
    struct hash key = cache_key(build, words, "artifact"), messages_key = cache_key(build, words, "messages");
    judge_lock_key(judge, key.hex);
    bool made = true;
    build->artifact = cached ? cache_open(key.hex) : -1;
    if (build->artifact >= 0) {
        auto_close int messages = cache_open(messages_key.hex);
        g_bytes_unref(build->messages);
        build->messages = file_read(messages, MESSAGES_KEPT_BYTES);
    } else {
        g_autoptr(GError) fault = NULL;
        auto_close int prepared = words == build->language->compile ? prepare(context, build, &fault) : -1;
        made = !fault && run_compiler(context, build, words, product, prepared, &fault);
        size_t size = g_bytes_get_size(build->messages);
        if (made && cached && !build->failure) {
            auto_close int messages =
                size ? file_in_memory(g_bytes_get_data(build->messages, NULL), size, &fault) : -1;
            made = (!size || (messages >= 0 && cache_store(judge, messages_key.hex, messages, &fault))) &&
                   cache_store(judge, key.hex, build->artifact, &fault);
        }
        if (!made)
            g_propagate_error(error, g_steal_pointer(&fault));
    }
    judge_unlock_key(judge, key.hex);
    return made;
}

static bool wants_prepared(const struct build *build)
{
    const char *sign = build->language->prepare_when;
    if (!build->language->prepare || !sign)
        return build->language->prepare != NULL;
    g_autoptr(GBytes) source = file_read(main_source(build), MIB);
    return memmem(g_bytes_get_data(source, NULL), g_bytes_get_size(source), sign, strlen(sign)) != NULL;
}

/* What the language makes once for all its compilations, such as a precompiled header. -1 for nothing. */
// NOLINTNEXTLINE(misc-no-recursion)
static int prepare(struct core_context *context, const struct build *build, GError **error)
{
    const struct language *language = build->language;
    if (!wants_prepared(build))
        return -1;
    const char *text = language->prepare_source ? language->prepare_source : "";
    text = g_str_equal(text, "builtin:JarBuilder.java") ? jar_builder_source : text;
    g_autoptr(GBytes) source = g_bytes_new_static(text, strlen(text));
    g_autoptr(Build) preparation = build_new(language, build->toolchain);
    if (!gather_sources(context->judge, preparation, &(struct program){.source = source}, error) ||
        !make(context, preparation, language->prepare, "prepared", true, error))
        return -1;
    if (preparation->failure)
        g_set_error(error, ERROR_DOMAIN, ERROR_INTERNAL, "preparing %s failed: %s: %.500s", language->id,
                    preparation->failure, (const char *)g_bytes_get_data(preparation->messages, NULL));
    return take_fd(&preparation->artifact);
}

/* A program is executed from memory, so that the data folder need not allow it. */
static bool load_executable(struct build *build, int from, GError **error)
{
    auto_close int copy = file_in_memory(NULL, 0, error);
    if (copy < 0 || !file_copy(from, copy, error))
        return false;
    close_pointer(&build->artifact);
    build->artifact = file_reopen(copy, error);
    return build->artifact >= 0;
}

static bool finish(struct core_context *context, struct build *build, const struct program *program,
                   bool cached, GError **error)
{
    const struct language *language = build->language;
    if (!gather_sources(context->judge, build, program, error) ||
        (language->compile && !make(context, build, language->compile, language->artifact, cached, error)))
        return false;
    if (build->failure)
        return true;
    if (!language->run &&
        !load_executable(build, language->artifact ? build->artifact : main_source(build), error))
        return false;
    if (language->run && !language->artifact)
        return true;
    /* What was compiled is not needed to run; other files may be data. */
    for (guint i = build->files->len; i-- > 0;)
        if (g_ptr_array_find_with_equal_func(
                build->sources, g_array_index(build->files, struct box_file, i).name, g_str_equal, NULL))
            g_array_remove_index(build->files, i);
    return !language->run || add_file(build, language->artifact, file_reopen(build->artifact, error));
}

struct build *build_untested(struct core_context *context, const struct language *language,
                             const char *version, const struct program *program, GError **error)
{
    g_autoptr(Build) build = build_new(language, version);
    return finish(context, build, program, false, error) ? g_steal_pointer(&build) : NULL;
}

struct build *build_program(struct core_context *context, const struct program *program, GError **error)
{
    const struct toolchain *toolchain = toolchain_require(context->judge, program->language, error);
    if (!toolchain)
        return NULL;
    g_autoptr(Build) build = build_new(toolchain->language, toolchain->version);
    return finish(context, build, program, true, error) ? g_steal_pointer(&build) : NULL;
}

struct build *build_of_executable(int fd, GError **error)
{
    static const struct language native = {0};
    g_autoptr(Build) build = build_new(&native, "");
    return load_executable(build, fd, error) ? g_steal_pointer(&build) : NULL;
}

bool build_identity(const struct build *build, struct hash *ret_hash, GError **error)
{
    *ret_hash = build->source_hash;
    return build->failure || !build->language->artifact || hash_file(build->artifact, ret_hash, error);
}
