#include "collector/binary/range_table.h"
#include "tests/support/test.h"

/* The range that starts last, and of those the one added last. */
static int innermost(const AddressRange *ranges, int count, uint64_t address) {
    int found = -1;
    for (int i = 0; i < count; i++)
        if (range_holds(ranges[i], address) &&
            (found < 0 || ranges[i].start >= ranges[found].start))
            found = i;
    return found;
}

TEST(agrees_with_a_linear_search) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int count = 0; count < 100; count++) {
        AddressRange ranges[100];
        g_auto(RangeTable) table = {};
        uint64_t base = (UINT64_C(1) << (count % 64)) - 1;
        for (int i = 0; i < count; i++) {
            ranges[i].start = base + g_rand_int_range(random, 0, 600);
            ranges[i].end = ranges[i].start + g_rand_int_range(random, 0, i % 8 ? 10 : 200);
            range_table_add(&table, ranges[i].start, ranges[i].end, i);
        }
        range_table_seal(&table);
        for (uint64_t address = base; address < base + 800; address++) {
            const RangeEntry *entry = range_table_find(&table, address);
            assert_int_equal(entry ? (int)entry->value : -1, innermost(ranges, count, address));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_linear_search)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
