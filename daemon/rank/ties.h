/* A tie group is its leader and the entries after it that cannot be told from that leader. Ties do not
 * chain: an entry that is close only to the group's last member starts a new group. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct placing {
    int64_t submission, judging, value, reach, high;
    const char *contestant;
    int64_t rank; /* one more than the number of entries in better groups */
};

/* Ranks entries that are sorted by value. */
void ties_rank(struct placing *entries, size_t count);
