/* The views of machine code, on experiments made by hand. */
#include "tests/support/assembly.h"
#include "tests/support/synthetic.h"
#include "tests/support/test.h"

enum { START = 0x900000 };

/* Function `f` of `app`, with a line for each instruction in `lines`; without them it has none. */
static Id add_code(Experiment *experiment, CodePart part, const uint32_t *lines) {
    Id stack = synthetic_stack(experiment, "f");
    Id main_location = experiment->stacks.at[stack].location;
    Site site = experiment->sites.at[experiment->locations.at[main_location].site];
    Id code = experiment_add_code(
        experiment,
        (Code){experiment->functions.at[site.function].module, START, part.size, site.function,
               .bytes = experiment_add_bytes(experiment, part.bytes, part.size)});
    Outline outline;
    for (uint32_t at = 0; lines && at < part.size; at += outline.length) {
        outline_decode(part.bytes + at, part.size - at, 0, &outline);
        site.line = *lines++;
        experiment_add_line(experiment,
                            (Line){code, START + at, experiment_add_site(experiment, site)});
    }
    return code;
}

/* Gives the stack. */
static Id add_samples(Experiment *experiment, unsigned count, Id caller, Id code, uint32_t offset) {
    const Code *it = &experiment->codes.at[code];
    Id site = experiment_add_site(experiment, (Site){.function = it->function});
    FOR_EACH_RECORD (line, experiment->lines)
        site = line->address <= START + offset ? line->site : site;
    Id location =
        experiment_add_location(experiment, (Location){it->module, START + offset, site, code});
    Id stack = experiment_add_stack(experiment, (Stack){caller, location});
    synthetic_samples(experiment, count, nullptr, .stack = stack);
    return stack;
}

/* Two nested loops, of which the outer calls the function itself. */
static Experiment *nested_loops(CodePart part, bool with_lines) {
    Experiment *experiment = synthetic_new();
    Id code =
        add_code(experiment, part, with_lines ? (uint32_t[]){11, 13, 12, 12, 10, 15} : nullptr);
    add_samples(experiment, 60, 0, code, 2);
    add_samples(experiment, 20, add_samples(experiment, 10, 0, code, 1), code, 2);
    add_samples(experiment, 10, 0, code, 13);
    experiment_add_access_step(experiment, (AccessStep){1, START + 2, 4096, 50});
    experiment_add_access_step(experiment, (AccessStep){1, START + 2, 8, 5});
    return experiment;
}

TEST(loops_blocks_and_instructions) {
    CodePart part =
        ASSEMBLE("1: call *%rbx; 2: addsd (%rdx), %xmm0; add %rsi, %rdx; jne 2b; jne 1b; ret");
    g_autoptr(Profile) profile = profile_new(nested_loops(part, true));
    assert_report(
        profile, "loops", "line depth self_samples total_samples vector_bits stride_bytes hints",
        "12 | 2 | 80 | 80 | 0 | 4096 | scalar, strided\n10 | 1 | 10 | 90 | 0 | - | call\n");
    assert_report(profile, "hotspots --by block", "block line self_samples total_samples",
                  "2 | 12 | 80 | 80\n1 | 11 | 10 | 30\n4 | 15 | 10 | 10\n");
    assert_report(profile, "hotspots", "hints", "has a hot loop\n");
    assert_report(profile, "annotate f", "line source self_samples total_samples",
                  "11 | - | 10 | 30\n13 | - | 80 | 80\n15 | - | 10 | 10\n");
    assert_report(profile, "annotate f --collapse", "block successors loop_depth self_samples",
                  "1 | 2 | 1 | 10\n2 | 3 2 | 2 | 80\n3 | 4 1 | 1 | 0\n4 |  | 0 | 10\n");
    assert_report(profile, "annotate f --asm --top 1", "block line instruction self_samples",
                  "2 | 13 | addsd (%rdx), %xmm0 | 80\n");

    g_autoptr(Profile) stripped = profile_new(nested_loops(part, false));
    assert_report(stripped, "loops", "line address depth stride_bytes",
                  "- | 0x900002 | 2 | 4096\n- | 0x900000 | 1 | -\n");

    Experiment *experiment = nested_loops(part, true);
    experiment_amend_run(experiment, 1)->isa = experiment_add_string(experiment, "aarch64");
    g_autoptr(Profile) foreign = profile_new(experiment);
    assert_report(foreign, "loops", "line", "");
    assert_report(foreign, "annotate f --asm", "line", "");
}

