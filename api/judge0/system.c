/* What Judge0 says of itself. */
#include "api/judge0/judge0.h"
#include "daemon/service/callback_sender.h"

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

static json_t *name_language(const json_t *offer, int64_t id)
{
    return json_pack("{sI so}", "id", (json_int_t)id, "name",
                     json_sprintf("%s (%s)", get_text(offer, "name"), get_text(offer, "version")));
}

json_t *judge0_languages(struct request *request, GError **error)
{
    json_auto_t *ours = service_languages(request->service, NULL, error);
    const json_t *offers = json_object_get(ours, "languages");
    json_t *list = ours ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(offers); i++) {
        const json_t *offer = json_array_get(offers, i);
        const struct language *language = config_language(request->service->config, get_text(offer, "id"));
        for (char **id = language ? language->judge0_ids : NULL; id && *id; id++)
            json_array_append_new(list, name_language(offer, g_ascii_strtoll(*id, NULL, 10)));
    }
    return list;
}

static json_t *command_line(char **words)
{
    g_autofree char *line = words ? g_strjoinv(" ", words) : NULL;
    return line ? json_text(line) : json_null();
}

json_t *judge0_one_language(struct request *request, GError **error)
{
    int64_t id = request_number(request, NULL);
    const struct language *language = judge0_language(request->service->config, id);
    json_auto_t *ours = language ? service_languages(request->service, language, error) : NULL;
    const json_t *offer = json_array_get(json_object_get(ours, "languages"), 0);
    if (!offer && !*error)
        g_set_error(error, ERROR_DOMAIN, ERROR_NOT_FOUND, "Not Found");
    if (!offer || !language)
        return NULL;
    json_t *shown = name_language(offer, id);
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
