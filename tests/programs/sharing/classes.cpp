// Sharing in C++ objects: `classes NAME`.
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "tests/programs/sharing/pair.h"

namespace net {
struct Counted {
    std::atomic<long> pushed;
};
struct Queue : Counted {
    std::atomic<long> popped;
};
Queue queue OWN_LINE;
} // namespace net

struct Tally {
    std::atomic<int> hits, misses;
};
struct alignas(64) PaddedTally : Tally {};

static Tally *chosen[2];

static void count(int side) {
    Tally *tally = chosen[side];
    REPEAT tally->misses++;
}

template <typename Element> KEEP static void count_in_vector() {
    std::vector<Element> tallies(8);
    // Of three neighbours, two have the same line.
    size_t first = reinterpret_cast<size_t>(&tallies[1]) % 64 ? 0 : 1;
    chosen[0] = &tallies[first];
    chosen[1] = &tallies[first + 1];
    run_pair(count);
}

static std::shared_ptr<int> owned OWN_LINE;

KEEP static void copy_pointer() {
    owned = std::make_shared<int>();
    run_pair([](int) { REPEAT std::shared_ptr<int> copy = owned; });
}

int main(int argc, char **argv) {
    std::string name = argc == 2 ? argv[1] : "";
    if (name == "members")
        run_pair([](int side) { REPEAT(side ? net::queue.popped : net::queue.pushed)++; });
    else if (name == "vector")
        count_in_vector<Tally>();
    else if (name == "padded_vector")
        count_in_vector<PaddedTally>();
    else if (name == "reference_count")
        copy_pointer();
    else
        return 2;
}
