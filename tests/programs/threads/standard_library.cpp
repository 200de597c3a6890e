// Waits through the C++ library, whose code is partly inlined and partly in libstdc++.
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "tests/programs/spin.h"

static std::mutex mutex;
static std::condition_variable changed;
static bool ready;
static constexpr std::chrono::milliseconds delay(150);

KEEP static void on_sleep() {
    std::this_thread::sleep_for(delay);
}

KEEP static void on_mutex() {
    std::lock_guard<std::mutex> guard(mutex);
}

KEEP static void on_condition() {
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait(lock, [] { return ready; });
}

KEEP static void on_join(std::thread &thread) {
    thread.join();
}

int main() {
    mutex.lock();
    std::thread thread([] {
        on_mutex();
        on_condition();
        on_sleep();
    });
    on_sleep();
    mutex.unlock();
    on_sleep();
    mutex.lock();
    ready = true;
    mutex.unlock();
    changed.notify_one();
    on_join(thread);
}
