/* The Judge0 routes that describe the server: its languages, statuses, configuration and version. */
#include "api/judge0/judge0.h"

const struct language *judge0_language(const struct config *config, int64_t id)
{
    g_autofree char *digits = g_strdup_printf("%" PRId64, id);
    for (guint i = 0; i < config->languages->len; i++) {
        const struct language *language = config->languages->pdata[i];
        if (language->judge0_ids && g_strv_contains((const char *const *)language->judge0_ids, digits))
            return language;
    }
    return NULL;
}

static json_t *name_language(const struct toolchain *toolchain, int64_t id)
{
    g_autofree char *name = g_strdup_printf("%s (%s)", toolchain->language->name, toolchain->version);
    return json_object_of({"id", json_integer(id)}, {"name", json_text(name)});
}

json_t *judge0_languages(struct request *request, GError **error)
{
    g_autoptr(GPtrArray) toolchains = service_toolchains(request->service, NULL, error);
    if (!toolchains)
        return NULL;
    json_t *list = json_array();
    for (guint i = 0; i < toolchains->len; i++) {
        const struct toolchain *toolchain = toolchains->pdata[i];
        const struct language *language = config_language(request->service->config, toolchain->language->id);
        for (char **id = language && !toolchain->fault ? language->judge0_ids : NULL; id && *id; id++)
            json_array_append_new(list, name_language(toolchain, g_ascii_strtoll(*id, NULL, 10)));
    }
    return list;
}

static json_t *command_line(char **words)
{
    g_autofree char *line = words ? g_strjoinv(" ", words) : NULL;
    return json_text(line);
}

json_t *judge0_one_language(struct request *request, GError **error)
{
    int64_t id = request_number(request, NULL);
    const struct language *language = judge0_language(request->service->config, id);
    g_autoptr(GPtrArray) toolchains = language ? service_toolchains(request->service, language, error) : NULL;
    const struct toolchain *toolchain = toolchains && toolchains->len > 0 ? toolchains->pdata[0] : NULL;
    if (!toolchain || toolchain->fault) {
        if (!*error)
            g_set_error(error, ERROR_DOMAIN, ERROR_NOT_FOUND, "Not Found");
        return NULL;
    }
    json_t *shown = name_language(toolchain, id);
    json_object_update_new(shown,
                           json_pack("{sb ss so so}", "is_archived", false, "source_file", language->source,
                                     "compile_cmd", command_line(language->compile), "run_cmd",
                                     language->run ? command_line(language->run) : json_string("./main")));
    return shown;
}

json_t *judge0_statuses(struct request *request, GError **error)
{
    json_t *list = json_array();
    for (int id = 1; id <= STATUS_IDS; id++)
        json_array_append_new(list, judge0_status(id));
    return list;
}

json_t *judge0_config(struct request *request, GError **error)
{
    static const char *const on[] = {"enable_batched_submissions", "enable_command_line_arguments",
                                     "enable_submission_delete", "enable_wait_result"};
    static const char *const off[] = {"allow_enable_network",
                                      "allow_enable_per_process_and_thread_memory_limit",
                                      "allow_enable_per_process_and_thread_time_limit",
                                      "enable_additional_files",
                                      "enable_compiler_options",
                                      "enable_network",
                                      "enable_per_process_and_thread_memory_limit",
                                      "enable_per_process_and_thread_time_limit",
                                      "maintenance_mode",
                                      "redirect_stderr_to_stdout",
                                      "use_docs_as_homepage"};
    const struct config *config = request->service->config;
    json_t *info =
        json_pack("{s[] sb si si si sI si si}", "allowed_languages_for_compile_options", "enable_callbacks",
                  config->callback_hosts != NULL, "callbacks_max_tries", CALLBACK_ATTEMPTS,
                  "callbacks_timeout", CALLBACK_TIMEOUT_S, "max_extract_size", 0, "max_queue_size",
                  (json_int_t)MIN(config->queue_max, config->contestant_queue_max),
                  "max_submission_batch_size", BATCH_MAX, "submission_cache_duration", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(on); i++)
        json_object_set_new(info, on[i], json_true());
    for (size_t i = 0; i < G_N_ELEMENTS(off); i++)
        json_object_set_new(info, off[i], json_false());
    for (const struct judge0_limit *limit = judge0_limits; limit->name; limit++) {
        g_autofree char *most = g_strconcat("max_", limit->name, NULL);
        json_object_set_new(info, limit->name, json_integer((json_int_t)limit->usual));
        json_object_set_new(info, most, json_integer((json_int_t)limit->max));
    }
    return info;
}

/* Clients choose their table of language ids by the version. */
json_t *judge0_about(struct request *request, GError **error)
{
    return json_pack("{ss ss ss ss}", "version", "1.13.1", "homepage", "/", "source_code", "", "maintainer",
                     "cyclejudge " VERSION);
}
