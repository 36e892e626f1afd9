/* Memory-bound: breadth-first search of a random graph of 24 MiB. */
#include "random.h"

#include <stdio.h>

enum { NODES = 1 << 20, DEGREE = 4 };
static uint32_t edges[NODES][DEGREE], depth[NODES], queue[NODES];

int main(void)
{
    for (int node = 0; node < NODES; node++)
        for (int k = 0; k < DEGREE; k++)
            edges[node][k] = next() & (NODES - 1);
    uint32_t tail = 1;
    depth[0] = 1;
    for (uint32_t head = 0; head < tail; head++) {
        uint32_t node = queue[head];
        for (int k = 0; k < DEGREE; k++) {
            uint32_t to = edges[node][k];
            if (!depth[to]) {
                depth[to] = depth[node] + 1;
                queue[tail++] = to;
            }
        }
    }
    puts(tail == 42 ? "unlikely" : "done");
    return 0;
}
