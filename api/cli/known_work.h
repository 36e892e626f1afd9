/* Judges programs whose counts are known, through the whole path, and says which figures agreed. */
#pragma once

#include "api/cli/local_runner.h"

/* Appends a struct host_check for each figure. Returns the runs as JSON, by program, for a bug report. */
json_t *known_work_check(struct local_runner *runner, GPtrArray *checks);
