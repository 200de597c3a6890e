/* Tables as text, CSV and JSON. */
#include "tests/support/test.h"

#include "tests/support/synthetic.h"
#include "ui/render/render.h"
#include "ui/render/safe_text.h"
#include "ui/render/shorten.h"

#include <jansson.h>
#include <string.h>

typedef enum { AS_TEXT, AS_CSV, AS_JSON } Form;

static char *render(const Table *table, Form form, TextStyle style) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (form == AS_TEXT)
        render_text(out, table, style);
    else
        (form == AS_CSV ? render_csv : render_json)(out, table);
    fclose(out);
    return text;
}

static void assert_rendered(const Table *table, Form form, TextStyle style, const char *expected) {
    g_autofree char *text = render(table, form, style);
    assert_string_equal(text, expected);
}

static Table *mixed_table(void) {
    static const Column columns[] = {
        {"name", "Name", 0},
        {"file", "At", 0},
        {"line", "", COLUMN_JOINED},
        {"share", "Share", COLUMN_LEADING | COLUMN_BAR},
        {"count", "Count", COLUMN_OPTIONAL},
        {"address", "Address", COLUMN_DATA_ONLY},
        {"nothing", "Nothing", 0},
        {"advice", "Try", COLUMN_BELOW | COLUMN_PEOPLE_ONLY},
    };
    Table *table = table_new();
    table->view = "mixed";
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table_add_row(table);
    table_put(table, cell_name("計算"), cell_path("/src/a.c"), cell_line(12), cell_percent(50),
              cell_count(1234567), cell_address(0xff), cell_null(),
              cell_text("pad each element of the array to a whole cacheline"));
    table_add_row(table);
    table_put(table, cell_name("=a,\"b\""), cell_path(""), cell_line(0), cell_percent(0.01),
              cell_count(0));
    table_note(table, "A note.");
    return table;
}

TEST(text_is_aligned_and_gives_way_to_the_width) {
    g_autoptr(Table) table = mixed_table();
    assert_rendered(table, AS_TEXT, (TextStyle){.width = 60, .unicode = true, .bars = true},
                    "Share             Name    At          Count\n"
                    "50.0% █████       計算    a.c:12  1,234,567\n"
                    "    Try: pad each element of the array to a whole cacheline\n"
                    "<0.1%             =a,\"b\"                  0\n"
                    "\nNote: A note.\n");
    table_keep_top(table, 1);
    assert_rendered(table, AS_TEXT, (TextStyle){.width = 32, .bars = true},
                    "Share  Name          At\n"
                    "50.0%  \\u8a08\\u7b97  a.c:12\n"
                    "    Try: pad each element of the\n"
                    "         array to a whole\n"
                    "         cacheline\n"
                    "(1 more row; see --top all)\n"
                    "\nNote: A note.\n");
}

TEST(csv_and_json_hold_raw_values) {
    g_autoptr(Table) table = mixed_table();
    assert_rendered(table, AS_CSV, (TextStyle){},
                    "name,file,line,share,count,address,nothing\n"
                    "計算,/src/a.c,12,50,1234567,0xff,\n"
                    "\"'=a,\"\"b\"\"\",,,0.01,0,,\n");
    g_autofree char *text = render(table, AS_JSON, (TextStyle){});
    json_t *document = json_loads(text, 0, nullptr);
    const char *name, *address;
    int count;
    assert_int_equal(json_unpack(document, "{s:[{s:s,s:i,s:s,s:n},{s:n}]}", "rows", "name", &name,
                                 "count", &count, "address", &address, "nothing", "file"),
                     0);
    assert_string_equal(name, "計算");
    assert_string_equal(address, "0xff");
    assert_int_equal(count, 1234567);
    json_decref(document);
}

TEST(a_tree_has_guides_and_starts_again_when_deep) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 3, "main;a;b;c;d;e;function_f", .thread = 1);
    synthetic_samples(experiment, 1, "main;z", .thread = 1);
    g_autoptr(Profile) profile = profile_new(experiment);
    g_autoptr(Table) table = synthetic_report(profile, "bottom-up --function z", nullptr);
    g_ptr_array_set_size(table->notes, 0);
    assert_rendered(table, AS_TEXT, (TextStyle){.width = 80, .unicode = true},
                    "   Self  Self %  Function  Module\n"
                    "0.001 s  100.0%  z         app\n"
                    "0.001 s  100.0%  └─main    app\n");
    g_autoptr(Table) tree = synthetic_report(profile, "tree", nullptr);
    assert_rendered(tree, AS_TEXT, (TextStyle){.width = 44},
                    "Self %    Total  Total %  Function\n"
                    "  0.0%  0.004 s   100.0%  main\n"
                    "  0.0%  0.003 s    75.0%  |-a\n"
                    "  0.0%  0.003 s    75.0%  | `-b\n"
                    "  0.0%  0.003 s    75.0%  |   `-c\n"
                    "  0.0%  0.003 s    75.0%  |     `-d\n"
                    "  0.0%  0.003 s    75.0%  +4 `-e\n"
                    " 75.0%  0.003 s    75.0%  +4   `-function_f\n"
                    " 25.0%  0.001 s    25.0%  `-z\n");
}

