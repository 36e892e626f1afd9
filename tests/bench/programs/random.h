/* The programs' shared generator. The benchmark pastes it in place of the include. */
#include <stdint.h>

static inline uint64_t next(void)
{
    static uint64_t state = 88172645463325252ULL;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}
