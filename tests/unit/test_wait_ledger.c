/* The collector's account of one thread's time. */
#include "collector/waits/ledger.h"
#include "collector/waits/storm.h"
#include "common/clock.h"
#include "tests/support/synthetic.h"
#include "tests/support/test.h"

constexpr uint64_t MS = MILLISECOND_NS;
constexpr uint64_t US = MICROSECOND_NS;

enum { STACK_A = 1, STACK_B = 2 };

typedef struct {
    uint64_t length_ns, running_ns, preempted_ns, switches, migrations, at_stack[3], waits_ns;
} Sums;

static Sums sum_up(const Experiment *experiment) {
    Sums sums = {};
    FOR_EACH_RECORD (slice, experiment->slices) {
        sums.length_ns += slice->length_ns;
        sums.running_ns += slice->running_ns;
        sums.preempted_ns += slice->preempted_ns;
        sums.switches += slice->switches;
        sums.migrations += slice->migrations;
    }
    FOR_EACH_RECORD (wait, experiment->waits) {
        assert_true(wait->blocked_ns <= wait->length_ns);
        sums.at_stack[wait->stack] += wait->blocked_ns;
        sums.waits_ns += wait->blocked_ns;
    }
    assert_int_equal(sums.running_ns + sums.preempted_ns + sums.waits_ns, sums.length_ns);
    return sums;
}

static LedgerBook looking_book(Experiment *experiment) {
    LedgerBook book = ledger_book(experiment);
    book.can_look = true;
    book.look_gap_ns = MS;
    return book;
}

static void see(Ledger *ledger, uint64_t from_ns, uint64_t to_ns, Id stack) {
    ledger_see_blocked(ledger, &(Sighting){from_ns, to_ns, .stack = stack, BLOCKED_IN_FUTEX, true});
}

TEST(long_states_are_exact) {
    g_autoptr(Experiment) experiment = synthetic_new();
    LedgerBook book = looking_book(experiment);
    Ledger ledger;
    ledger_open(&ledger, &book, 1, LEDGER_READY, 0);
    ledger_switch_in(&ledger, 5 * MS, 0);
    ledger_switch_out(&ledger, 50 * MS, 0, false);
    see(&ledger, 60 * MS, 61 * MS, STACK_A);
    ledger_flush(&ledger, 100 * MS, 10 * MS);
    ledger_switch_in(&ledger, 250 * MS, 1);
    ledger_close(&ledger, 300 * MS);
    Sums sums = sum_up(experiment);
    assert_int_equal(sums.running_ns, 95 * MS);
    assert_int_equal(sums.preempted_ns, 5 * MS);
    assert_int_equal(sums.at_stack[STACK_A], 200 * MS);
    assert_int_equal(sums.switches, 2);
    assert_int_equal(sums.migrations, 1);
    assert_int_equal(book.runnable, 0);
}

TEST(a_sighting_during_which_the_thread_ran_is_dropped) {
    g_autoptr(Experiment) experiment = synthetic_new();
    LedgerBook book = looking_book(experiment);
    Ledger ledger;
    ledger_open(&ledger, &book, 1, LEDGER_BLOCKED, 0);
    see(&ledger, 99 * MS, 102 * MS, STACK_A);
    ledger_switch_in(&ledger, 100 * MS, 0);
    ledger_switch_out(&ledger, 101 * MS, 0, false);
    ledger_close(&ledger, 200 * MS);
    assert_int_equal(sum_up(experiment).at_stack[0], 199 * MS);
}

TEST(an_attached_thread_was_running_if_it_first_switches_out) {
    g_autoptr(Experiment) experiment = synthetic_new();
    LedgerBook book = looking_book(experiment);
    Ledger ledger;
    ledger_open(&ledger, &book, 1, LEDGER_UNKNOWN, 0);
    ledger_switch_out(&ledger, 30 * MS, 0, true);
    ledger_close(&ledger, 40 * MS);
    assert_int_equal(sum_up(experiment).running_ns, 30 * MS);
}

/* A waits 5 us twenty times for each 2 ms of B, and only B is ever seen. */
TEST(waits_too_short_to_see_are_not_given_to_longer_ones) {
    g_autoptr(Experiment) experiment = synthetic_new();
    LedgerBook book = looking_book(experiment);
    Ledger ledger;
    ledger_open(&ledger, &book, 1, LEDGER_RUNNING, 0);
    uint64_t now_ns = 0;
    for (int turn = 0; turn < 2100; turn++) {
        bool is_long = turn % 21 == 0;
        ledger_switch_out(&ledger, now_ns += US, 0, false);
        if (is_long && turn % 2)
            see(&ledger, now_ns + US, now_ns + 9 * US, STACK_B);
        ledger_switch_in(&ledger, now_ns += is_long ? 2 * MS : 5 * US, 0);
    }
    ledger_close(&ledger, now_ns);
    Sums sums = sum_up(experiment);
    assert_int_equal(sums.at_stack[STACK_B], 200 * MS);
    assert_int_equal(sums.at_stack[0], 10 * MS);
}

