/* ping_pong PAIRS SECONDS: pairs of threads hand a turn back and forth as fast as they can. Prints
 * how many turns there were. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/programs/threads/timed.h"

typedef struct {
    sem_t there, back;
    pthread_t server, returner;
    long turns;
    atomic_bool done;
} Pair;

static double end_seconds;

KEEP static void *serve(void *argument) {
    Pair *pair = argument;
    while (!pair->done) {
        pair->done = wall_seconds() > end_seconds;
        pair->turns++;
        sem_post(&pair->there);
        sem_wait(&pair->back);
    }
    return NULL;
}

KEEP static void *return_turn(void *argument) {
    Pair *pair = argument;
    for (int done = 0; !done; sem_post(&pair->back)) {
        sem_wait(&pair->there);
        done = pair->done;
    }
    return NULL;
}

int main(int argc, char **argv) {
    static Pair pairs[1000];
    if (argc != 3 || atoi(argv[1]) > 1000)
        return 2;
    Pair *end = pairs + atoi(argv[1]);
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 1 << 18);
    end_seconds = wall_seconds() + atof(argv[2]);
    for (Pair *pair = pairs; pair < end; pair++) {
        sem_init(&pair->there, 0, 0);
        sem_init(&pair->back, 0, 0);
        if (pthread_create(&pair->server, &small_stack, serve, pair) ||
            pthread_create(&pair->returner, &small_stack, return_turn, pair))
            return 1;
    }
    long turns = 0;
    for (Pair *pair = pairs; pair < end; pair++) {
        pthread_join(pair->server, NULL);
        pthread_join(pair->returner, NULL);
        turns += pair->turns;
    }
    printf("turns %ld\n", turns);
}
