#include <zstd.h>

#include "collector/import/import.h"
#include "collector/import/perf_stream.h"
#include "tests/support/test.h"

enum { PID = 7, CLOCK_ID = 100, LOADS_ID = 200, CODE = 0x10000, DATA = 0x50040 };

#define FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define TASK ((uint64_t)PID << 32 | PID)
#define ADD(out, type, ...) \
    add_record(out, type, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

static void add_record(GByteArray *out, uint32_t type, const void *body, size_t size) {
    struct perf_event_header header = {type, PERF_RECORD_MISC_USER, sizeof header + size};
    g_byte_array_append(out, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(out, body, size);
}

static void add_event(GByteArray *out, uint64_t id, uint32_t type, uint64_t more_fields) {
    struct {
        struct perf_event_attr attr;
        uint64_t id;
    } body = {{.type = type,
               .size = sizeof body.attr,
               .sample_period = 1000,
               .sample_id_all = true,
               .sample_type = FIELDS | more_fields},
              id};
    add_record(out, PERF_FILE_ATTR, &body, sizeof body);
}

/* The pipe form, with an event of precise loads and a clock. */
static GByteArray *new_recording(void) {
    GByteArray *out = g_byte_array_new();
    g_byte_array_append(out, (const uint8_t *)"PERFILE2\x10\0\0\0\0\0\0", 16);
    add_event(out, LOADS_ID, PERF_TYPE_RAW,
              PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
    add_event(out, CLOCK_ID, PERF_TYPE_SOFTWARE, PERF_SAMPLE_CALLCHAIN);
    return out;
}

static void add_sample(GByteArray *out, uint64_t time_ns) {
    ADD(out, PERF_RECORD_SAMPLE, CLOCK_ID, CODE + 1, TASK, time_ns, 3, PERF_CONTEXT_USER, CODE + 1,
        CODE + 0x21);
}

/* The mapping stands a round later than the samples that follow it in time. */
static void add_rounds(GByteArray *out) {
    uint64_t path;
    memcpy(&path, "/absent", sizeof path);
    add_sample(out, 1030);
    add_record(out, PERF_FILE_FINISHED_ROUND, nullptr, 0);
    add_sample(out, 1020);
    ADD(out, PERF_RECORD_MMAP, TASK, CODE, 0x1000, 0, path, TASK, 1010, CLOCK_ID);
    add_record(out, PERF_FILE_FINISHED_ROUND, nullptr, 0);
    add_sample(out, 1040);
}

static Recorder *import(const GByteArray *bytes, GError **error) {
    return import_perf_data(&(PerfData){bytes->data, bytes->len, "test.data", 0}, nullptr, nullptr,
                            error);
}

static void assert_rounds(const GByteArray *bytes) {
    g_autoptr(Recorder) recorder = import(bytes, nullptr);
    assert_non_null(recorder);
    const Experiment *experiment = recorder->experiment;
    assert_int_equal(experiment->samples.count, 1 + 3);
    FOR_EACH_RECORD (sample, experiment->samples) {
        const Stack *stack = &experiment->stacks.at[sample->stack];
        const Location *leaf = &experiment->locations.at[stack->location];
        Id function = experiment->sites.at[leaf->site].function;
        assert_int_equal(sample->time_ns, 10 * (ID_OF(sample, experiment->samples) - 1));
        assert_int_equal(sample->weight, 1000);
        assert_string_equal(experiment_text(experiment, experiment->functions.at[function].name),
                            "[absent]");
        assert_int_equal(
            experiment->locations.at[experiment->stacks.at[stack->caller].location].address, 0x20);
    }
}

TEST(records_are_put_in_order_across_rounds) {
    g_autoptr(GByteArray) bytes = new_recording();
    add_rounds(bytes);
    assert_rounds(bytes);
}

static GByteArray *new_compressed_recording(uint32_t type) {
    enum { PIECE_BYTES = 13 };
    g_autoptr(GByteArray) plain = g_byte_array_new();
    add_rounds(plain);
    uint8_t packed[1024];
    size_t size = ZSTD_compress(packed, sizeof packed, plain->data, plain->len, 1);
    GByteArray *out = new_recording();
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        uint64_t padded[3] = {MIN(PIECE_BYTES, size - at)};
        memcpy(padded + 1, packed + at, padded[0]);
        if (type == PERF_FILE_COMPRESSED)
            add_record(out, type, padded + 1, padded[0]);
        else
            add_record(out, type, padded, sizeof padded);
    }
    return out;
}

TEST(compressed_records_join_into_one_stream) {
    g_autoptr(GByteArray) first = new_compressed_recording(PERF_FILE_COMPRESSED);
    g_autoptr(GByteArray) second = new_compressed_recording(PERF_FILE_COMPRESSED2);
    assert_rounds(first);
    assert_rounds(second);
}

TEST(a_memory_sample_keeps_its_address_and_source) {
    g_autoptr(GByteArray) bytes = new_recording();
    add_sample(bytes, 1000);
    ADD(bytes, PERF_RECORD_SAMPLE, LOADS_ID, CODE, TASK, 1001, DATA, 250,
        PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L3) |
            PERF_MEM_S(SNOOP, HITM));
    g_autoptr(Recorder) recorder = import(bytes, nullptr);
    const Experiment *experiment = recorder->experiment;
    assert_int_equal(experiment->events.at[1].type, EVENT_TIME);
    const Sample *load = &experiment->samples.at[2];
    assert_int_equal(experiment->events.at[load->event].type, EVENT_MEMORY);
    assert_int_equal(load->address, DATA);
    assert_int_equal(load->latency, 250);
    assert_int_equal(load->level, LEVEL_L3);
    assert_int_equal(load->flags, SAMPLE_READ | SAMPLE_HITM);
}

TEST(a_file_that_was_cut_short_gives_what_is_whole) {
    g_autoptr(GByteArray) bytes = new_recording();
    add_rounds(bytes);
    g_autoptr(Recorder) recorder = import(g_byte_array_set_size(bytes, bytes->len - 5), nullptr);
    const Experiment *experiment = recorder->experiment;
    assert_int_equal(experiment->samples.count, 1 + 2);
    assert_non_null(strstr(experiment_text(experiment, experiment->notes.at[1].text), "cut short"));
}

TEST(damage_gives_an_error_or_an_experiment) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GByteArray) bytes =
            round % 4 ? new_recording() : new_compressed_recording(PERF_FILE_COMPRESSED2);
        add_rounds(bytes);
        for (int i = 0; i <= round % 5; i++)
            bytes->data[g_rand_int_range(random, 0, (int)bytes->len)] = g_rand_int(random);
        g_autoptr(GError) error = nullptr;
        g_autoptr(Recorder) recorder = import(bytes, &error);
        assert_true(recorder ? !error
                             : g_str_has_prefix(error->message, "cannot import test.data"));
    }
}

