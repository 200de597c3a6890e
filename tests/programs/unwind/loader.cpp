// `loader turns A B` runs each library in turn, unloading it before the next, and prints where it
// lay. `loader storm A B` has threads throw exceptions and load both, over and over.
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <stdexcept>
#include <thread>

#include "tests/programs/spin.h"

using Entry = void (*)(double);

KEEP static void *visit(const char *path, double seconds) {
    void *library = dlopen(path, RTLD_NOW);
    Entry entry = *static_cast<Entry *>(dlsym(library, "entry"));
    entry(seconds);
    dlclose(library);
    return reinterpret_cast<void *>(entry);
}

KEEP static void fail(int levels) {
    if (levels > 0)
        fail(levels - 1);
    else if (levels == 0)
        throw std::runtime_error("expected");
}

KEEP static void storm(const char *path) {
    while (thread_seconds() < 0.5) {
        visit(path, 0);
        for (int turn = 0; turn < 10; turn++)
            try {
                fail(turn);
            } catch (const std::runtime_error &) {
                continue;
            }
    }
}

int main(int argc, char **argv) try {
    if (argc < 4)
        return 2;
    if (std::strcmp(argv[1], "storm") == 0) {
        std::thread first(storm, argv[2]), second(storm, argv[3]);
        first.join();
        second.join();
        return 0;
    }
    for (int turn = 0; turn < 4; turn++)
        std::printf("%p\n", visit(argv[2 + turn % 2], 0.1));
} catch (...) {
    return 1;
}
