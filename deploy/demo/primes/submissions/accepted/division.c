#include <stdio.h>

static int is_prime(int n)
{
    for (int divisor = 3; divisor * divisor <= n; divisor += 2)
        if (n % divisor == 0)
            return 0;
    return 1;
}

int main(void)
{
    int limit = 0;
    if (scanf("%d", &limit) != 1)
        return 1;
    int count = limit >= 2;
    for (int n = 3; n <= limit; n += 2)
        count += is_prime(n);
    printf("%d\n", count);
}