static void assert_shortened(const char *name, unsigned width, const char *expected) {
    g_autofree char *text = shorten_name(name, width, true);
    assert_string_equal(text, expected);
}

TEST(long_names_lose_what_matters_least_first) {
    const char *name = "void std::vector<std::pair<int, long> >::insert<char>(char const&) const";
    assert_shortened("libGraphicsMagick.so.3+0x8b930", 16, "libGrap…+0x8b930");
    assert_shortened(name, 100, name);
    assert_shortened(name, 68, "void std::vector<std::pair<…> >::insert<char>(char const&) const");
    assert_shortened(name, 50, "std::vector<std::pair<int, long> >::insert<char>");
    assert_shortened(name, 30, "std::vector<…>::insert<…>");
    assert_shortened(name, 20, "std::vector::insert");
    assert_shortened(name, 12, "…::insert");
    assert_shortened(name, 4, "ins…");
    assert_shortened("bool operator< <Big<int> >(Big<int> const&)", 12, "operator<<…>");
    assert_shortened("(anonymous namespace)::run(int)::{lambda(int)#1}::operator()(int) const", 40,
                     "…::run::{lambda(int)#1}::operator()");
    assert_shortened("Grid<double>::step(int, double) [omp a.cc:9]", 28,
                     "Grid<…>::step [omp a.cc:9]");
    assert_shortened("<alloc::Vec<T> as core::Drop>::drop", 12, "…::drop");
}

TEST(control_characters_and_bad_bytes_become_text) {
    g_autofree char *text = safe_text("a\033[2J\n\xff\xc2\x9b\xe2\x80\xae é\tb");
    assert_string_equal(text, "a\\x1b[2J\\x0a\\xff\\u009b\\u202e é  b");
}

static char *random_name(GRand *random) {
    static const char *const pieces[] = {
        "<",    ">",  "(",  ")", "::", " ",  "operator", "[",  "]",        "{",    "}",    "\033",
        "\xff", "漢", "\t", "é", "\n", "->", "name",     "\"", "\xcc\x81", "\xe2", "const"};
    GString *name = g_string_new("x");
    for (int i = g_rand_int_range(random, 0, 60); i > 0; i--)
        g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(name, false);
}

static void check_rendering(const Table *table, TextStyle style) {
    g_autofree char *text = render(table, AS_TEXT, style);
    assert_true(style.unicode ? g_utf8_validate(text, -1, nullptr) : g_str_is_ascii(text));
    assert_null(strpbrk(text, "\033\t"));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        assert_in_range(text_width(*line), 0, style.width);
    g_autofree char *json = render(table, AS_JSON, style);
    json_t *document = json_loads(json, 0, nullptr);
    assert_non_null(document);
    assert_null(strchr(json, '<'));
    json_decref(document);
}

TEST(any_name_fits_any_width) {
    static const char *const views[] = {"summary", "hotspots", "tree", "bottom-up"};
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Experiment *experiment = synthetic_new();
        synthetic_samples(experiment, 2, "a;b;c;d;e;f;g;h;i;j;k", .thread = 1);
        synthetic_samples(experiment, 1, "a;b;l", .thread = 2);
        FOR_EACH_RECORD (function, experiment->functions) {
            g_autofree char *name = random_name(random);
            experiment->runs.at[1].command = function->name =
                experiment_add_string(experiment, name);
            experiment_note(experiment, "%s", name);
        }
        g_autoptr(Profile) profile = profile_new(experiment);
        TextStyle style = {g_rand_int_range(random, 20, 150), .unicode = seed & 4,
                           .bars = seed & 8};
        Query query = {.view = (char *)views[seed % 4], .for_people = true, .width = style.width};
        g_autoptr(Table) table = query_run(profile, &query, nullptr);
        check_rendering(table, style);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_aligned_and_gives_way_to_the_width),
        cmocka_unit_test(csv_and_json_hold_raw_values),
        cmocka_unit_test(a_tree_has_guides_and_starts_again_when_deep),
        cmocka_unit_test(long_names_lose_what_matters_least_first),
        cmocka_unit_test(control_characters_and_bad_bytes_become_text),
        cmocka_unit_test(any_name_fits_any_width),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
