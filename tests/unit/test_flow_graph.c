#include <elf.h>

#include "common/flow/loops.h"
#include "tests/support/assembly.h"
#include "tests/support/test.h"

/* Tables lie after the code, in the same part of memory. */
static const uint8_t *read_own(void *context, uint64_t address, size_t *size) {
    const CodePart *all = context;
    if (address - all->address >= all->size)
        return nullptr;
    *size = all->size - (address - all->address);
    return all->bytes + (address - all->address);
}

static FlowGraph *graph_of(CodePart all, uint32_t table_bytes) {
    CodePart code = {all.address, all.bytes, all.size - table_bytes};
    return flow_graph_new(
        &(FlowInput){.parts = &code, .part_count = 1, .read = read_own, .context = &all});
}

/* Each block's successors, as in "1,2 2 -". Frees the graph. */
static void assert_edges(FlowGraph *graph, const char *expected) {
    g_autoptr(GString) text = g_string_new(nullptr);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        g_string_append(text, block ? " " : "");
        FOR_EACH_NEIGHBOUR (to, graph->successors, block)
            g_string_append_printf(text, "%u,", *to);
        if (adjacency_count(&graph->successors, block))
            g_string_truncate(text, text->len - 1);
        else
            g_string_append_c(text, '-');
    }
    g_string_append(text, graph->incomplete ? " incomplete" : "");
    assert_string_equal(text->str, expected);
    flow_graph_free(graph);
}

TEST(branches_and_what_is_certain_to_precede) {
    FlowGraph *graph =
        graph_of(ASSEMBLE("inc %eax; 1: inc %eax; call *%rbx; inc %eax; jne 1b; ret"), 0);
    const bool follows[] = {false, false, true, false, true, true};
    for (uint32_t i = 0; i < G_N_ELEMENTS(follows); i++)
        assert_int_equal(flow_graph_follows_previous(graph, i), follows[i]);
    assert_edges(graph, "1 2,1 -");
}

TEST(jump_tables) {
    /* Its address is loaded ahead of the loop, and another table follows it. */
    assert_edges(graph_of(ASSEMBLE("lea 9f(%rip), %rbx; 1: cmp $2, %eax; ja 4f; mov %eax, %eax;"
                                   "movslq (%rbx,%rax,4), %rax; add %rbx, %rax; jmp *%rax;"
                                   "2: inc %eax; 3: jmp 1b; 4: ret;"
                                   "9: .long 2b-9b, 3b-9b, 2b-9b, 4b-9b"),
                          16),
                 "1 2,5 3,4 4 1 -");
    /* As gcc writes it at -O0, here with no check of the index. */
    assert_edges(graph_of(ASSEMBLE("lea (,%rax,4), %rdx; lea 9f(%rip), %rax; mov (%rdx,%rax), %eax;"
                                   "cltq; lea 9f(%rip), %rdx; add %rdx, %rax; jmp *%rax;"
                                   "2: ret; 3: inc %eax; 4: ret; 9: .long 2b-9b, 3b-9b, 4b-9b, 77"),
                          16),
                 "1,2 - -");
}

TEST(indirect_jumps_without_a_table) {
    assert_edges(graph_of(ASSEMBLE("je 1f; jmp *%rax; 1: ret"), 0), "1,2 - - incomplete");
    assert_edges(graph_of(ASSEMBLE("je 1f; pop %rbx; jmp *%rax; 1: ret"), 0), "1,2 - -");
}

TEST(cold_parts_and_calls_that_do_not_return) {
    CodePart all = ASSEMBLE("2: inc %eax; jmp 1f; 1: jne 2b; call *%rax; ret");
    CodePart parts[] = {{all.address + 4, all.bytes + 4, all.size - 4},
                        {all.address, all.bytes, 4}};
    KnownJump stop = {.from = all.address + 6};
    FlowGraph *graph = flow_graph_new(
        &(FlowInput){.parts = parts, .part_count = 2, .jumps = &stop, .jump_count = 1});
    assert_int_equal(graph->entry, 1);
    assert_edges(graph, "1 2,0 - -");
}

