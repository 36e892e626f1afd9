/* Issue-bound: longest common subsequence by dynamic programming. */
#include "random.h"

#include <stdio.h>

#ifndef WORK_PERCENT
#define WORK_PERCENT 100
#endif

enum { COLUMNS = 4000, ROWS = 200 * WORK_PERCENT };
static int rows[2][COLUMNS + 1];
static char text[COLUMNS];

int main(void)
{
    for (int j = 0; j < COLUMNS; j++)
        text[j] = (char)(next() & 3);
    for (int i = 0; i < ROWS; i++) {
        int *above = rows[i & 1], *row = rows[~i & 1];
        char letter = (char)(next() & 3);
        for (int j = 0; j < COLUMNS; j++) {
            int skip = above[j + 1] > row[j] ? above[j + 1] : row[j];
            int take = above[j] + (letter == text[j]);
            row[j + 1] = take > skip ? take : skip;
        }
    }
    puts(rows[0][COLUMNS] == 42 ? "unlikely" : "done");
    return 0;
}
