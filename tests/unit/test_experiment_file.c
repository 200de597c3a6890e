/* The experiment file: round trips, files that are cut or damaged, later versions, and merging. */
#include <glib/gstdio.h>
#include <unistd.h>
#include <zstd.h>

#include "common/experiment/file.h"
#include "common/experiment/format.h"
#include "tests/support/test.h"

enum { FLUSHES = 3, SAMPLES_A_FLUSH = 40 };

static Sample nth_sample(unsigned n, Id stack) {
    return (Sample){.time_ns = n * UINT64_C(1000003),
                    .weight = 1003009,
                    .address = n % 3 ? UINT64_MAX - n : 0,
                    .thread = 1,
                    .stack = stack,
                    .event = 1,
                    .cpu = n % 7,
                    .flags = SAMPLE_READ};
}

static Experiment *begin(int rank) {
    Experiment *experiment = experiment_new();
    experiment_add_run(
        experiment,
        (Run){.group = 77, .rank = rank, .command = experiment_add_string(experiment, "./app")});
    experiment_add_event(experiment, (Event){.name = experiment_add_string(experiment, "time")});
    experiment_add_thread(
        experiment,
        (Thread){.process = experiment_add_process(experiment, (Process){.run = 1}), .tid = 9});
    return experiment;
}

static void add_samples(Experiment *experiment, unsigned first, unsigned count) {
    for (unsigned n = first; n < first + count; n++) {
        Id location = experiment_add_location(experiment, (Location){.address = 0x1000 + n % 5});
        experiment_add_sample(
            experiment, nth_sample(n, experiment_add_stack(experiment, (Stack){0, location})));
    }
}

/* A file of several flushes, the last of which amends records of the first. */
static GByteArray *written_file(unsigned samples_a_flush) {
    g_autofree char *path = nullptr;
    g_autoptr(Experiment) experiment = begin(NO_RANK);
    int fd = g_file_open_tmp(nullptr, &path, nullptr);
    g_autoptr(ExperimentWriter) writer = experiment_writer_new(experiment, fd, path);
    for (unsigned flush = 0; flush < FLUSHES; flush++) {
        add_samples(experiment, flush * samples_a_flush, samples_a_flush);
        if (flush == FLUSHES - 1) {
            experiment_amend_thread(experiment, 1)->name =
                experiment_add_bytes(experiment, "a\0b", 3);
            experiment_amend_run(experiment, 1)->named = true;
        }
        assert_true(experiment_writer_flush(writer, nullptr));
        assert_int_equal(experiment->samples.count, 1);
    }
    Run run;
    assert_true(experiment_peek(path, &run, nullptr));
    assert_int_equal(run.group, 77);
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, nullptr));
    unlink(path);
    return g_byte_array_new_take((uint8_t *)bytes, size);
}

static void append_chunk(GByteArray *file, const char *tag, const void *payload, size_t size) {
    uint8_t frame[256];
    ChunkHeader header = {.size = size ? ZSTD_compress(frame, sizeof frame, payload, size, 1) : 0};
    memcpy(header.tag, tag, sizeof header.tag);
    header.payload_checksum = checksum(frame, header.size);
    header.header_checksum = chunk_header_checksum(&header);
    g_byte_array_append(file, (uint8_t *)&header, sizeof header);
    g_byte_array_append(file, frame, header.size);
}

/* The file with one more flush of one chunk. */
static Experiment *with_chunk(const char *tag, const uint8_t *payload, size_t size,
                              GError **error) {
    g_autoptr(GByteArray) file = written_file(SAMPLES_A_FLUSH);
    append_chunk(file, tag, payload, size);
    append_chunk(file, COMMIT_TAG, nullptr, 0);
    return experiment_parse(file->data, file->len, "x.ptu", error);
}
#define WITH_CHUNK(tag, error, ...) \
    with_chunk(tag, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}), error)

TEST(everything_comes_back) {
    enum { MANY = CHUNK_RECORD_LIMIT + 5 };
    g_autoptr(GByteArray) file = written_file(MANY);
    g_autoptr(Experiment) read = experiment_parse(file->data, file->len, "x.ptu", nullptr);
    assert_int_equal(read->samples.count - 1, FLUSHES * MANY);
    const Schema *schema = schema_of(KIND_Sample);
    for (unsigned n = 0; n < FLUSHES * MANY; n++) {
        Sample expected = nth_sample(n, 1 + n % 5);
        for (unsigned i = 0; i < schema->field_count; i++)
            assert_int_equal(field_get(&schema->fields[i], &read->samples.at[n + 1]),
                             field_get(&schema->fields[i], &expected));
    }
    assert_true(read->runs.at[1].rank == NO_RANK);
    assert_memory_equal(experiment_text(read, read->threads.at[1].name), "a\0b", 4);
    assert_int_equal(read->notes.count, 1);
    assert_int_equal(experiment_add_stack(read, (Stack){0, 2}), 2);
}

TEST(a_file_cut_anywhere_gives_its_whole_flushes) {
    g_autoptr(GByteArray) file = written_file(SAMPLES_A_FLUSH);
    unsigned most = 0;
    for (size_t size = 0; size < file->len; size++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(Experiment) read = experiment_parse(file->data, size, "x.ptu", &error);
        unsigned samples = read ? read->samples.count - 1 : 0;
        assert_true(samples >= most && samples % SAMPLES_A_FLUSH == 0);
        assert_non_null(read ? strstr(experiment_text(read, read->notes.at[1].text), "unfinished")
                             : strstr(error->message, "x.ptu"));
        most = samples;
    }
    assert_int_equal(most, (FLUSHES - 1) * SAMPLES_A_FLUSH);
}

