/* All that is kept of workers: which ones an admin has drained. */
#pragma once

#include "daemon/store/store.h"

bool workers_is_drained(struct db *db, const char *name);
void workers_set_drained(struct db *db, const char *name, bool drained);
