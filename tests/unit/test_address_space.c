/* Mappings that cover each other, against a model with an entry for each address. */
#include "collector/address_space.h"
#include "tests/support/test.h"

enum { ADDRESSES = 200, MAPPINGS = 500 };

TEST(the_latest_mapping_holds_each_address) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    AddressSpace *space = address_space_new();
    struct {
        uint64_t inode, offset;
    } model[ADDRESSES] = {};
    for (uint64_t inode = 1; inode <= MAPPINGS; inode++) {
        uint64_t start = g_rand_int_range(random, 0, ADDRESSES - 30),
                 end = start + g_rand_int_range(random, 0, 30);
        address_space_map(
            space, &(Mapping){.start = start, .end = end, .offset = 1000 * inode, .inode = inode});
        for (uint64_t address = start; address < end; address++) {
            model[address].inode = inode;
            model[address].offset = 1000 * inode + address - start;
        }
        if (inode % 50 == 0) {
            AddressSpace *copy = address_space_copy(space);
            address_space_free(space);
            space = copy;
        }
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            const Mapping *found = address_space_find(space, address);
            assert_int_equal(found ? found->inode : 0, model[address].inode);
            assert_int_equal(found ? found->offset + address - found->start : 0,
                             model[address].offset);
        }
    }
    address_space_free(space);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_latest_mapping_holds_each_address)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
