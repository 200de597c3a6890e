// Spends equal time on blocks that the C++ library allocates for the tagged lines.
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "tests/programs/spin.h"

static KEEP void use(void *block) {
    for (double end = thread_seconds() + 0.1; thread_seconds() < end;)
        for (int turn = 0; turn < 5000; turn++)
            __atomic_fetch_add(static_cast<char *>(block), 1, __ATOMIC_SEQ_CST);
}

int main() {
    long *plain = new long[4]; /* new */
    use(plain);
    delete[] plain;
    std::vector<double> sums(16); /* vector */
    use(sums.data());
    auto shared = std::make_shared<long>(); /* make_shared */
    use(shared.get());
    std::string text(100, 'x'); /* string */
    use(text.data());
    std::list<long> nodes;
    for (int i = 0; i < 100000; i++)
        nodes.push_back(i); /* list */
    use(&nodes.back());
    use(&nodes.front());
    // By the last turn the chains of calls are known, and too many for these blocks to be logged.
    std::vector<std::string> left(100000), right(left.size());
    for (double end = thread_seconds() + 0.2; thread_seconds() < end;)
        for (size_t i = 0; i < left.size(); i++) {
            left[i] = std::string(30, 'l');   /* left */
            right[i] = std::string(300, 'r'); /* right */
        }
    use(left.back().data());
    use(right.back().data());
}