TEST(every_flipped_bit_is_noticed) {
    g_autoptr(GByteArray) file = written_file(SAMPLES_A_FLUSH);
    for (size_t at = 0; at < file->len; at++) {
        file->data[at] ^= 1 << at % 8;
        g_autoptr(GError) error = nullptr;
        assert_null(experiment_parse(file->data, file->len, "x.ptu", &error));
        assert_non_null(strstr(error->message, at < MAGIC_BYTES       ? "not a ptu experiment"
                                               : at < MAGIC_BYTES + 4 ? "version"
                                                                      : "damaged"));
        file->data[at] ^= 1 << at % 8;
    }
}

TEST(unknown_chunks_and_columns_are_skipped) {
    g_autoptr(Experiment) unknown = WITH_CHUNK("NEW!", nullptr, 1, 2, 3);
    assert_int_equal(unknown->samples.count - 1, FLUSHES * SAMPLES_A_FLUSH);
    g_autoptr(Experiment) wider = WITH_CHUNK("STCK", nullptr, CHUNK_APPENDS, 1, 3, COLUMN_VALUES, 2,
                                             COLUMN_VALUES, 4, 99, 99);
    assert_int_equal(wider->stacks.at[6].caller, 2);
    g_autoptr(Experiment) narrower =
        WITH_CHUNK("THRD", nullptr, CHUNK_APPENDS, 1, 1, COLUMN_VALUES, 1);
    assert_int_equal(narrower->threads.at[2].process, 1);
}

TEST(bad_links_are_refused) {
    assert_null(WITH_CHUNK("STCK", nullptr, CHUNK_APPENDS, 1, 1, COLUMN_VALUES, 6)); /* to itself */
    assert_null(
        WITH_CHUNK("STCK", nullptr, CHUNK_AMENDS, 1, 1, COLUMN_VALUES, 1, COLUMN_VALUES, 2));
    assert_null(
        WITH_CHUNK("STCK", nullptr, CHUNK_AMENDS, 1, 1, COLUMN_VALUES, 9, COLUMN_VALUES, 0));
    assert_null(WITH_CHUNK("THRD", nullptr, CHUNK_APPENDS, 1, 1, COLUMN_VALUES, 0));
    assert_null(WITH_CHUNK("EVNT", nullptr, CHUNK_APPENDS, 1, 2, COLUMN_VALUES, 0, COLUMN_VALUES,
                           EVENT_TYPE_COUNT));
}

TEST(links_go_only_to_earlier_kinds) {
    for (RecordKind kind = 0; kind < KIND_COUNT; kind++) {
        const Schema *schema = schema_of(kind);
        for (RecordKind other = 0; other < kind; other++)
            assert_string_not_equal(schema->tag, schema_of(other)->tag);
        for (unsigned i = 0; i < schema->field_count; i++)
            if (schema->fields[i].type == FIELD_LINK)
                assert_true(schema->fields[i].target <= kind &&
                            !schema_of(schema->fields[i].target)->streamed);
    }
}

TEST(the_man_page_lists_every_column) {
    g_autofree char *page = nullptr;
    assert_true(g_file_get_contents("man/ptu-experiment.5", &page, nullptr, nullptr));
    g_strdelimit(page, "\n", ' ');
    for (RecordKind kind = KIND_String + 1; kind < KIND_COUNT; kind++) {
        const Schema *schema = schema_of(kind);
        g_autoptr(GString) entry = g_string_new_len(schema->tag, strcspn(schema->tag, " "));
        for (unsigned i = 0; i < schema->field_count; i++)
            g_string_append_printf(entry, "%s%s", i ? ", " : " (", schema->fields[i].name);
        if (!strstr(page, g_string_append_c(entry, ')')->str))
            fail_msg("the man page lacks %s", entry->str);
    }
}

TEST(a_merge_shares_code_and_keeps_threads_apart) {
    g_autoptr(Experiment) first = begin(0), second = begin(1);
    add_samples(first, 0, 2);
    add_samples(second, 1, 2);
    experiment_merge(first, second, 500);
    assert_int_equal(first->events.count - 1, 1);
    assert_int_equal(first->stacks.count - 1, 3);
    const Sample *moved = &first->samples.at[3];
    assert_int_equal(moved->stack, first->samples.at[2].stack);
    assert_int_equal(moved->time_ns, first->samples.at[2].time_ns + 500);
    assert_int_equal(
        first->runs.at[first->processes.at[first->threads.at[moved->thread].process].run].rank, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_comes_back),
        cmocka_unit_test(a_file_cut_anywhere_gives_its_whole_flushes),
        cmocka_unit_test(every_flipped_bit_is_noticed),
        cmocka_unit_test(unknown_chunks_and_columns_are_skipped),
        cmocka_unit_test(bad_links_are_refused),
        cmocka_unit_test(links_go_only_to_earlier_kinds),
        cmocka_unit_test(the_man_page_lists_every_column),
        cmocka_unit_test(a_merge_shares_code_and_keeps_threads_apart),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
