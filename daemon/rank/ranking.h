/* From a problem's accepted submissions to a ranking.
 *
 * A tie group is its leader and the entries after it that cannot be told from that leader. Ties do not
 * chain: an entry that is close only to the group's last member starts a new group. */
#pragma once

#include "daemon/rank/score.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* There is one for each name, and their indexes are dense. */
struct contestant {
    size_t index;
    char name[];
};

struct entry {
    int64_t submission, judging, created_us;
    int64_t value;
    struct interval interval;
    const struct contestant *contestant;
    const char *language; /* interned */
    int64_t copied_us;    /* when the contestant last sent the same program before, or -1 */
    bool stale;           /* of another revision, machine class or method */
};

/* Zeroed and with `until_us` set, it keeps each contestant's best. */
struct ranking_filter {
    int64_t from_us, until_us;
    const char *language; /* interned, or NULL */
    bool all;
};

struct placing {
    int64_t submission, judging, value;
    const struct contestant *contestant;
    int64_t rank; /* one more than the number of entries in better groups */
};

/* It never changes, and is counted with g_atomic_rc_box. */
struct ranking {
    struct ranking_filter filter;
    GArray *placings;
    int64_t left_out; /* stale entries */
    size_t contestant_count;
    guint32 *best; /* by contestant: one more than the index of the best placing, or 0 */
};

int entry_compare(const void *a, const void *b);
/* `entries` are sorted. */
struct ranking *ranking_make(const GArray *entries, const struct ranking_filter *filter,
                             size_t contestant_count);
void ranking_unref(struct ranking *ranking);
typedef struct ranking Ranking;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_unref)

#define placing_at(ranking, index) (&g_array_index((ranking)->placings, struct placing, index))
/* Whether the placing at that index shares its rank. */
bool ranking_is_tied(const struct ranking *ranking, size_t index);
/* The contestant's best, or NULL. */
const struct placing *ranking_find(const struct ranking *ranking, const struct contestant *contestant);
/* The best figure divided by that of the placing's tie group, so that ties earn the same. */
double ranking_points(const struct ranking *ranking, const struct placing *placing);

struct standing {
    const struct contestant *contestant;
    double points;
    int64_t rank;
};

/* An array of struct standing, best first, from an array of rankings. */
GArray *standings_make(const GPtrArray *rankings, size_t contestant_count);
