/* A language is offered once its toolchain has compiled and run a test program inside the sandbox. The test
 * is made when the language is first asked for, so that start-up does not wait for it. */
#pragma once

#include "daemon/judge/judge.h"

struct toolchain {
    const struct language *language;
    char *version;
    char *fault; /* why it is not offered, or NULL */
};

/* The result belongs to the judge. Fails only if the test itself could not be made. */
const struct toolchain *toolchain_get(struct judge *judge, const struct language *language, GError **error);
/* ERROR_INVALID for a language that is unknown or not offered. */
const struct toolchain *toolchain_require(struct judge *judge, const char *id, GError **error);
void toolchain_free(struct toolchain *toolchain);

/* As GET /v1/languages shows it. */
json_t *toolchain_describe(const struct toolchain *toolchain);
/* Tests them all, and describes those that pass, by id. */
json_t *toolchains_offered(struct judge *judge);
