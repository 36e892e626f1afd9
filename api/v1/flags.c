/* The graders' routes. */
#include "api/v1/handlers.h"
#include "daemon/store/rankings.h"

json_t *list_flags(struct request *request, GError **error)
{
    struct flag_filter filter = {.submission = -1};
    struct page page = {0};
    int state = -1, kind = -1;
    const struct field fields[] = {
        {"state", .choice = &state, .choices = flag_state_names},
        {"kind", .choice = &kind, .choices = flag_kind_names},
        {"problem", .label = &filter.problem, .max = LABEL_MAX_BYTES},
        {"submission", .integer = &filter.submission, .max = ID_NUMBER_MAX},
        {0},
    };
    if (!request_page(request, fields, 0, &page, error))
        return NULL;
    filter.state = state < 0 ? NULL : flag_state_names[state];
    filter.kind = kind < 0 ? NULL : flag_kind_names[kind];
    struct db *db = request_read(request);
    return db_end_with(db, flags_list(db, &filter, &page), error);
}

json_t *get_flag(struct request *request, GError **error)
{
    int64_t id = request_number(request, error);
    if (id < 0)
        return NULL;
    struct db *db = request_read(request);
    return db_end_with(db, flags_describe(request->service->store, db, id, true), error);
}

/* Returns the flags that were decided. */
static json_t *review(struct request *request, int64_t flag, int64_t submission, GError **error)
{
    int decision = 0;
    const char *note = "";
    const struct field fields[] = {
        {"decision", .choice = &decision, .choices = decision_names, .required = true},
        {"note", .text = &note, .max = NOTE_MAX_BYTES},
        {0},
    };
    json_auto_t *body = *error ? NULL : request_fields(request, fields, error);
    return body ? service_review(
                      request->service,
                      &(struct review){flag, submission, (enum decision)decision, note, &request->token},
                      error)
                : NULL;
}

json_t *post_flag_review(struct request *request, GError **error)
{
    int64_t id = request_number(request, error);
    json_auto_t *decided = review(request, id, -1, error);
    for (size_t i = 0; i < json_array_size(decided); i++)
        if (get_integer(json_array_get(decided, i), "id") == id)
            return json_incref(json_array_get(decided, i));
    return NULL;
}

json_t *post_submission_review(struct request *request, GError **error)
{
    json_t *decided = review(request, -1, request_number(request, error), error);
    return decided ? json_pack("{so}", "flags", decided) : NULL;
}

json_t *get_review_queue(struct request *request, GError **error)
{
    struct page page = {0};
    return request_page(request, NULL, 0, &page, error)
               ? rankings_review_queue(request->service->store, &page, error)
               : NULL;
}
