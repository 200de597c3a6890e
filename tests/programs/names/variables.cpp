// Variables and heap blocks whose names and types the tests know. It is built, and never run.
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <vector>

struct Base {
    long id;
};

struct Shard : Base {
    std::mutex lock;
    std::atomic<long> hits;
    unsigned low : 3, high : 9;
    static int count;
};

struct Point {
    long x, y;
};

struct Path {
    int length;
    Point *points;
};

int Shard::count;
Point *corners;
Path outline;

namespace store {
Shard shards[4];
int grid[2][300];
} // namespace store

namespace {
std::array<long, 8> totals;
}

__attribute__((noinline)) static void use(void *block) {
    __asm__ volatile("" : : "r"(block) : "memory");
}

__attribute__((noinline)) static void *checked(size_t size) {
    void *block = malloc(size);
    if (!block)
        abort();
    use(&totals);
    return block;
}

int main(int count, char **) {
    static long calls;
    use(&calls);
    corners = static_cast<Point *>(calloc(count, sizeof(Point)));
    use(nullptr);
    outline.points = static_cast<Point *>(checked(count * sizeof(Point)));
    use(nullptr);
    Path *local = static_cast<Path *>(calloc(count, sizeof(Path)));
    use(local);
    free(local);
    std::vector<Shard> shards(count);
    use(shards.data());
    return 0;
}
