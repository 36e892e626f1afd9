/* A noisy neighbour: streams through 256 MiB. With a seed, it works and rests in spells of up to 20 s. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { WORDS = 32 << 20, CHUNK = 1 << 17, LINE_WORDS = 8, SPELL_MAX_MS = 20000 };
static volatile long memory[WORDS];

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
    unsigned seed = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) + (unsigned)getpid() : 0;
    for (long at = 0;;) {
        for (long until_ms = now_ms() + rand_r(&seed) % SPELL_MAX_MS; now_ms() < until_ms;
             at = (at + CHUNK) % WORDS)
            for (long i = 0; i < CHUNK; i += LINE_WORDS)
                memory[at + i]++;
        if (argc > 1)
            usleep((unsigned)(rand_r(&seed) % SPELL_MAX_MS) * 1000);
    }
}
