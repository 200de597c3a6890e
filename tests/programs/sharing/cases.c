/* Cachelines whose sharing is known by construction: `cases NAME`. */
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/sharing/pair.h"

#ifdef __clang__
#define UNOPTIMISED __attribute__((optnone, noinline))
#else
#define UNOPTIMISED __attribute__((optimize("O0"), noinline))
#endif

static struct {
    volatile long sent, received;
} traffic OWN_LINE;

KEEP static void send_all(void) {
    REPEAT traffic.sent++;
}

KEEP static void receive_all(void) {
    REPEAT traffic.received++;
}

static void fields(int side) {
    (side ? receive_all : send_all)();
}

static struct {
    pthread_spinlock_t lock;
    int entries;
} shards[2] OWN_LINE;

static void locks(int side) {
    pthread_spin_init(&shards[side].lock, PTHREAD_PROCESS_PRIVATE);
    REPEAT {
        pthread_spin_lock(&shards[side].lock);
        shards[side].entries++;
        pthread_spin_unlock(&shards[side].lock);
    }
}

static volatile char flags[64] OWN_LINE;

static void bytes(int side) {
    REPEAT flags[61 + side]++;
}

/* The pointer lies below the stack pointer, and the load overwrites its only other copy: no sample
 * can tell its address. */
UNOPTIMISED static int read_unseen(const volatile int *cell) {
    int sum = 0;
    for (int i = 0; i < 1000; i++)
        sum |= *cell;
    return sum;
}

static volatile int halves[16] OWN_LINE;

static void read_beside_writer(int side, int cell) {
    if (side)
        REPEAT halves[13]++;
    else
        for (double stop = thread_seconds() + WORK_SECONDS; thread_seconds() < stop;)
            for (int i = 0; i < 20; i++)
                read_unseen(&halves[cell]);
}

static void unseen_neighbour(int side) {
    read_beside_writer(side, 12);
}

static void unseen_reader(int side) {
    read_beside_writer(side, 13);
}

static struct {
    volatile unsigned long multiplier, spare[5], progress;
} settings OWN_LINE;

static void rare_writer(int side) {
    unsigned long state = 1;
    REPEAT {
        state = state * settings.multiplier + turn;
        if (side && turn % 40 == 0)
            settings.progress = state;
    }
}

static volatile long slots[8] OWN_LINE;

/* One thread also looks at the other's slot now and then. */
static void glance(int side) {
    REPEAT {
        slots[side]++;
        if (!side && turn % 5000 == 0)
            (void)slots[1];
    }
}

static volatile long *cells[2];

KEEP static void count(int side) {
    volatile long *cell = cells[side];
    REPEAT++ *cell;
}

static void on_stack(void) {
    volatile long counters[2] OWN_LINE = {0};
    cells[0] = &counters[0];
    cells[1] = &counters[1];
    run_pair(count);
    cells[0] = cells[1] = NULL;
}

enum { BLOCK_COUNT = 16 };

static void count_in_neighbours(long **blocks) {
    for (int i = 1; i < BLOCK_COUNT; i++)
        if ((size_t)blocks[i - 1] / 64 == (size_t)blocks[i] / 64) {
            cells[0] = blocks[i - 1];
            cells[1] = blocks[i];
        }
    run_pair(count);
}

KEEP static void small_blocks(void) {
    long *blocks[BLOCK_COUNT];
    for (int i = 0; i < BLOCK_COUNT; i++)
        blocks[i] = calloc(1, sizeof(long));
    count_in_neighbours(blocks);
}

/* The agent does not see glibc's allocator being called by this name. */
void *unseen_calloc(size_t count, size_t size) __asm__("__libc_calloc");

KEEP static void half_named(void) {
    long *blocks[BLOCK_COUNT];
    for (int i = 0; i < BLOCK_COUNT; i += 2) {
        blocks[i] = calloc(2, sizeof(long));
        blocks[i + 1] = unseen_calloc(2, sizeof(long));
    }
    count_in_neighbours(blocks);
}

typedef struct {
    long balance, fees;
} Account;

KEEP static void typed_block(void) {
    Account *accounts = aligned_alloc(64, 4 * sizeof *accounts);
    cells[0] = &accounts[0].fees;
    cells[1] = &accounts[1].balance;
    *cells[0] = *cells[1] = 0;
    run_pair(count);
    free(accounts);
}

static void two_processes(int sharing) {
    int fd = memfd_create("counters", 0);
    if (ftruncate(fd, 4096) != 0)
        exit(1);
    long *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, sharing, fd, 0);
    int side = fork() == 0;
    /* The child reaches the same memory by another address. */
    if (side && sharing == MAP_SHARED)
        page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, sharing, fd, 0);
    cells[side] = page + side;
    take_cpu(side);
    count(side);
    wait(NULL);
}

static void shared_mapping(void) {
    two_processes(MAP_SHARED);
}

