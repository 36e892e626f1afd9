/* The launcher's errors: a negative errno, and words for the step that failed. */
#pragma once

/* Records the step and returns `error`, a negative errno. */
int fail_with(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define fail(...) fail_with(-errno, __VA_ARGS__)

const char *failure_text(void);
