/* The decoder of the kernel's records, on literal ones. */
#include <glib.h>

#include "collector/source/perf_record.h"
#include "tests/support/test.h"

#define HEADER(type, misc) ((type) | (uint64_t)(misc) << 32)
#define PAIR(low, high) ((low) | (uint64_t)(high) << 32)

static const struct perf_event_attr attr = {
    .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                   PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER |
                   PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC,
    .sample_period = 5000,
    .sample_id_all = true,
};

static const uint64_t sample[] = {
    HEADER(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP),
    /* id, ip, thread, time, address */ 42,
    0x401000,
    PAIR(7, 8),
    999,
    0xbeef,
    /* chain */ 2,
    PERF_CONTEXT_USER,
    0x401000,
    /* room for 16 bytes of stack, of which 8 were copied */ 16,
    0x1111,
    0x2222,
    8,
    /* weight, source */ PAIR(120, 3),
    PERF_MEM_S(OP, LOAD) | PERF_MEM_S(SNOOP, HITM),
};

TEST(a_precise_sample_keeps_its_fields) {
    RawRecord record;
    assert_true(perf_record_decode(&attr, sample, sizeof sample, &record));
    assert_true(record.kind == RAW_SAMPLE && record.pid == 7 && record.tid == 8 &&
                record.time_ns == 999);
    assert_true(record.sample.exact_ip && !record.sample.in_kernel);
    assert_int_equal(record.sample.weight, 5000);
    assert_int_equal(record.sample.data_address, 0xbeef);
    assert_int_equal(record.sample.chain_length, 2);
    assert_int_equal(record.sample.user.stack_size, 8);
    assert_int_equal(record.sample.latency, 120);
    assert_true(record.sample.data_source & PERF_MEM_S(SNOOP, HITM));
}

TEST(a_short_sample_is_refused) {
    RawRecord record;
    for (size_t size = 0; size < sizeof sample; size += 8) {
        g_autofree void *copy = g_memdup2(sample, size);
        assert_false(perf_record_decode(&attr, copy, size, &record));
    }
}

TEST(other_records_carry_their_identity_at_the_end) {
    const uint64_t preempted[] = {
        HEADER(PERF_RECORD_SWITCH,
               PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT),
        PAIR(7, 8), 1234, 42};
    RawRecord record;
    assert_true(perf_record_decode(&attr, preempted, sizeof preempted, &record));
    assert_true(record.tid == 8 && record.context_switch.out && record.context_switch.preempted);
    uint64_t time_ns, id;
    perf_record_peek(&attr, preempted, sizeof preempted, &time_ns, &id);
    assert_true(time_ns == 1234 && id == 42);
    assert_false(perf_record_decode(&attr, preempted, sizeof preempted - 8, &record));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_precise_sample_keeps_its_fields),
        cmocka_unit_test(a_short_sample_is_refused),
        cmocka_unit_test(other_records_carry_their_identity_at_the_end),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
