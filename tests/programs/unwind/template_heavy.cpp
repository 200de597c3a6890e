// Work for a C++ compiler, whose own stack grows deep on it: nested instantiations of classes and
// functions, and the heavier parts of the standard library. It is there to be compiled.
#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <map>
#include <regex>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

template <int... Values> struct List {};

template <int Value, class Rest> struct Prepend;
template <int Value, int... Values> struct Prepend<Value, List<Values...>> {
    using Type = List<Value, Values...>;
};

template <int Value, class Sorted> struct Insert {
    using Type = List<Value>;
};
template <int Value, int First, int... Rest> struct Insert<Value, List<First, Rest...>> {
    using Type =
        typename Prepend<std::min(Value, First),
                         typename Insert<std::max(Value, First), List<Rest...>>::Type>::Type;
};

// An insertion sort of pseudo-random numbers: one level of instantiation for each.
template <int Seed, int Count> struct Sorted {
    using Type = typename Insert<(Seed * 7919 + Count * 104729) % 1009,
                                 typename Sorted<Seed, Count - 1>::Type>::Type;
};
template <int Seed> struct Sorted<Seed, 0> {
    using Type = List<>;
};

template <int... Values> int total(List<Values...>) {
    return (0 + ... + Values);
}

// Each return type is deduced from the next, so that function bodies are instantiated in a nest.
template <int Seed, int Depth> auto nest(int value) {
    if constexpr (Depth == 0) {
        return std::make_pair(value, Seed);
    } else {
        auto inner = [&](auto step) { return nest<Seed, Depth - 1>(value + step); }(Depth);
        return std::make_pair(inner.first + std::get<1>(std::make_tuple(Seed, Depth)),
                              inner.second);
    }
}

template <int Tag> struct Item {
    int key;
    bool operator<(const Item &other) const {
        return key < other.key;
    }
};

template <int Tag> int containers(int count) {
    std::vector<Item<Tag>> items;
    std::map<Item<Tag>, std::variant<int, std::string, std::function<int()>>> table;
    items.reserve(count);
    for (int i = 0; i < count; i++)
        items.push_back({i * Tag % 17});
    std::sort(items.begin(), items.end());
    for (const auto &item : items)
        table[item] = std::to_string(item.key);
    return static_cast<int>(table.size());
}

template <int... Tags> int everything(int count, std::integer_sequence<int, Tags...>) {
    return (0 + ... +
            (total(typename Sorted<Tags, 40>::Type{}) + nest<Tags, 40>(count).first +
             containers<Tags>(count)));
}

int main(int argc, char **argv) try {
    bool matches = std::regex_search(argv[0], std::regex("[a-z]+_(heavy|light)"));
    std::printf("%d %d\n", everything(argc, std::make_integer_sequence<int, 14>{}), matches);
} catch (...) {
    return 1;
}
