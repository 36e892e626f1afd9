/* A failure in the launcher is a negative errno, and a text that names the step that failed. The text is
 * one static buffer, which the processes of a box share (see box.h). */
#pragma once

/* Records the step and returns `error`, a negative errno. */
int fail_with(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define fail(...) fail_with(-errno, __VA_ARGS__)

const char *failure_text(void);
