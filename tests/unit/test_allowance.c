#include "collector/allowance.h"
#include "tests/support/test.h"

TEST(savings_stop_at_the_limit) {
    Allowance allowance = allowance_full(400, 5000);
    assert_int_equal(allowance.left_ns, 400);
    allowance.left_ns -= 100;
    allowance_earn(&allowance, 1'000'000, 40);
    assert_int_equal(allowance.left_ns, 400);
}

TEST(a_debt_is_repaid_at_the_rate_of_each_period) {
    Allowance allowance = allowance_full(400, 5000);
    allowance.left_ns -= 600;
    allowance_earn(&allowance, 6000, 40);
    assert_int_equal(allowance.left_ns, -160);
    allowance_earn(&allowance, 7000, 250);
    assert_int_equal(allowance.left_ns, 90);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(savings_stop_at_the_limit),
        cmocka_unit_test(a_debt_is_repaid_at_the_rate_of_each_period),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
