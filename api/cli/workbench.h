/* A sandbox and one measuring core, for the commands that need no daemon. Its temporary folder becomes
 * the working directory, so the user's files are opened first. */
#pragma once

#include "daemon/judge/measurement.h"

struct workbench {
    struct judge *judge;
    struct lane lane;
    char *folder;
};

bool workbench_open(struct workbench *bench, const struct config *config, GError **error);
void workbench_close(struct workbench *bench);
typedef struct workbench Workbench;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workbench, workbench_close)

/* Takes them all to their end, side by side. */
void workbench_measure(struct workbench *bench, const GPtrArray *measurements, const char *label);
