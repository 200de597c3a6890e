/* Replays the keys in the files of tests/screens, and compares the screens that follow them.
 *
 * In such a file, a line `$ KEYS` is played as replay_keys() describes, lines that start with `#`
 * are comments, and all others are the screen after the keys. A file whose name starts with `diff`
 * compares two experiments. After a change that is meant, this rewrites the screens:
 *
 *     UPDATE_SCREENS=1 make check T=tui_screens */
#include "tests/support/replay.h"
#include "tests/support/test.h"

#include <glob.h>

static char *replay_script(const char *script, bool compares) {
    g_autoptr(Replay) replay =
        replay_new(replay_experiment(compares), compares ? replay_experiment(false) : nullptr);
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    GString *out = g_string_new(nullptr);
    for (char **line = lines; *line; line++) {
        if (**line == '#' || **line == '$')
            g_string_append_printf(out, "%s\n", *line);
        if (**line == '$') {
            replay_keys(replay, *line + 1);
            g_autofree char *screen = replay_screen(replay);
            g_string_append_printf(out, "%s\n", screen);
        }
    }
    return g_string_free(out, false);
}

static void print_first_difference(const char *path, const char *expected, const char *found) {
    size_t start = 0, number = 1;
    for (size_t at = 0; expected[at] == found[at]; at++)
        if (expected[at] == '\n') {
            start = at + 1;
            number++;
        }
    print_error("%s:%zu differs; if that is meant: UPDATE_SCREENS=1 make check T=tui_screens\n"
                "expected: %.*s\nfound:    %.*s\n",
                path, number, (int)strcspn(expected + start, "\n"), expected + start,
                (int)strcspn(found + start, "\n"), found + start);
}

static bool check_file(const char *path) {
    g_autofree char *expected = nullptr;
    assert_true(g_file_get_contents(path, &expected, nullptr, nullptr));
    g_autofree char *found =
        replay_script(expected, g_str_has_prefix(path_last_part(path), "diff"));
    if (!strcmp(expected, found))
        return true;
    if (g_getenv("UPDATE_SCREENS"))
        return g_file_set_contents(path, found, -1, nullptr);
    print_first_difference(path, expected, found);
    return false;
}

TEST(screens_are_as_expected) {
    glob_t files;
    assert_int_equal(glob("tests/screens/*.txt", 0, nullptr, &files), 0);
    unsigned differing = 0;
    for (size_t i = 0; i < files.gl_pathc; i++)
        differing += !check_file(files.gl_pathv[i]);
    globfree(&files);
    assert_int_equal(differing, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(screens_are_as_expected)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
