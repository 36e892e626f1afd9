/* A contest is a set of problems and the time in which submissions to them count. */
#pragma once

#include "daemon/store/store.h"

enum { CONTEST_PROBLEMS_MAX = 100 };

struct contest {
    json_t *problems; /* their ids */
    int64_t start_us, end_us;
    int64_t freeze_us, thaw_us; /* or -1 */
};

void contest_clear(struct contest *contest);
typedef struct contest Contest;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contest, contest_clear)

/* Returns it as contests_describe does, with "created". */
json_t *contests_put(struct db *db, const char *id, const char *name, const struct contest *contest);
struct contest contests_load(struct db *db, const char *id);
json_t *contests_describe(struct db *db, const char *id);
json_t *contests_list(struct db *db, const struct page *page);

/* The earliest moment at which a contest that is frozen now has frozen the problem, or -1. */
int64_t contests_frozen_since(struct db *db, const char *problem);
