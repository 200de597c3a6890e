/* What the terminal UI does, whatever the columns of the views are. */
#include "tests/support/replay.h"
#include "tests/support/test.h"

static Replay *start(const char *keys) {
    Replay *replay = replay_new(replay_experiment(false), nullptr);
    replay_keys(replay, keys);
    return replay;
}

static bool shows(const Replay *replay, const char *pattern) {
    g_autofree char *screen = replay_screen(replay);
    return g_regex_match_simple(pattern, screen, G_REGEX_MULTILINE, 0);
}

/* After the keys, the screen matches a regular expression; with a `!` before it, it does not. */
static void expect(Replay *replay, const char *keys, const char *pattern) {
    replay_keys(replay, keys);
    bool negated = *pattern == '!';
    if (shows(replay, pattern + negated) == negated)
        fail_msg("after '%s', expected %s of\n%s", keys, pattern, replay_screen(replay));
}

TEST(enter_drills_down_and_escape_returns_to_the_same_screen) {
    g_autoptr(Replay) replay = start("/memcpy Enter /relax Enter Esc");
    g_autofree char *before = replay_screen(replay);
    expect(replay, "Enter", "^>.*self .*relax");
    expect(replay, "Enter", "^>.*row\\[i\\] = row");
    expect(replay, "Enter", "^>.*movsd");
    replay_keys(replay, "Esc Esc Esc");
    g_autofree char *after = replay_screen(replay);
    assert_string_equal(after, before);
}

TEST(q_closes_before_it_quits) {
    g_autoptr(Replay) replay = start("Enter ?");
    for (int i = 0; i < 3; i++) {
        replay_keys(replay, "q");
        assert_int_equal(replay->request.quit, i == 2);
    }
}

TEST(a_finding_leads_to_its_evidence) {
    g_autoptr(Replay) replay = start("w /false-sharing Enter");
    expect(replay, "Enter", "sharing(.|\n)*^>.*tally");
}

TEST(marked_rows_have_a_total) {
    g_autoptr(Replay) replay = start("/count_hit Enter Space /count_miss Enter Space");
    expect(replay, "", "2 marked .*0\\.200 s");
    expect(replay, "I", "2 marked .*0\\.200 s");
    expect(replay, "u", "!marked");
}

TEST(marks_in_a_tree_never_count_a_sample_twice) {
    g_autoptr(Replay) replay = start("2 Space Space");
    expect(replay, "", "1 marked .*Total 0\\.400 s");
}

TEST(the_cursor_and_the_folds_outlast_a_filter) {
    g_autoptr(Replay) replay = start("2 H");
    expect(replay, "", "^>.*relax");
    expect(replay, "t Down Enter", "--thread 2 keeps 300 of 700(.|\n)*^>.*relax");
    expect(replay, "x", "!--thread");
    expect(replay, "", "^>.*relax");
}

TEST(a_filter_holds_in_every_tab) {
    g_autoptr(Replay) replay = start("t Down Space Space Enter");
    for (int i = 0; i < 14; i++)
        expect(replay, "Tab", "--thread 2 --thread 3 keeps 400 of 700");
}

TEST(marks_filter_the_linked_pane) {
    g_autoptr(Replay) replay = start("size:100x40 5");
    expect(replay, "", "relax");
    expect(replay, "/tally Enter Space", "!relax");
    expect(replay, "w /count_miss Enter Enter Enter", "--cacheline 0x6000(.|\n)*^>.*tally.misses");
    expect(replay, "Esc Esc u /relax Enter Space", "grid");
    expect(replay, "", "!tally");
}

TEST(a_range_of_the_timeline_filters_the_other_views) {
    g_autoptr(Replay) replay = start("0 G Space < Space");
    expect(replay, "1", "--time 0\\.3\\d+:0\\.40* keeps");
    expect(replay, "", "!^\\|  0\\.\\d+ s .*relax");
    expect(replay, "", "count_hit");
}

