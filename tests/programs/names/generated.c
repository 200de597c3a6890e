/* Runs a copy of a function from anonymous memory, and lists it as a JIT compiler does. Prints the
 * path of that list. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/programs/spin.h"

enum { CODE_BYTES = 64 };

static KEEP void count_down(unsigned turns) {
    while (turns--)
        __asm__ volatile("");
}

int main(void) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    void *code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return 1;
    FILE *map = fopen(path, "w");
    if (!map)
        return 1;
    memcpy(code, (const void *)count_down, CODE_BYTES);
    fprintf(map, "%lx %x script: hot loop\n", (unsigned long)code, CODE_BYTES);
    fclose(map);
    puts(path);
    for (double end = thread_seconds() + 0.2; thread_seconds() < end;)
        ((void (*)(unsigned))code)(1000000);
    return 0;
}
