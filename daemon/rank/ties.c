#include "daemon/rank/ties.h"

void ties_rank(struct placing *entries, size_t count)
{
    for (size_t i = 0, leader = 0; i < count; i++) {
        if (entries[i].reach > entries[leader].high)
            leader = i;
        entries[i].rank = (int64_t)leader + 1;
    }
}
