/* An unfinished judging, as the queue sees it. */
#pragma once

#include "daemon/problem/problem.h"

enum priority { PRIORITY_FIRST_PASS, PRIORITY_REPEAT, PRIORITY_REJUDGE, PRIORITY_COUNT };

/* What a machine must have. The texts are interned, and NULL where anything will do. */
struct need {
    const char *machine_class, *language, *toolchain, *checker_language;
    enum metric metric;
};

struct task {
    int64_t judging;
    const char *contestant; /* interned */
    struct need need;
    enum priority priority;
    int64_t delay_us; /* before its next step */
};
