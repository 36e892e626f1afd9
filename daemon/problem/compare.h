/* Comparing a program's output with the answer, in constant memory. */
#pragma once

#include "daemon/base/error.h"

#include <stdint.h>

/* The flags of the ICPC default output validator. A tolerance that is not given is negative. */
struct token_rules {
    bool case_sensitive, space_change_sensitive;
    double absolute_tolerance, relative_tolerance;
};

enum comparison { COMPARISON_FAILED = -1, COMPARISON_DIFFERENT, COMPARISON_SAME };
enum { DIFFERENCE_MAX = 200 };

bool token_rules_parse(const char *const *flags, struct token_rules *ret_rules, GError **error);

/* Both read regular files from their start. A difference is described in `difference`, which may
 * not be UTF-8; a failure to read sets errno. */
enum comparison tokens_compare(int output, int answer, const struct token_rules *rules,
                               char difference[DIFFERENCE_MAX]);
/* Judge0's rule: the same bytes, but for white space at the ends of lines and of the file. */
enum comparison lines_compare(int output, int answer, char difference[DIFFERENCE_MAX]);
