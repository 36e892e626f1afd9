/* Floating point: products of matrices that fit the second-level cache. */
#include "random.h"

#include <stdio.h>

enum { SIDE = 128 };
static double a[SIDE][SIDE], b[SIDE][SIDE], product[SIDE][SIDE];

int main(void)
{
    for (int i = 0; i < SIDE * SIDE; i++) {
        a[i / SIDE][i % SIDE] = (double)(next() & 255);
        b[i / SIDE][i % SIDE] = (double)(next() & 255);
    }
    for (int round = 0; round < 200; round++)
        for (int i = 0; i < SIDE; i++)
            for (int k = 0; k < SIDE; k++)
                for (int j = 0; j < SIDE; j++)
                    product[i][j] += a[i][k] * b[k][j];
    puts(product[3][5] == 42 ? "unlikely" : "done");
    return 0;
}