static void private_mapping(void) {
    two_processes(MAP_PRIVATE);
}

static struct {
    pthread_mutex_t mutex;
    long total;
} ledger OWN_LINE = {PTHREAD_MUTEX_INITIALIZER, 0};

static void one_mutex(int side) {
    REPEAT {
        pthread_mutex_lock(&ledger.mutex);
        ledger.total += side;
        pthread_mutex_unlock(&ledger.mutex);
    }
}

static atomic_int bins[16] OWN_LINE;

static void histogram(int side) {
    unsigned state = side;
    REPEAT {
        state = state * 1664525 + 1013904223;
        bins[state >> 28]++;
    }
}

static atomic_int baton[32] OWN_LINE;

/* Turns much shorter than the time between two samples. */
static void short_turns(int side) {
    for (int round = 0; round < 1500; round++) {
        while (baton[0] != side)
            sched_yield();
        for (int i = 0; i < 200000; i++)
            slots[side]++;
        baton[0] = !side;
    }
}

static sem_t may_run[2];

static void take_turns(int side, void (*work)(int side)) {
    for (int round = 0; round < 12; round++) {
        sem_wait(&may_run[side]);
        work(side);
        sem_post(&may_run[!side]);
    }
}

static void fill_slot(int side) {
    REPEAT_FOR (0.015)
        slots[side]++;
}

static void long_turns(int side) {
    take_turns(side, fill_slot);
}

/* Each block is freed by the other thread, which then gets it again from its own cache. */
static void use_block(int side) {
    free((void *)cells[0]);
    volatile long *block = cells[0] = malloc(2 * sizeof(long));
    REPEAT_FOR (0.015)
        block[side] = turn;
}

static void reused(int side) {
    take_turns(side, use_block);
}

static pthread_barrier_t phase OWN_LINE;

/* Both read, but only while neither writes. */
static void phases(int side) {
    for (int round = 0; round < 30; round++) {
        if (!side)
            fill_slot(0);
        pthread_barrier_wait(&phase);
        REPEAT_FOR (0.015)
            (void)slots[0];
        pthread_barrier_wait(&phase);
    }
}

static void cold(int side) {
    volatile long own OWN_LINE = 0;
    for (int round = 0; round < 100; round++) {
        REPEAT_FOR (WORK_SECONDS / 100)
            own++;
        slots[side] += own;
    }
}

/* The stores to a slot draw next to no samples: the waits fall on those to the row. */
KEEP static void fill_rows(volatile long *slot, unsigned length) {
    volatile long row[64];
    REPEAT_FOR (WORK_SECONDS) {
        for (unsigned i = 0; i < length; i++)
            row[i] = turn;
        *slot = row[0];
    }
}

static void write_only(int side) {
    fill_rows(&slots[side], 50);
}

static void write_only_apart(int side) {
    fill_rows(side ? &slots[0] : &traffic.sent, 50);
}

static void write_only_visited(int side) {
    if (side)
        fill_rows(&slots[0], 50);
    else
        REPEAT if (turn % 10000 == 0)(void) slots[7];
}

/* The loop has a store to the line that both threads read, but never makes it. */
static void store_not_made(int side) {
    REPEAT if (slots[2 + side]) slots[side] = turn;
}

static void one_cpu(void) {
    take_cpu(0);
    run_pair(fields);
}

static void barriers(void) {
    double stop = thread_seconds() + WORK_SECONDS;
    volatile int done OWN_LINE = 0;
#pragma omp parallel num_threads(2)
    while (!done) {
        for (int i = 0; i < 50; i++) {
#pragma omp barrier
        }
#pragma omp masked
        done = thread_seconds() > stop;
#pragma omp barrier
    }
}

#define PAIR(name) {#name, name, NULL}
#define WHOLE(name) {#name, NULL, name}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*work)(int side);
        void (*run)(void);
    } cases[] = {
        PAIR(fields),
        PAIR(locks),
        PAIR(bytes),
        PAIR(unseen_neighbour),
        PAIR(unseen_reader),
        PAIR(rare_writer),
        PAIR(glance),
        WHOLE(on_stack),
        WHOLE(small_blocks),
        WHOLE(half_named),
        WHOLE(typed_block),
        WHOLE(shared_mapping),
        WHOLE(private_mapping),
        PAIR(one_mutex),
        PAIR(histogram),
        PAIR(short_turns),
        PAIR(long_turns),
        PAIR(reused),
        PAIR(phases),
        PAIR(cold),
        PAIR(write_only),
        PAIR(write_only_apart),
        PAIR(write_only_visited),
        PAIR(store_not_made),
        WHOLE(one_cpu),
        WHOLE(barriers),
    };
    sem_init(&may_run[0], 0, 1);
    sem_init(&may_run[1], 0, 0);
    pthread_barrier_init(&phase, NULL, 2);
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].work ? run_pair(cases[i].work) : cases[i].run();
            return 0;
        }
    return 2;
}
