#include <stdio.h>

static char composite[3000001];

int main(void)
{
    long limit = 0, count = 0;
    if (scanf("%ld", &limit) != 1)
        return 1;
    for (long n = 2; n <= limit; n++) {
        if (composite[n])
            continue;
        count++;
        for (long multiple = n * n; multiple <= limit; multiple += n)
            composite[multiple] = 1;
    }
    printf("%ld\n", count);
}
