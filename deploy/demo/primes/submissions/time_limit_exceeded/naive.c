#include <stdio.h>

int main(void)
{
    int limit = 0, count = 0;
    if (scanf("%d", &limit) != 1)
        return 1;
    for (int n = 2; n <= limit; n++) {
        int divisor = 2;
        while (n % divisor != 0)
            divisor++;
        count += divisor == n;
    }
    printf("%d\n", count);
}