/* Gives the number of loops. */
static uint32_t check_graph(const FlowGraph *graph) {
    uint32_t next = 0;
    for (uint32_t block = 0; block < graph->block_count; next = graph->blocks[block++].end) {
        assert_int_equal(graph->blocks[block].first, next);
        assert_int_equal(flow_graph_find(graph, graph->addresses[next]), next);
        flow_graph_follows_previous(graph, next);
    }
    assert_int_equal(next, graph->instruction_count);
    g_autoptr(LoopNest) nest = loop_nest_new(&graph->successors, graph->block_count, graph->entry);
    return nest->loop_count - 1;
}

TEST(any_bytes_parts_and_jumps_give_a_graph) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 3000; round++) {
        uint8_t bytes[256];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = g_rand_int_range(random, 0, 5) ? g_rand_int(random) : 0xff;
        uint64_t base = round % 8 ? 0 : UINT64_MAX - 300;
        CodePart parts[3];
        KnownJump jumps[40];
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            parts[i] = (CodePart){base + g_rand_int(random) % 400, bytes, g_rand_int(random) % 256};
        for (size_t i = 0; i < G_N_ELEMENTS(jumps); i++)
            jumps[i] =
                (KnownJump){base + g_rand_int(random) % 400, i % 2 * g_rand_int(random) % 400};
        g_autoptr(FlowGraph) graph = flow_graph_new(
            &(FlowInput){parts, round % 4, jumps, G_N_ELEMENTS(jumps), read_own, nullptr, parts});
        check_graph(graph);
    }
}

/* The functions of a library are the entries of its `.eh_frame_hdr`, and each runs up to the next.
 * Code and constants of these libraries lie at their file offsets. */
static void check_library(const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, nullptr);
    if (!file)
        SKIP("the library is not at Debian's path");
    CodePart all = {0, (const uint8_t *)g_mapped_file_get_contents(file),
                    g_mapped_file_get_length(file)};
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)all.bytes;
    const Elf64_Phdr *segment = (const Elf64_Phdr *)(all.bytes + elf->e_phoff);
    while (segment->p_type != PT_GNU_EH_FRAME)
        segment++;
    const int32_t *index = (const int32_t *)(all.bytes + segment->p_offset), *entry = index + 3;
    unsigned loops = 0, with_jumps = 0, incomplete = 0;
    for (int32_t function = 1; function < index[2]; function++, entry += 2) {
        uint64_t start = segment->p_vaddr + entry[0];
        g_autoptr(FlowGraph) graph = flow_graph_new(
            &(FlowInput){.parts = &(CodePart){start, all.bytes + start, entry[2] - entry[0]},
                         .part_count = 1,
                         .read = read_own,
                         .context = &all});
        loops += check_graph(graph);
        with_jumps += graph->jump_count > 0;
        incomplete += graph->incomplete;
    }
    print_message("%s: %d functions, %u loops, %u with jump tables, %u incomplete\n", path,
                  index[2], loops, with_jumps, incomplete);
    assert_true(loops > 500 && with_jumps > 5 && incomplete < index[2] / 20u);
}

TEST(every_function_of_libc) {
    check_library("/usr/lib/x86_64-linux-gnu/libc.so.6");
}

TEST(every_function_of_libstdcxx) {
    check_library("/usr/lib/x86_64-linux-gnu/libstdc++.so.6");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches_and_what_is_certain_to_precede),
        cmocka_unit_test(jump_tables),
        cmocka_unit_test(indirect_jumps_without_a_table),
        cmocka_unit_test(cold_parts_and_calls_that_do_not_return),
        cmocka_unit_test(any_bytes_parts_and_jumps_give_a_graph),
        cmocka_unit_test(every_function_of_libc),
        cmocka_unit_test(every_function_of_libstdcxx),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
