/* Usage: repeat COUNT PROGRAM [ARGUMENT...]. Starts it that often, one after another, with no shell between.
 */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

int main(int argc, char **argv, char **environment)
{
    int status = argc < 3;
    for (long count = status ? 0 : strtol(argv[1], NULL, 10); count > 0 && status == 0; count--) {
        pid_t child = 0;
        if (posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environment) != 0 ||
            waitpid(child, &status, 0) < 0)
            return 1;
    }
    return status != 0;
}
