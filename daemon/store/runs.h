/* The rows of runs, and the output that is kept of some. */
#pragma once

#include "daemon/rank/run.h"
#include "daemon/store/store.h"

/* The id for the next run that is inserted. */
int64_t runs_next_id(struct db *db);
/* Stores the run under its id, with its streams but not its flags. */
void runs_insert(struct db *db, int64_t judging, const struct run *run);
/* Marks the runs with these ids as the judging's scored ones. */
void runs_set_scored(struct db *db, int64_t judging, const GArray *ids);
void runs_set_ruling(struct db *db, int64_t id, enum ruling ruling);
/* Discards those of the judging's first repeats that passed the same test as that run, and are not scored. */
void runs_discard_unscored(struct db *db, int64_t judging, int64_t run);
/* Deletes the judging's runs of every settling session but these two. Runs with a flag stay. */
void runs_prune_sessions(struct db *db, int64_t judging, int64_t kept, int64_t also_kept);
int64_t runs_last_id(struct db *db, int64_t judging);

/* Goes through a judging's runs with an id above `after`, in the order in which they were made:
 *
 *     for (struct row row = runs_select(db, judging, 0); runs_next(&row, &run); run_clear(&run))
 *
 * The runs come without their flags and streams. */
struct row runs_select(struct db *db, int64_t judging, int64_t after);
bool runs_next(struct row *row, struct run *ret_run);
/* The newest runs of any judging that were long enough to judge the machine by, oldest first. */
struct row runs_select_recent(struct db *db);
int64_t runs_test_index(struct db *db, int64_t id);

enum stream { STREAM_OUTPUT, STREAM_ERRORS };

/* The start of what a run wrote to a stream. NULL if it wrote nothing, or nothing was kept. */
GBytes *runs_stream(struct db *db, int64_t id, enum stream stream, int64_t size_max);
