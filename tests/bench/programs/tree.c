/* Bound by memory latency: random keys go into a binary search tree of 10 MiB. */
#include "random.h"

#include <stdio.h>

enum { COUNT = 400000 };
static struct node {
    uint64_t key;
    struct node *children[2];
} nodes[COUNT];

int main(void)
{
    struct node *root = NULL;
    long depths = 0;
    for (int i = 0; i < COUNT; i++) {
        struct node **place = &root;
        for (nodes[i].key = next(); *place; depths++)
            place = &(*place)->children[nodes[i].key > (*place)->key];
        *place = &nodes[i];
    }
    puts(depths == 42 ? "unlikely" : "done");
    return 0;
}
