// A template whose mangled name holds a concept.
#include <concepts>

#include "tests/programs/spin.h"

namespace shapes {
template <std::integral Count> KEEP Count twice(Count count) {
    SPIN(0.05);
    return 2 * count;
}
} // namespace shapes

int main(int argc, char **) {
    return shapes::twice(argc) != 2;
}
