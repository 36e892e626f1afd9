#include "api/v1/handlers.h"
#include "daemon/base/log.h"
#include "daemon/store/runs.h"

enum { KEY_MAX_BYTES = 255, URL_MAX_BYTES = 2048, RUNS_LIMIT = 5000 };

static json_t *describe(struct request *request, int64_t id, GError **error)
{
    struct db *db = request_read(request);
    return service_annotate(request->service,
                            db_end_with(db, submissions_describe(db, id, &request->token), error));
}

static bool is_done(const json_t *submission)
{
    return !g_strcmp0(get_text(submission, "status"), status_names[STATUS_DONE]);
}

static json_t *resume_post(struct request *request, GError **error)
{
    json_t *submission = describe(request, request->waiting.submission, error);
    request->reply.status = request->waiting.reserved && is_done(submission) ? 200 : 202;
    return submission;
}

static bool check_key(const char *key, GError **error)
{
    return !key || (*key && strlen(key) <= KEY_MAX_BYTES && g_utf8_validate(key, -1, NULL)) ||
           error_set(error, ERROR_INVALID, "Idempotency-Key: must be 1 to %d bytes of UTF-8", KEY_MAX_BYTES);
}

json_t *post_submission(struct request *request, GError **error)
{
    struct submission_order order = {&request->token, .idempotency_key = request->idempotency_key};
    double wait_s = 0;
    json_t *text = NULL;
    g_autoptr(GBytes) source = NULL;
    const struct field fields[] = {
        {"problem", .label = &order.problem, .min = 1, .max = LABEL_MAX_BYTES, .required = true},
        {"contestant", .label = &order.contestant, .min = 1, .max = LABEL_MAX_BYTES, .required = true},
        {"language", .label = &order.language, .min = 1, .max = LABEL_MAX_BYTES, .required = true},
        {"source", .string = &text},
        {"source_base64", .base64 = &source},
        {"callback_url", .label = &order.callback_url, .min = 1, .max = URL_MAX_BYTES},
        {0},
    };
    if (!request_query(request, (const struct field[]){{"wait", .real = &wait_s, .max = WAIT_MAX_S}, {0}},
                       error) ||
        !check_key(order.idempotency_key, error))
        return NULL;
    json_auto_t *body = request_fields(request, fields, error);
    if (body && !text == !source)
        g_set_error(error, ERROR_DOMAIN, ERROR_INVALID,
                    "source: is required, as exactly one of source and source_base64");
    if (*error || (wait_s > 0 && !request_reserve_wait(request, error)))
        return NULL;
    order.source = source =
        source ? source : g_bytes_new_static(json_string_value(text), json_string_length(text));
    int64_t id = service_submit(request->service, &order, error);
    if (id < 0)
        return NULL;
    request->reply.location = g_strdup_printf("/v1/submissions/%" PRId64, id);
    return reply_later(request, id, wait_s, resume_post);
}

static json_t *resume_get(struct request *request, GError **error)
{
    return describe(request, request->waiting.submission, error);
}

json_t *get_submission(struct request *request, GError **error)
{
    double wait_s = 0;
    int64_t id = request_number(request, error);
    if (id < 0 ||
        !request_query(request, (const struct field[]){{"wait", .real = &wait_s, .max = WAIT_MAX_S}, {0}},
                       error))
        return NULL;
    json_auto_t *submission = describe(request, id, error);
    if (!submission || wait_s == 0 || is_done(submission))
        return g_steal_pointer(&submission);
    return request_reserve_wait(request, error) ? reply_later(request, id, wait_s, resume_get) : NULL;
}

json_t *list_submissions(struct request *request, GError **error)
{
    struct submission_filter filter = {0};
    struct page page = {0};
    const struct field fields[] = {
        {"problem", .label = &filter.problem, .max = LABEL_MAX_BYTES},
        {"contestant", .label = &filter.contestant, .max = LABEL_MAX_BYTES},
        {0},
    };
    if (!request_page(request, fields, 0, &page, error))
        return NULL;
    struct db *db = request_read(request);
    json_t *list = db_end_with(db, submissions_list(db, &filter, &request->token, &page), error);
    const json_t *rows = json_object_get(list, "submissions");
    for (size_t i = 0; i < json_array_size(rows); i++)
        service_annotate(request->service, json_array_get(rows, i));
    return list;
}

json_t *list_runs(struct request *request, GError **error)
{
    struct page page = {RUNS_LIMIT};
    int64_t id = request_number(request, error), judging = -1;
    const struct field fields[] = {{"judging", .integer = &judging, .max = ID_NUMBER_MAX}, {0}};
    if (id < 0 || !request_page(request, fields, RUNS_LIMIT, &page, error))
        return NULL;
    struct db *db = request_read(request);
    struct run_filter filter = {submissions_judging(db, id, judging, &request->token), -1,
                                token_sees_secrets(&request->token)};
    return db_end_with(db, runs_describe(request->service->store, db, &filter, &page), error);
}

json_t *get_source(struct request *request, GError **error)
{
    int64_t id = request_number(request, error);
    if (id < 0)
        return NULL;
    struct db *db = request_read(request);
    g_autoptr(GBytes) source = submissions_source(db, id, &request->token),
                      messages = submissions_compile_output(db, id);
    if (!db_end(db, error))
        return NULL;
    return json_pack("{so so so}", "source", json_bytes(source), "source_base64", json_base64(source),
                     "compile_output_base64", json_base64(messages));
}

json_t *get_history(struct request *request, GError **error)
{
    int64_t id = request_number(request, error);
    if (id < 0)
        return NULL;
    struct db *db = request_read(request);
    return db_end_with(db, submissions_history(db, id), error);
}

json_t *post_disqualification(struct request *request, GError **error)
{
    bool disqualified = true;
    const char *note = "";
    const struct field fields[] = {
        {"disqualified", .flag = &disqualified}, {"note", .text = &note, .max = NOTE_MAX_BYTES}, {0}};
    int64_t id = request_number(request, error);
    json_auto_t *body = id < 0 ? NULL : request_fields(request, fields, error);
    if (!body)
        return NULL;
    struct db *db = db_write(request->service->store->database);
    submissions_disqualify(db, id, disqualified, note, &request->token);
    if (!db_end(db, error))
        return NULL;
    log_event(disqualified ? "disqualified" : "reinstated", "{sI ss}", "submission", (json_int_t)id, "by",
              request->token.name);
    return describe(request, id, error);
}

struct callback_message v1_callback(struct service *service, struct db *db, int64_t submission)
{
    return (struct callback_message){
        "POST", service_annotate(
                    service, submissions_describe(db, submission, &(struct token){.role = ROLE_SUBMITTER}))};
}
