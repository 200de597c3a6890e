#include "ui/cli/setup.h"

#include <math.h>

#include "common/clock.h"
#include "common/error.h"
#include "ui/cli/setup_file.h"

enum { HIGHEST_RATE_HZ = 100000, LONGEST_SECONDS = 1000000000 };

void setup_clear(Setup *setup) {
    g_free(setup->analysis);
    g_free(setup->rate);
    g_free(setup->delay);
    g_free(setup->duration);
    g_free(setup->folder);
    g_free(setup->output);
    g_strfreev(setup->command);
    g_strfreev(setup->environment);
    g_strfreev(setup->events);
}

static void fill(char **setting, GHashTable *section, const char *key) {
    if (!*setting)
        *setting = g_strdup(g_hash_table_lookup(section, key));
}

static bool fill_words(char ***words, GHashTable *section, const char *key, GError **error) {
    const char *text = g_hash_table_lookup(section, key);
    if (*words || !text || g_shell_parse_argv(text, nullptr, words, error))
        return true;
    g_prefix_error(error, "%s: ", key);
    return false;
}

static void fill_sampling(Setup *setup, GHashTable *section) {
    fill(&setup->rate, section, "rate");
    char *events = g_hash_table_lookup(section, "events");
    if (events && !setup->events)
        setup->events = g_strdupv((char *[]){events, nullptr});
}

/* A folder in the file is relative to the file. */
static void fill_folder(Setup *setup, GHashTable *section, const char *path) {
    const char *folder = g_hash_table_lookup(section, "folder") ?: ".";
    g_autofree char *file = g_canonicalize_filename(path, nullptr),
                    *beside = g_path_get_dirname(file);
    setup->folder = g_str_has_prefix(folder, "~/")
                        ? g_build_filename(g_get_home_dir(), folder + 1, nullptr)
                        : g_canonicalize_filename(folder, beside);
}

static bool check_project(const Setup *setup, GError **error) {
    for (char **setting = setup->environment; setting && *setting; setting++)
        if (!strchr(*setting, '=') || **setting == '=')
            return failure(error, "environment: `%s` is not of the form NAME=VALUE", *setting);
    return setup->command || failure(error, "it has no `command`");
}

bool setup_add_project(Setup *setup, const char *path, const char *name, GError **error) {
    static const char *const keys[] = {"command",  "folder", "environment", "duration", "delay",
                                       "analysis", "events", "rate",        nullptr};
    g_autoptr(GHashTable) section = setup_file_section(path, "project", name, keys, error);
    if (!section)
        return false;
    fill(&setup->analysis, section, "analysis");
    fill(&setup->delay, section, "delay");
    fill(&setup->duration, section, "duration");
    fill_sampling(setup, section);
    fill_folder(setup, section, path);
    if (fill_words(&setup->command, section, "command", error) &&
        fill_words(&setup->environment, section, "environment", error) &&
        check_project(setup, error))
        return true;
    g_prefix_error(error, "%s, project %s: ", path, name);
    return false;
}

static bool find_built_in(const char *name, Analysis *analysis) {
    for (*analysis = 0; *analysis < ANALYSIS_COUNT; ++*analysis)
        if (!name || !g_ascii_strcasecmp(name, analysis_name(*analysis)))
            return true;
    return false;
}

static bool resolve_analysis(Setup *setup, const char *path, Analysis *analysis, GError **error) {
    static const char *const keys[] = {"base", "events", "rate", nullptr};
    static const char built_in[] = "hotspots, memory, events or calls";
    if (find_built_in(setup->analysis, analysis))
        return true;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return usage_failure(error, "there is no analysis `%s`: choose %s, or define it in %s",
                             setup->analysis, built_in, path);
    g_autoptr(GHashTable) section =
        setup_file_section(path, "analysis", setup->analysis, keys, error);
    if (!section)
        return false;
    fill_sampling(setup, section);
    const char *base = g_hash_table_lookup(section, "base");
    return find_built_in(base, analysis) ||
           failure(error, "%s, analysis %s: its base is `%s`, but must be %s", path,
                   setup->analysis, base, built_in);
}

static bool parse_seconds(const char *what, const char *text, uint64_t *time_ns, GError **error) {
    if (!text)
        return true;
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    if (end == text || *end || !(seconds >= 0 && seconds <= LONGEST_SECONDS))
        return usage_failure(error,
                             "the %s is `%s`, but must be a number of seconds, such as 30 or 0.5",
                             what, text);
    *time_ns = llround(seconds * SECOND_NS);
    return true;
}

bool setup_resolve(Setup *setup, const char *path, CollectOptions *options, GError **error) {
    if (!resolve_analysis(setup, path, &options->analysis, error) ||
        !parse_seconds("delay", setup->delay, &options->delay_ns, error) ||
        !parse_seconds("duration", setup->duration, &options->duration_ns, error))
        return false;
    if (setup->duration && !options->duration_ns)
        return usage_failure(error, "the duration must be above 0; leave it out for no limit");
    guint64 rate_hz = 0;
    if (setup->rate &&
        !g_ascii_string_to_unsigned(setup->rate, 10, 1, HIGHEST_RATE_HZ, &rate_hz, nullptr))
        return usage_failure(
            error, "the rate is `%s`, but must be a whole number of samples a second, from 1 to %d",
            setup->rate, HIGHEST_RATE_HZ);
    options->frequency_hz = rate_hz;
    options->command = setup->command;
    options->environment = setup->environment;
    options->folder = setup->folder;
    options->output = setup->output;
    options->events = setup->events;
    return true;
}
