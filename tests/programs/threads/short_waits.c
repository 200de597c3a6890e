/* short_waits FIRST_US SECOND_US SECONDS: two functions take turns to sleep for a moment. They have
 * the same frame, so only their callers tell them apart. Prints how long each waited. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/programs/threads/timed.h"

KEEP static void first(unsigned microseconds) {
    usleep(microseconds);
}

KEEP static void second(unsigned microseconds) {
    usleep(microseconds);
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    double first_seconds = 0, second_seconds = 0;
    for (double end = wall_seconds() + atof(argv[3]); wall_seconds() < end;) {
        ADD_TIME(first_seconds, first(atoi(argv[1])));
        ADD_TIME(second_seconds, second(atoi(argv[2])));
    }
    printf("first %f\nsecond %f\n", first_seconds, second_seconds);
}