TEST(a_kernel_sample_keeps_the_user_frame_that_called) {
    g_autoptr(GByteArray) bytes = new_recording();
    const uint64_t kernel = UINT64_C(1) << 63;
    add_rounds(bytes);
    size_t start = bytes->len;
    ADD(bytes, PERF_RECORD_SAMPLE, CLOCK_ID, kernel, TASK, 1050, 4, PERF_CONTEXT_KERNEL, kernel,
        PERF_CONTEXT_USER, CODE + 7);
    ((struct perf_event_header *)(bytes->data + start))->misc = PERF_RECORD_MISC_KERNEL;
    g_autoptr(Recorder) recorder = import(bytes, nullptr);
    const Experiment *experiment = recorder->experiment;
    const Sample *last = &experiment->samples.at[experiment->samples.count - 1];
    const Stack *user = &experiment->stacks.at[experiment->stacks.at[last->stack].caller];
    assert_int_equal(last->flags, SAMPLE_KERNEL);
    assert_int_equal(experiment->locations.at[user->location].address, 7);
}

TEST(a_loss_that_is_told_twice_counts_once) {
    g_autoptr(GByteArray) bytes = new_recording();
    add_rounds(bytes);
    ADD(bytes, PERF_RECORD_LOST, CLOCK_ID, 5, TASK, 1050, CLOCK_ID);
    ADD(bytes, PERF_RECORD_LOST_SAMPLES, 6, TASK, 1060, CLOCK_ID);
    g_autoptr(Recorder) recorder = import(bytes, nullptr);
    assert_int_equal(recorder->experiment->runs.at[1].lost_samples, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_are_put_in_order_across_rounds),
        cmocka_unit_test(compressed_records_join_into_one_stream),
        cmocka_unit_test(a_memory_sample_keeps_its_address_and_source),
        cmocka_unit_test(a_file_that_was_cut_short_gives_what_is_whole),
        cmocka_unit_test(damage_gives_an_error_or_an_experiment),
        cmocka_unit_test(a_kernel_sample_keeps_the_user_frame_that_called),
        cmocka_unit_test(a_loss_that_is_told_twice_counts_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
