/* Compiles programs, names all their variables and heap blocks, and compares with the source. */
#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

#include "collector/binary/binaries.h"
#include "collector/binary/symbols.h"
#include "common/isa/instruction.h"
#include "tests/support/test.h"

/* Such as `[0+4]Point{x@0+8:long ...}`: bounds and counts, then members with offsets and sizes. */
static void spell(const Experiment *experiment, Id id, GString *text) {
    const Type *type = &experiment->types.at[id];
    if (type->kind == TYPE_ARRAY) {
        g_string_append_printf(text, "[%" PRId64 "+%" PRIu64 "]", type->lower_bound, type->count);
        spell(experiment, type->element, text);
    }
    FOR_EACH_RECORD (member, experiment->members) {
        if (member->owner != id)
            continue;
        assert_true(member->type < id);
        g_string_append_printf(text, "{%s@%" PRIu64 "+%" PRIu64,
                               experiment_text(experiment, member->name), member->offset,
                               member->size);
        spell(experiment, member->type, text);
        g_string_append_c(text, '}');
    }
}

static void ask_about_everything(Experiment *experiment, Id module, Binary *binary) {
    AddressRange extent = binary_extent(binary), range;
    for (uint64_t address = extent.start; address < extent.end; address++) {
        if (binary_variable_range(binary, address, &range))
            experiment_add_variable(
                experiment, (Variable){module, range.start, .size = range.end - range.start});
    }
    const RangeTable *functions = symbols_functions(binary_symbols(binary));
    for (const RangeEntry *code = functions->at; code < functions->at + functions->count; code++) {
        Outline outline;
        for (uint64_t address = code->start; address < code->end; address += outline.length) {
            size_t size;
            const uint8_t *bytes = binary_bytes(binary, address, &size);
            outline_decode(bytes, size, address, &outline);
            Location call = {module, .address = outline_end(&outline) - 1};
            if (outline_is_call(&outline))
                experiment_add_pointee(
                    experiment, (Pointee){.location = experiment_add_location(experiment, call)});
        }
    }
}

/* A line `name=type` for each variable, and `*pointer=type name` for each heap block. */
static char *list_data(const Experiment *experiment) {
    GString *text = g_string_new("\n");
    FOR_EACH_RECORD (variable, experiment->variables) {
        g_string_append_printf(text, "%s=", experiment_text(experiment, variable->name));
        spell(experiment, variable->type, text);
        g_string_append_c(text, '\n');
    }
    FOR_EACH_RECORD (pointee, experiment->pointees) {
        const Site *site = &experiment->sites.at[experiment->locations.at[pointee->location].site];
        if (pointee->returned)
            g_string_append_printf(
                text, "%s returns it\n",
                experiment_text(experiment, experiment->functions.at[site->function].name));
        if (pointee->type)
            g_string_append_printf(
                text, "*%s=%s\n", experiment_text(experiment, pointee->pointer),
                experiment_text(experiment, experiment->types.at[pointee->type].name));
    }
    return g_string_free(text, false);
}

static char *name_data(const char *path) {
    g_autoptr(Experiment) experiment = experiment_new();
    experiment_add_run(experiment, (Run){});
    g_autoptr(Binaries) binaries = binaries_new(experiment);
    g_autoptr(Image) image = image_open(path, 0);
    Id module = experiment_add_module(
        experiment, (Module){experiment_add_string(experiment, path),
                             .build_id = experiment_add_string(experiment, image->build_id)});
    ask_about_everything(experiment, module, binaries_get(binaries, module));
    binaries_name_all(binaries, (const uint64_t[]){0});
    return list_data(experiment);
}

static void assert_data(const char *compile, const char *source, const char *const *expected) {
    if (!g_file_test(source, G_FILE_TEST_EXISTS))
        SKIP("not run from the root of the source tree");
    g_autofree char *path = g_canonicalize_filename(source, nullptr);
    g_autofree char *folder = g_dir_make_tmp("ptu-variables-XXXXXX", nullptr);
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *command = g_strdup_printf("%s -g -Wl,--build-id %s", compile, quoted);
    g_auto(GStrv) arguments = nullptr;
    int status = 1;
    g_shell_parse_argv(command, nullptr, &arguments, nullptr);
    bool ran = g_spawn_sync(folder, arguments, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr,
                            nullptr, nullptr, &status, nullptr);
    g_autofree char *program = g_build_filename(folder, "a.out", nullptr);
    g_autofree char *data = status ? nullptr : name_data(program);
    g_autoptr(GDir) files = g_dir_open(folder, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *file = g_build_filename(folder, name, nullptr);
        g_unlink(file);
    }
    g_rmdir(folder);
    if (!ran) {
        print_message("%s is not installed\n", arguments[0]);
        return;
    }
    assert_int_equal(status, 0);
    for (; *expected; expected++)
        if (!data || !strstr(data, *expected))
            fail_msg("%s: no `%s` in%s", compile, *expected, data ?: "");
}

TEST(variables_and_blocks_of_cpp) {
    static const char *const expected[] = {
        "\nShard::count=\n",
        "\nmain::calls=\n",
        "\nstore::grid=[0+2][0+300]\n",
        "\ntotals={@0+64[0+8]}\n",
        "\noutline={length@0+4}{points@8+8}\n",
        "\nstore::shards=[0+4]{@0+8{id@0+8}}{lock@8+40",
        "{hits@48+8{@0+8{@0+8}}}{low@56+1}{high@56+2}\n",
        "\n*corners=Point\n",
        "\n*outline.points=Point\n",
        "\n*local=Path\n",
        "=Shard\n",
        "\nchecked(unsigned long) returns it\n",
        nullptr,
    };
    static const char *const compilers[] = {"g++ -O2", "g++ -O0 -gdwarf-4", "clang++ -O2",
                                            "clang++ -O0"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        assert_data(compilers[i], "tests/programs/names/variables.cpp", expected);
}

TEST(variables_and_blocks_of_fortran) {
    static const char *const expected[] = {
        "\nfields::heat=[0+201][1+3]\n",
        "\nfields::prepare::visits=[1+3]\n",
        "\n/limits/={low@0+4}{high@4+16[1+4]}\n",
        "\n*fields::cells=cell\n",
        nullptr,
    };
    assert_data("gfortran -O0", "tests/programs/names/variables.f90", expected);
    assert_data("gfortran -O2", "tests/programs/names/variables.f90", expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_and_blocks_of_cpp),
        cmocka_unit_test(variables_and_blocks_of_fortran),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
