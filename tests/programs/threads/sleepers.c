/* sleepers THREADS MILLISECONDS: each thread sleeps once. Prints a line when all have started. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/programs/spin.h"

KEEP static void *doze(void *milliseconds) {
    usleep(atoi(milliseconds) * 1000);
    return NULL;
}

int main(int argc, char **argv) {
    static pthread_t threads[2000];
    int count = argc == 3 ? atoi(argv[1]) : 0;
    if (count < 1 || count > 2000)
        return 2;
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, doze, argv[2]))
            return 1;
    puts("started");
    fflush(stdout);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
