#include "daemon/rank/ranking.h"

#include <math.h>

/* Sums of the same points in another order differ in their last bits. */
#define POINTS_UNIT 1e-9

int entry_compare(const void *a, const void *b)
{
    const struct entry *first = a, *second = b;
    if (first->value != second->value)
        return first->value < second->value ? -1 : 1;
    return (first->submission > second->submission) - (first->submission < second->submission);
}

static bool passes(const struct entry *entry, const struct ranking_filter *filter)
{
    return entry->created_us >= filter->from_us && entry->created_us <= filter->until_us &&
           (!filter->language || entry->language == filter->language);
}

/* A copy is no second chance, unless what it copies falls outside the filter. */
static bool is_second_chance(const struct entry *entry, const struct ranking_filter *filter)
{
    return entry->copied_us >= filter->from_us;
}

struct ranking *ranking_make(const GArray *entries, const struct ranking_filter *filter,
                             size_t contestant_count)
{
    struct ranking *ranking = g_atomic_rc_box_new(struct ranking);
    *ranking = (struct ranking){*filter, g_array_new(false, false, sizeof(struct placing)), 0,
                                contestant_count, g_new0(guint32, contestant_count)};
    const struct entry *leader = NULL;
    int64_t rank = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (!passes(entry, filter))
            continue;
        ranking->left_out += entry->stale;
        guint32 *best = &ranking->best[entry->contestant->index];
        if (entry->stale || (!filter->all && (*best || is_second_chance(entry, filter))))
            continue;
        if (!leader || !interval_ties(&leader->interval, &entry->interval)) {
            leader = entry;
            rank = ranking->placings->len + 1;
        }
        struct placing placing = {entry->submission, entry->judging, entry->value, entry->contestant, rank};
        g_array_append_val(ranking->placings, placing);
        *best = *best ? *best : ranking->placings->len;
    }
    return ranking;
}

static void ranking_clear(void *pointer)
{
    struct ranking *ranking = pointer;
    g_array_unref(ranking->placings);
    g_free(ranking->best);
}

void ranking_unref(struct ranking *ranking)
{
    g_atomic_rc_box_release_full(ranking, ranking_clear);
}

bool ranking_is_tied(const struct ranking *ranking, size_t index)
{
    const struct placing *placing = placing_at(ranking, index);
    return placing->rank != (int64_t)index + 1 ||
           (index + 1 < ranking->placings->len && placing[1].rank == placing->rank);
}

const struct placing *ranking_find(const struct ranking *ranking, const struct contestant *contestant)
{
    bool placed =
        contestant && contestant->index < ranking->contestant_count && ranking->best[contestant->index];
    return placed ? placing_at(ranking, ranking->best[contestant->index] - 1) : NULL;
}

double ranking_points(const struct ranking *ranking, const struct placing *placing)
{
    if (placing->rank == 1)
        return 1;
    return (double)placing_at(ranking, 0)->value / (double)placing_at(ranking, placing->rank - 1)->value;
}

static int by_points(const void *a, const void *b)
{
    const struct standing *first = a, *second = b;
    if (first->points != second->points)
        return first->points > second->points ? -1 : 1;
    return strcmp(first->contestant->name, second->contestant->name);
}

GArray *standings_make(const GPtrArray *rankings, size_t contestant_count)
{
    g_autofree struct standing *totals = g_new0(struct standing, contestant_count + 1);
    for (guint i = 0; i < rankings->len; i++) {
        const struct ranking *ranking = rankings->pdata[i];
        for (guint j = 0; j < ranking->placings->len; j++) {
            const struct placing *placing = placing_at(ranking, j);
            totals[placing->contestant->index].contestant = placing->contestant;
            totals[placing->contestant->index].points +=
                round(ranking_points(ranking, placing) / POINTS_UNIT);
        }
    }
    GArray *standings = g_array_new(false, false, sizeof(struct standing));
    for (size_t i = 0; i < contestant_count; i++) {
        totals[i].points *= POINTS_UNIT;
        if (totals[i].contestant)
            g_array_append_val(standings, totals[i]);
    }
    g_array_sort(standings, by_points);
    struct standing *sorted = (struct standing *)standings->data;
    for (guint i = 0; i < standings->len; i++)
        sorted[i].rank = i > 0 && sorted[i].points == sorted[i - 1].points ? sorted[i - 1].rank : i + 1;
    return standings;
}
