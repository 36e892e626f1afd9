/* Look-ups in a half-full hash table of 2 MiB, with linear probing. */
#include "random.h"

#include <stdio.h>

enum { BITS = 19, SIZE = 1 << BITS };
static uint32_t keys[SIZE];

int main(void)
{
    long found = 0;
    for (long i = 0; i < 6000000; i++) {
        uint32_t key = (uint32_t)(next() >> 40) + 1, at = key * 2654435761U >> (32 - BITS);
        while (keys[at] && keys[at] != key)
            at = (at + 1) % SIZE;
        found += keys[at] == key;
        if (i < SIZE / 2)
            keys[at] = key;
    }
    puts(found == 42 ? "unlikely" : "done");
    return 0;
}
