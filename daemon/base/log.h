/* One line an event on standard error: a time, a name, and the facts as a JSON object. */
#pragma once

#include <stdbool.h>

/* The facts are given as for json_pack. */
void log_event(const char *event, const char *format, ...);
/* Commands that work without a daemon have their own output. */
void log_silence(void);
