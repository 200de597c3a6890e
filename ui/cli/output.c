#include "ui/cli/output.h"

#include "analyzer/suggest.h"
#include "common/error.h"
#include "ui/render/safe_text.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LEAST_WIDTH = 20, MOST_WIDTH = 10000, WIDTH_OF_FILES = 120 };

static gboolean parse_format(const char *option, const char *value, void *output, GError **error) {
    static const char *const names[] = {"text", "csv", "json", nullptr};
    int choice = find_choice(option, value, names, error);
    ((Output *)output)->format = MAX(choice, 0);
    return choice >= 0;
}

static gboolean parse_colour(const char *option, const char *value, void *output, GError **error) {
    static const char *const names[] = {"auto", "always", "never", nullptr};
    int choice = find_choice(option, value, names, error);
    ((Output *)output)->colour = MAX(choice, 0);
    return choice >= 0;
}

/* 0 if the text is no sensible width. */
static unsigned read_width(const char *text) {
    guint64 width = 0;
    g_ascii_string_to_unsigned(text ? text : "", 10, LEAST_WIDTH, MOST_WIDTH, &width, nullptr);
    return width;
}

static gboolean parse_width(const char *option, const char *value, void *output, GError **error) {
    ((Output *)output)->width = read_width(value);
    return ((Output *)output)->width ||
           usage_failure(error, "%s takes a number from %d to %d, not '%s'", option, LEAST_WIDTH,
                         MOST_WIDTH, value);
}

void output_add_options(GOptionContext *context, Output *output) {
    static const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_CALLBACK, parse_format, "Print text (default), csv or json",
         "FORMAT"},
        {"width", 0, 0, G_OPTION_ARG_CALLBACK, parse_width, "Fit text into N columns", "N"},
        {"color", 0, 0, G_OPTION_ARG_CALLBACK, parse_colour,
         "Use colour and bars: auto (default), always or never", "WHEN"},
        {},
    };
    GOptionGroup *group =
        g_option_group_new("output", "Output:", "Show the options for output", output, nullptr);
    g_option_group_add_entries(group, entries);
    g_option_context_add_group(context, group);
}

static unsigned find_width(const Output *output) {
    struct winsize size = {};
    if (output->width)
        return output->width;
    if (read_width(g_getenv("COLUMNS")))
        return read_width(g_getenv("COLUMNS"));
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_col ? MAX(size.ws_col, LEAST_WIDTH) : WIDTH_OF_FILES;
}

static TextStyle find_style(const Output *output) {
    bool on_terminal = output->colour == COLOUR_AUTO && isatty(STDOUT_FILENO);
    const char *no_colour = g_getenv("NO_COLOR");
    bool refused = (no_colour && *no_colour) || !g_strcmp0(g_getenv("TERM"), "dumb");
    return (TextStyle){.width = find_width(output),
                       .unicode = g_get_charset(nullptr),
                       .bars = output->colour == COLOUR_ALWAYS || on_terminal,
                       .colour = output->colour == COLOUR_ALWAYS || (on_terminal && !refused)};
}

void output_prepare_query(const Output *output, Query *query) {
    TextStyle style = find_style(output);
    query->for_people = output->format == FORMAT_TEXT;
    query->width = style.width;
    query->unicode = style.unicode;
}

bool output_table(const Output *output, const Table *table, GError **error) {
    if (output->format == FORMAT_TEXT)
        render_text(stdout, table, find_style(output));
    else if (output->format == FORMAT_JSON)
        render_json(stdout, table);
    else
        render_csv(stdout, table);
    if (!flush_stream(stdout, "standard output", error))
        return false;
    for (unsigned i = 0; output->format == FORMAT_CSV && i < table->notes->len; i++) {
        g_autofree char *note = safe_text(g_ptr_array_index(table->notes, i));
        fprintf(stderr, "ptu: note: %s\n", note);
    }
    return true;
}

bool flush_stream(FILE *out, const char *name, GError **error) {
    return (!fflush(out) && !ferror(out)) ||
           failure(error, "cannot write %s: %s", name, g_strerror(errno));
}
