// Makes a known number of calls, from threads, recursion, exceptions, signals and a forked child.
#include <csignal>
#include <cstdio>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "tests/programs/spin.h"

static volatile long sink;

namespace work {
template <class Value> KEEP void shared(Value value) {
    sink = value;
}
} // namespace work

extern "C" {
KEEP long fibonacci(int n) {
    long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    sink = sum;
    return sum;
}

KEEP void thrower(int turn) {
    if (turn % 2)
        throw turn;
}

// Its call lies within the bytes that a patch replaces, and an exception passes through it.
KEEP void forwarder(int turn) {
    thrower(turn);
}

KEEP void on_signal(int number) {
    sink = number;
}

KEEP void in_child() {
    sink = 1;
}

KEEP void never() {
    sink = 2;
}
}

int main(int argc, char **) try {
    std::vector<std::thread> threads;
    threads.reserve(40);
    for (int i = 0; i < 40; i++)
        threads.emplace_back([] {
            for (long turn = 0; turn < 250000; turn++)
                work::shared(turn);
        });
    for (auto &thread : threads)
        thread.join();
    int caught = 0;
    std::signal(SIGUSR1, on_signal);
    for (int turn = 0; turn < 1000; turn++)
        try {
            std::raise(SIGUSR1);
            forwarder(turn);
        } catch (int) {
            caught++;
        }
    pid_t child = fork();
    for (int turn = 0; turn < 1000; turn++)
        in_child();
    if (!child)
        _exit(0);
    waitpid(child, nullptr, 0);
    if (argc > 1)
        never();
    std::printf("%ld %d\n", fibonacci(20), caught);
} catch (...) {
    return 1;
}