TEST(the_flame_graph_zooms_to_a_frame) {
    g_autoptr(Replay) replay = start("3");
    expect(replay, "", "worker");
    expect(replay, "/read_input Enter Enter", "!worker");
    expect(replay, "", "memcpy {30}");
    expect(replay, "Esc", "worker");
}

TEST(the_command_asks_what_the_screen_shows) {
    g_autoptr(Replay) replay = start("size:120x24 t Enter b /line Enter Enter I");
    expect(replay, ":",
           "ptu report hotspots -i app.2.ptu --by line --sort \\+self_percent --thread 1$");
}

TEST(the_editor_is_asked_for_the_line_under_the_cursor) {
    g_autoptr(Replay) replay = start("/relax Enter a Up e");
    g_autofree char *path = g_canonicalize_filename(REPLAY_SOURCES "/app.c", nullptr);
    assert_string_equal(replay->request.edit_path, path);
    assert_int_equal(replay->request.edit_line, 8);
    expect(replay, "Esc /memcpy Enter e", "not found.*/src/libc.c");
    assert_null(replay->request.edit_path);
}

TEST(the_mouse_chooses_tabs_rows_and_keys) {
    g_autoptr(Replay) replay = start("");
    expect(replay, "click:memcpy", "^>.*memcpy");
    expect(replay, "click:memcpy", "callers of memcpy");
    expect(replay, "click:Back click:Tree click:▸", "memcpy|GOMP|count_hit|solve \\[omp");
    expect(replay, "click:Help", "Move up");
    expect(replay, "wheel:5,10", "!Move up");
}

TEST(names_stay_text_and_wide_ones_align) {
    g_autoptr(Replay) replay = start("size:160x40");
    expect(replay, "", "evil\\\\x1b\\[2Jname");
    const Canvas *canvas = replay->canvas;
    int module_columns[2] = {};
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x + 1 < canvas->width; x++) {
            gunichar first = canvas_glyph(canvas, x, y)->character;
            bool is_wide = first == 0x8bfb;
            if (!is_wide && (first != 'J' || canvas_glyph(canvas, x + 1, y)->character != 'n'))
                continue;
            while (canvas_glyph(canvas, x, y)->character != 'p')
                x++;
            module_columns[is_wide] = x;
        }
    assert_int_not_equal(module_columns[0], 0);
    assert_int_equal(module_columns[0], module_columns[1]);
    expect(replay, "plain", "\\\\u8bfb");
}

TEST(no_key_is_bound_twice) {
    for (Action action = ACTION_UP; action < ACTION_COUNT; action++) {
        assert_non_null(bindings[action].help);
        for (int i = 0; i < BINDING_KEY_LIMIT && bindings[action].keys[i]; i++)
            assert_int_equal(input_action((Input){.key = bindings[action].keys[i]}), action);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enter_drills_down_and_escape_returns_to_the_same_screen),
        cmocka_unit_test(q_closes_before_it_quits),
        cmocka_unit_test(a_finding_leads_to_its_evidence),
        cmocka_unit_test(marked_rows_have_a_total),
        cmocka_unit_test(marks_in_a_tree_never_count_a_sample_twice),
        cmocka_unit_test(the_cursor_and_the_folds_outlast_a_filter),
        cmocka_unit_test(a_filter_holds_in_every_tab),
        cmocka_unit_test(marks_filter_the_linked_pane),
        cmocka_unit_test(a_range_of_the_timeline_filters_the_other_views),
        cmocka_unit_test(the_flame_graph_zooms_to_a_frame),
        cmocka_unit_test(the_command_asks_what_the_screen_shows),
        cmocka_unit_test(the_editor_is_asked_for_the_line_under_the_cursor),
        cmocka_unit_test(the_mouse_chooses_tabs_rows_and_keys),
        cmocka_unit_test(names_stay_text_and_wide_ones_align),
        cmocka_unit_test(no_key_is_bound_twice),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