static uint32_t wild(GRand *random) {
    return g_rand_int_range(random, 0, 8) ? g_rand_int(random) % 20 : -(g_rand_int(random) % 3);
}

/* Random instructions of the kinds that matter to strides, and short branches. */
static GString *wild_code(GRand *random, CodePart menu) {
    g_autoptr(FlowGraph) graph = flow_graph_new(&(FlowInput){.parts = &menu, .part_count = 1});
    GString *bytes = g_string_new(nullptr);
    while (bytes->len < 120) {
        uint32_t pick = g_rand_int_range(random, 0, graph->instruction_count + 4);
        if (pick >= graph->instruction_count) {
            g_string_append_c(bytes, pick % 2 ? 0x75 : g_rand_int(random));
            g_string_append_c(bytes, g_rand_int_range(random, -40, 10));
            continue;
        }
        size_t size;
        const uint8_t *start = flow_graph_bytes(graph, pick, &size);
        g_string_append_len(bytes, (const char *)start, flow_graph_outline(graph, pick).length);
    }
    return bytes;
}

static Experiment *wild_experiment(GRand *random, CodePart menu) {
    Experiment *experiment = synthetic_new();
    g_autoptr(GString) bytes = wild_code(random, menu);
    Id code = add_code(experiment, (CodePart){0, (uint8_t *)bytes->str, bytes->len}, nullptr);
    Id file = experiment->sites.at[1].file, stack = 0;
    Code cold = experiment->codes.at[code];
    experiment_add_code(experiment, (Code){1, START + 10 * wild(random), wild(random),
                                           cold.function, cold.bytes, code});
    for (int i = 0; i < 12; i++) {
        Id inlined_at = i % 3 ? 0 : g_rand_int_range(random, 0, experiment->sites.count);
        Id site =
            experiment_add_site(experiment, (Site){cold.function, file, wild(random), inlined_at});
        experiment_add_line(experiment, (Line){code, START + 6 * wild(random), site});
        experiment_add_jump(experiment,
                            (Jump){code, START + wild(random), START * (i % 2) + wild(random)});
        experiment_add_loop_statement(
            experiment, (LoopStatement){file, wild(random), wild(random), wild(random), i % 2});
        experiment_add_access_step(experiment, (AccessStep){1, START + wild(random),
                                                            (int64_t)((uint64_t)wild(random) << 62),
                                                            wild(random)});
        stack =
            add_samples(experiment, 2, i % 2 ? stack : 0, code, g_rand_int_range(random, 0, 140));
    }
    return experiment;
}

TEST(records_may_hold_anything) {
    CodePart menu =
        ASSEMBLE("add $16, %rax; add %rsi, %rdx; inc %rcx; addpd (%rax), %xmm0; call *%rbx;"
                 "movups %xmm0, -16(%rax); addsd 8(%rdx,%rcx,8), %xmm1; imul %rcx, %rdx;"
                 "mov 8(%rsp), %rsi; paddb (%rdi,%rcx), %xmm2; jmp *%rax; shl $31, %rcx");
    static const char *const views[][3] = {{"loops"}, {"hotspots"}, {"tree"}, {"annotate", "f"}};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    size_t loop_count = 0;
    for (int round = 0; round < 1000; round++) {
        g_autoptr(Profile) profile = profile_new(wild_experiment(random, menu));
        for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
            Query query = {.view = (char *)views[i][0],
                           .function = (char *)views[i][1],
                           .by = i == 1 && round % 2 ? "block" : nullptr,
                           .loops = i == 2,
                           .assembly = i == 3 && round % 2,
                           .for_people = round % 3};
            g_autoptr(Table) table = query_run(profile, &query, nullptr);
            assert_non_null(table);
            for (size_t row = 0; row < table->row_count; row++)
                assert_true(cell_value(table_cell(table, table->rows[row], "total_percent")) <=
                            100);
            loop_count += i == 0 ? table->row_count : 0;
        }
    }
    assert_true(loop_count > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_blocks_and_instructions),
        cmocka_unit_test(records_may_hold_anything),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
