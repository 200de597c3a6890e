// C++ loops, whose tests and bodies are inlined calls. Comments are as in kernels.c.
#include <map>
#include <stdexcept>
#include <vector>

#include "tests/programs/spin.h"

static volatile double sink;

static KEEP void over_range(const std::vector<double> &values) {
    double sum = 0;
    for (double value : values) // depth 1 stride 8
        sum += value * value;
    sink = sum;
}

static KEEP void over_rows(const std::vector<std::vector<float>> &rows) {
    float sum = 0;
    for (size_t i = 0; i < rows.size(); i++)                         // depth 1
        for (auto at = rows[i].begin(); at != rows[i].end(); ++at) { // depth 2 stride 4
            sum += *at;
        }
    sink = sum;
}

static KEEP void over_map(const std::map<int, int> &map) {
    long sum = 0;
    for (const auto &entry : map) // depth 1 stride none call
        sum += entry.second;
    sink = sum;
}

static KEEP void until_empty(std::vector<double> stack) {
    double sum = 0;
    while (!stack.empty()) { // depth 1 stride -8?
        sum = sum * 0.5 + stack.back();
        stack.pop_back();
    }
    sink = sum;
}

static KEEP void check(double value) {
    if (value < 0)
        throw std::domain_error("negative");
    sink = value;
}

static KEEP void catching(const std::vector<double> &values) {
    for (size_t i = 0; i < values.size(); i++) { // depth 1 call
        try {
            check(values.at(i));
        } catch (const std::exception &) {
            sink = 0;
        }
    }
}

#define REPEAT(work)                                                    \
    for (double end = thread_seconds() + 0.06; thread_seconds() < end;) \
    work

int main(int count, char **) {
    std::vector<double> values(40000 + count, 1);
    std::vector<std::vector<float>> rows(200, std::vector<float>(200 + count));
    std::map<int, int> map;
    for (int i = 0; i < 10000; i++)
        map[i] = i;
    REPEAT(over_range(values));
    REPEAT(over_rows(rows));
    REPEAT(over_map(map));
    REPEAT(until_empty(values));
    REPEAT(catching(values));
}
