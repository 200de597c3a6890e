/* Spends equal time on heap blocks of every origin. Each allocating line has a tag in a comment.
 * The first argument chooses the case. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/spin.h"

/* A locked instruction is slow, so nearly every sample falls on it. */
#define USE(block, seconds)                                                  \
    for (double end = thread_seconds() + (seconds); thread_seconds() < end;) \
        for (int turn = 0; turn < 5000; turn++)                              \
    __atomic_fetch_add((char *)(block), 1, __ATOMIC_SEQ_CST)

static KEEP void use(void *block) {
    USE(block, 0.08);
}

static KEEP void use_even(void *block, double seconds) {
    USE(block, seconds);
}

static KEEP void use_odd(void *block, double seconds) {
    USE(block, seconds);
}

static void *map(size_t size, int sharing) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0); /* mmap */
}

static void origins(void) {
    use(malloc(24));                  /* malloc */
    char *zeros = calloc(1000, 1000); /* calloc */
    use(zeros + 999999);
    void *volatile small = malloc(8);
    char *grown = realloc(small, 5000); /* realloc */
    use(grown + 4000);
    use(aligned_alloc(64, 64)); /* aligned_alloc */
    void *block;
    if (posix_memalign(&block, 4096, 100) == 0) /* posix_memalign */
        use(block);
    use(strdup("text")); /* strdup */
    char *pages = map(3 << 12, MAP_PRIVATE);
    munmap(pages, 1 << 12);
    use(pages + (2 << 12));
}

/* Far more blocks than can be logged. */
static void storm(long count) {
    while (count--) {
        void *volatile block = malloc(200); /* storm */
        free(block);
    }
}

static void crowd(void) {
    enum { COUNT = 200000 };
    static char *plain[COUNT], *copies[COUNT];
    for (int i = 0; i < COUNT; i++) {
        plain[i] = malloc(1 + i % 100); /* crowd */
        copies[i] = strdup("text");     /* copies */
    }
    use_even(plain[COUNT - 1] + 99, 0.2);
    use_odd(copies[COUNT - 1], 0.2);
    usleep(200000);
}

/* Sizes on each side of what one entry of the shadow holds, where longer blocks lay before. */
static void sizes(void) {
    enum { COUNT = 6, OLD_COUNT = 400 };
    static const size_t bytes[COUNT] = {1, 125, 126, 127, 128, 16383};
    static char *old[OLD_COUNT], *even[COUNT], *odd[COUNT];
    storm(100000);
    for (int i = 0; i < OLD_COUNT; i++)
        old[i] = malloc(1100);
    for (int i = 0; i < OLD_COUNT; i++)
        free(old[i]);
    for (int i = 0; i < COUNT; i++) {
        even[i] = malloc(bytes[i]); /* even size */
        odd[i] = malloc(bytes[i]);  /* odd size */
    }
    usleep(100000);
    for (int i = 0; i < COUNT; i++) {
        use_even(even[i] + bytes[i] - 1, 0.05);
        use_odd(odd[i], 0.05);
    }
    usleep(200000);
}

static void lives(void) {
    char *kept = malloc(1 << 20); /* kept */
    use_even(kept, 0.2);
    char *brief = malloc(1 << 20); /* brief */
    use_odd(brief, 0.2);
    free(brief);
    use_even(kept, 0.2);
}

enum { NEIGHBOURS = 4 };

static void *renew(void *argument) {
    void *volatile *blocks = argument;
    for (double stop = thread_seconds() + 0.4; thread_seconds() < stop;)
        for (int turn = 0; turn < 50000; turn++) {
            free(blocks[turn % NEIGHBOURS]);
            blocks[turn % NEIGHBOURS] = malloc(248);
        }
    return NULL;
}

/* Two threads reuse blocks that lie side by side: they share no line, but their entries do. */
static void neighbours(void) {
    static _Alignas(128) void *blocks[2][16];
    for (int i = 0; i < 2 * NEIGHBOURS; i++)
        blocks[i % 2][i / 2] = malloc(248);
    pthread_t other;
    pthread_create(&other, NULL, renew, blocks[0]);
    renew(blocks[1]);
    pthread_join(other, NULL);
}

/* Two lines get the same memory in turn. */
static void reuse(double seconds, long noise) {
    for (double stop = thread_seconds() + 0.6; thread_seconds() < stop;) {
        storm(noise);
        char *even = malloc(200); /* even */
        use_even(even, seconds);
        free(even);
        storm(noise);
        char *odd = malloc(200); /* odd */
        use_odd(odd, seconds);
        free(odd);
    }
}

static void inherited(void) {
    char *small = malloc(40);      /* small before fork */
    char *large = malloc(1 << 20); /* large before fork */
    if (fork() == 0) {
        use_even(small, 0.2);
        use_odd(large + 100000, 0.2);
        usleep(200000);
        _exit(0);
    }
    free(small);
    free(large);
    wait(NULL);
}

static void *go_on_alone(void *unused) {
    usleep(100000);
    crowd();
    return unused;
}

static void remapped(void) {
    char *pages = map(1 << 12, MAP_PRIVATE);
    use_even(mremap(pages, 1 << 12, 1 << 20, MREMAP_MAYMOVE), 0.1); /* mremap */
    int fd = memfd_create("index", 0);
    if (ftruncate(fd, 2 << 12) != 0)
        exit(1);
    char *file = mmap(NULL, 2 << 12, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    use_odd(mremap(file, 2 << 12, 1 << 12, 0), 0.1);
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "origins") == 0)
        origins();
    else if (strcmp(name, "crowd") == 0)
        crowd();
    else if (strcmp(name, "sizes") == 0)
        sizes();
    else if (strcmp(name, "lives") == 0)
        lives();
    else if (strcmp(name, "neighbours") == 0)
        neighbours();
    else if (strcmp(name, "reuse") == 0)
        reuse(0.001, 0);
    else if (strcmp(name, "reuse-in-storm") == 0) {
        reuse(0.0002, 5000);
        reuse(0.04, 50000);
    } else if (strcmp(name, "fork") == 0)
        inherited();
    else if (strcmp(name, "mremap") == 0)
        remapped();
    else if (strcmp(name, "without-main") == 0) {
        pthread_create(&(pthread_t){0}, NULL, go_on_alone, NULL);
        pthread_exit(NULL);
    }
    return 0;
}
