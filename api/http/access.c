#include "api/http/access.h"

bool token_sees_secrets(const struct token *viewer)
{
    return viewer->role == ROLE_GRADER || viewer->role == ROLE_ADMIN;
}

bool token_sees_source(const struct token *viewer, const struct submission *submission)
{
    return token_sees_secrets(viewer) || submission->token == viewer->id;
}

struct submission submission_for_viewer(struct db *db, int64_t id, const struct token *viewer)
{
    struct submission submission = submissions_get(db, id);
    /* One that belongs to no problem holds nothing but its sender's own input and output. */
    if (!submission.problem && !token_sees_source(viewer, &submission))
        db_fail(db, ERROR_NOT_FOUND, "there is no submission %" PRId64, id);
    return submission;
}
