#include <string.h>

#include "collector/code/loop_statements.h"
#include "tests/support/test.h"

/* Each loop as FIRST/LINE-LAST, in the order in which they end, with a star if it is shared. */
static void assert_loops(const char *path, const char *text, const char *expected) {
    g_autoptr(Experiment) experiment = experiment_new();
    loop_statements_add(experiment, experiment_add_string(experiment, path), text, strlen(text));
    g_autoptr(GString) found = g_string_new(nullptr);
    FOR_EACH_RECORD (loop, experiment->loop_statements)
        g_string_append_printf(found, "%u/%u-%u%s ", loop->first_line, loop->line, loop->last_line,
                               loop->shared ? "*" : "");
    assert_string_equal(g_strchomp(found->str), expected);
}

TEST(braces) {
    assert_loops("a.c", "for (;;)\n for (a; b; c) {\n  x;\n }\ny;", "2/2-4 1/1-4");
    assert_loops("a.c", "while (a)\r\n if (b) x;\r\n else\r\n y;\r\nz;", "1/1-4");
    assert_loops("a.c", "do {\n while (a) x;\n} while (b);\nwhile (c);", "2/2-2 1/1-3 4/4-4");
    assert_loops("a.rs", "fn f<'a>() {\n loop {\n  g('}');\n }\n}", "2/2-4");
}

TEST(what_only_looks_like_a_loop) {
    assert_loops("a.c",
                 "/* for\n while */ forest(\"for (\\\" do\"); // do\n"
                 "#define X \\\n do { } while (0)\nloop = 1;",
                 "");
    assert_loops("a.cpp", "Do(x);\nwhile (y) z;", "2/2-2");
    assert_loops("a.f90", "double = 1\ndo = 2\n! do i = 1, 2\nprint *, 'a; do'\nend do", "");
}

TEST(directives) {
    assert_loops(
        "a.c", "#pragma omp parallel for \\\n private(x)\nfor (;;)\n#pragma omp simd\nfor (;;) x;",
        "4/5-5 1/3-5*");
    assert_loops("a.c", "#pragma omp parallel\n{\nfor (;;) x;\n}", "3/3-3");
    assert_loops("a.F90", "!$OMP DO\nDO i = 1, n\nENDDO\n!$omp end do\ndo\nend do", "1/2-3* 5/5-6");
}

TEST(fortran) {
    assert_loops("a.f90", "outer: do i = 1, n\n do j = 1, n; x = 1; end do\nend do outer",
                 "2/2-2 1/1-3");
    assert_loops("a.f", "      do 10 i = 1, n\n      do 10 j = 1, n\nc do it\n   10 x = 1",
                 "2/2-4 1/1-4");
}

TEST(any_text_is_read_to_its_end) {
    static const char *const pieces[] = {"for", "do", " ", "while", "{",  "}",  "(",
                                         ";",   "\n", "'", "\"",    "\\", "/*", "#",
                                         "end", "10", ":", "!$omp", "\0"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        for (int i = 0; i < 200; i++) {
            const char *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
            g_string_append_len(text, piece, MAX(strlen(piece), 1));
        }
        g_autofree char *exact = g_memdup2(text->str, text->len);
        g_autoptr(Experiment) experiment = experiment_new();
        loop_statements_add(experiment,
                            experiment_add_string(experiment, round % 2 ? "a.c" : "a.f"), exact,
                            text->len);
        FOR_EACH_RECORD (loop, experiment->loop_statements)
            assert_in_range(loop->line, loop->first_line, loop->last_line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(braces),
        cmocka_unit_test(what_only_looks_like_a_loop),
        cmocka_unit_test(directives),
        cmocka_unit_test(fortran),
        cmocka_unit_test(any_text_is_read_to_its_end),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
