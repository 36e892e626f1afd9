/* The rows of rejudges. Each groups the judgings that one request of an admin made. */
#pragma once

#include "daemon/store/store.h"

struct rejudge {
    int64_t id;
    const char *scope; /* the request as it was given, as JSON */
    const char *by;
    int64_t created_us;
    int64_t total, unfinished; /* submissions */
};

int64_t rejudges_insert(struct db *db, const char *scope, const char *by);
/* Fails the transaction with ERROR_NOT_FOUND if there is none. */
struct rejudge rejudges_get(struct db *db, int64_t id);
/* Of struct rejudge, newest first. */
GArray *rejudges_list(struct db *db, const struct page *page);
