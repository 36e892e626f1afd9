/* Bound by unpredictable branches: the longest Collatz sequence. */
#include <stdint.h>
#include <stdio.h>

int main(void)
{
    int longest = 0;
    for (uint64_t start = 1; start < 400000; start++) {
        int steps = 0;
        for (uint64_t n = start; n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
        longest = steps > longest ? steps : longest;
    }
    puts(longest == 42 ? "unlikely" : "done");
    return 0;
}
