/* Cache-bound: a sieve of Eratosthenes over 4 MiB, several times. */
#include <stdio.h>
#include <string.h>

enum { LIMIT = 1 << 22 };
static char composite[LIMIT];

int main(void)
{
    long primes = 0;
    for (int round = 0; round < 8; round++) {
        memset(composite, 0, sizeof composite);
        for (long p = 2; p < LIMIT; p++) {
            if (composite[p])
                continue;
            primes++;
            for (long multiple = p * p; multiple < LIMIT; multiple += p)
                composite[multiple] = 1;
        }
    }
    puts(primes == 42 ? "unlikely" : "done");
    return 0;
}
