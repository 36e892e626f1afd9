/* Recursion and mispredicted branches: the queens puzzle. */
#include <stdio.h>

enum { ALL = (1 << 13) - 1 };

// NOLINTNEXTLINE(misc-no-recursion)
static long place(unsigned columns, unsigned left, unsigned right)
{
    long found = columns == ALL;
    for (unsigned open = ALL & ~(columns | left | right); open; open &= open - 1) {
        unsigned bit = open & -open;
        found += place(columns | bit, (left | bit) << 1, (right | bit) >> 1);
    }
    return found;
}

int main(void)
{
    volatile unsigned none = 0;
    puts(place(none, 0, 0) + place(0, none, 1) == 42 ? "unlikely" : "done");
    return 0;
}
