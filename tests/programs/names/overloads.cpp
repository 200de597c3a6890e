// Overloads, a template, a lambda, and a function whose name is 100 KB long.
#include "tests/programs/spin.h"

#define TWICE_(name) name##name
#define TWICE(name) TWICE_(name)
#define TIMES_32(name) TWICE(TWICE(TWICE(TWICE(TWICE(name)))))
#define LONG_NAME TIMES_32(TIMES_32(TWICE(TWICE(twenty_five_letters_long_))))

namespace shapes {
struct Grid {
    KEEP void fill(int) {
        SPIN(0.05);
    }
    KEEP void fill(double) {
        SPIN(0.05);
    }
    __attribute__((always_inline)) void clear() {
        SPIN(0.05);
    }
};

template <typename Element> KEEP Element sum(Element first) {
    SPIN(0.05);
    return first;
}

KEEP void LONG_NAME(char) {
    SPIN(0.05);
}
} // namespace shapes

int main() {
    shapes::Grid grid;
    grid.fill(1);
    grid.fill(1.0);
    grid.clear();
    shapes::sum(1L);
    shapes::LONG_NAME('x');
    [&]() { SPIN(0.05); }();
    return 0;
}
