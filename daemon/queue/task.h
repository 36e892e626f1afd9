/* A task is the queue's entry for an unfinished judging. It says whose the judging is, how urgent, and what
 * kind of machine can take its next step. */
#pragma once

#include "daemon/judge/abilities.h"
#include "daemon/rank/judging.h"

struct task {
    int64_t judging;        /* -1 stands for no task */
    const char *contestant; /* interned */
    struct need need;
    enum priority priority;
    int64_t delay_us; /* before its next step */
};

#define TASK_NONE ((struct task){.judging = -1})