TEST(short_waits_are_divided_as_their_time_is) {
    g_autoptr(Experiment) experiment = synthetic_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    LedgerBook book = looking_book(experiment);
    Ledger ledger;
    ledger_open(&ledger, &book, 1, LEDGER_RUNNING, 0);
    uint64_t now_ns = 0, look_ns = 0, true_ns[3] = {};
    while (now_ns < 4 * SECOND_NS) {
        Id stack = g_rand_int_range(random, 0, 10) ? STACK_A : STACK_B;
        uint64_t wait_ns = g_rand_int_range(random, 10, stack == STACK_A ? 60 : 1500) * US;
        ledger_switch_out(&ledger, now_ns += 20 * US, 0, false);
        for (; look_ns < now_ns + wait_ns; look_ns += g_rand_int_range(random, 500, 1500) * US)
            if (look_ns >= now_ns && ledger_wants_look(&ledger, look_ns))
                see(&ledger, look_ns, look_ns + 2 * US, stack);
        ledger_switch_in(&ledger, now_ns += wait_ns, 0);
        true_ns[stack] += wait_ns;
    }
    ledger_close(&ledger, now_ns);
    Sums sums = sum_up(experiment);
    for (Id stack = STACK_A; stack <= STACK_B; stack++)
        assert_in_range(sums.at_stack[stack], true_ns[stack] * 0.95, true_ns[stack] * 1.05);
}

TEST(many_switching_threads_make_few_records) {
    enum { THREADS = 2000, SECONDS = 10 };
    g_autoptr(Experiment) experiment = synthetic_new();
    LedgerBook book = ledger_book(experiment);
    g_autofree Ledger *ledgers = g_new(Ledger, THREADS);
    for (int i = 0; i < THREADS; i++)
        ledger_open(&ledgers[i], &book, 1, LEDGER_BLOCKED, 0);
    uint64_t now_ns = 0;
    for (int turn = 0; now_ns < SECONDS * SECOND_NS; turn++) {
        ledger_switch_in(&ledgers[turn % THREADS], now_ns, 0);
        ledger_switch_out(&ledgers[turn % THREADS], now_ns += 5 * US, 0, false);
    }
    for (int i = 0; i < THREADS; i++)
        ledger_close(&ledgers[i], now_ns);
    assert_int_equal(sum_up(experiment).length_ns, THREADS * now_ns);
    assert_in_range(experiment->slices.count, THREADS, 2000 * SECONDS);
}

TEST(polls_add_up_although_the_counters_lag) {
    g_autoptr(Experiment) experiment = synthetic_new();
    LedgerBook book = looking_book(experiment);
    Ledger ledger;
    ledger_open(&ledger, &book, 1, LEDGER_UNKNOWN, 0);
    ledger_poll(&ledger, 10 * MS, (SchedulerCounters){8 * MS, .turns = 1}, nullptr, true);
    ledger_poll(&ledger, 20 * MS, (SchedulerCounters){20 * MS, .turns = 1}, nullptr, true);
    Sighting sighting = {.turns = 1, .stack = STACK_A, BLOCKED_IN_SLEEP, true};
    ledger_poll(&ledger, 30 * MS, (SchedulerCounters){30 * MS, .turns = 1}, &sighting, false);
    ledger_poll(&ledger, 230 * MS, (SchedulerCounters){30 * MS, .turns = 1}, nullptr, true);
    ledger_poll_sample(&ledger, 239 * MS, 4 * MS, 0);
    ledger_poll_end(&ledger, 240 * MS);
    ledger_close(&ledger, 240 * MS);
    Sums sums = sum_up(experiment);
    assert_int_equal(sums.length_ns, 240 * MS);
    assert_int_equal(sums.running_ns, 32 * MS);
    assert_int_equal(sums.at_stack[STACK_A], 206 * MS);
}

TEST(a_storm_needs_many_short_turns_of_lasting_threads) {
    Storm storm = {};
    LedgerBook book = {.switches = 200000, .running_ns = 60 * SECOND_NS};
    assert_false(storm_update(&storm, &book, SECOND_NS));
    book = (LedgerBook){.switches = 400000, .running_ns = 61 * SECOND_NS, .threads = 50000};
    assert_false(storm_update(&storm, &book, 2 * SECOND_NS));
    book.switches += 200000;
    assert_true(storm_update(&storm, &book, 3 * SECOND_NS) && storm.raging);
    book.switches += 15000;
    assert_false(storm_update(&storm, &book, 4 * SECOND_NS));
    assert_true(storm_update(&storm, &book, 5 * SECOND_NS) && !storm.raging);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_states_are_exact),
        cmocka_unit_test(a_sighting_during_which_the_thread_ran_is_dropped),
        cmocka_unit_test(an_attached_thread_was_running_if_it_first_switches_out),
        cmocka_unit_test(waits_too_short_to_see_are_not_given_to_longer_ones),
        cmocka_unit_test(short_waits_are_divided_as_their_time_is),
        cmocka_unit_test(many_switching_threads_make_few_records),
        cmocka_unit_test(polls_add_up_although_the_counters_lag),
        cmocka_unit_test(a_storm_needs_many_short_turns_of_lasting_threads),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
