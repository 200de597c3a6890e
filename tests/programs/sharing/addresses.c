/* Touches only the first 8 of every 24 bytes of its arrays, in many ways, so that a recorded
 * address can be checked. Each cell holds a pointer to one of the other bytes: an address that was
 * worked out from an overwritten register lands there. */
#include <stdint.h>

#include "tests/programs/spin.h"

enum { COUNT = 1 << 20, STEP = 40503 };

typedef struct {
    volatile uintptr_t used;
    uintptr_t unused[2];
} Cell;

Cell indexed[COUNT], walked[COUNT], stored[COUNT], locked[COUNT];
volatile uintptr_t sink;

#define FOR_A_WHILE for (double stop = thread_seconds() + 0.15; thread_seconds() < stop;)

KEEP static void read_indexed(void) {
    uintptr_t sum = 0;
    FOR_A_WHILE for (unsigned i = 0; i < COUNT; i++) sum += indexed[i * STEP % COUNT].used;
    sink = sum;
}

KEEP static void read_walked(const Cell *cells) {
    uintptr_t sum = 0;
    FOR_A_WHILE for (unsigned start = 0; start < 64; start++) for (const Cell *cell = cells + start;
                                                                   cell < cells + COUNT; cell += 64)
        sum ^= cell->used;
    sink = sum;
}

KEEP static void store(Cell *cells) {
    FOR_A_WHILE for (unsigned i = 0; i < COUNT; i++) cells[i * STEP % COUNT].used = i;
}

KEEP static void add_locked(Cell *cells) {
    FOR_A_WHILE for (unsigned i = 0; i < COUNT; i++)
        __sync_fetch_and_add(&cells[i * STEP % COUNT].used, 1);
}

int main(void) {
    for (unsigned i = 0; i < COUNT; i++) {
        indexed[i].used = (uintptr_t)indexed[i].unused;
        walked[i].used = (uintptr_t)walked[i].unused;
    }
    read_indexed();
    read_walked(walked);
    store(stored);
    add_locked(locked);
}
