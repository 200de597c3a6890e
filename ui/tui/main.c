/* `ptu-tui`: opens the experiments, and runs the browser on the terminal. */
#include "common/error.h"
#include "ui/cli/query_options.h"
#include "ui/complaint.h"
#include "ui/experiment_files.h"
#include "ui/open.h"
#include "ui/tui/browser.h"
#include "ui/tui/terminal.h"

#include <locale.h>
#include <stdio.h>

static const char examples[] =
    "Examples:\n"
    "  ptu-tui                          the newest experiment in this folder\n"
    "  ptu-tui app.1.ptu app.2.ptu      what changed from the first to the second\n"
    "  ptu-tui --thread 2 app.1.ptu     start with a filter\n"
    "\n"
    "Inside, ? lists the keys and q quits. `man ptu-tui` tells more.";

static bool browse(Browser *browser, GError **error) {
    g_autoptr(Terminal) terminal = terminal_open(error);
    if (!terminal)
        return false;
    for (Request request = {}; !request.quit;) {
        g_autoptr(GError) edit_error = nullptr;
        if (request.edit_path && !terminal_edit(request.edit_path, request.edit_line, &edit_error))
            browser_say(browser, "%s", edit_error->message);
        g_autofree Canvas *canvas = terminal_canvas(terminal);
        browser_draw(browser, canvas);
        terminal_show(terminal, canvas);
        Input input;
        if (!terminal_read(terminal, &input))
            return failure(error, "the terminal has gone");
        request = browser_handle(browser, input);
    }
    return true;
}

static bool open_and_browse(char *const *files, const Query *query, GError **error) {
    bool compares = g_strv_length((char **)files) == 2;
    char *old_files[] = {files[0], nullptr};
    g_autoptr(Profile) old = compares ? open_profile(old_files, error) : nullptr;
    g_autoptr(Profile) new = old || !compares ? open_profile(files + compares, error) : nullptr;
    if (!new)
        return false;
    Scene *scene = scene_new((Subject){new, files + compares},
                             (Subject){old, compares ? old_files : nullptr}, query);
    scene->on_long_load = terminal_show_busy;
    g_autoptr(Browser) browser = browser_new(scene);
    return scene_select(scene, query, error) && browse(browser, error);
}

static bool run(int argc, char **argv, GError **error) {
    g_autoptr(Query) query = query_new(nullptr);
    g_auto(GStrv) files = nullptr;
    gboolean wants_version = false;
    g_autoptr(GOptionContext) context = g_option_context_new("[FILE]...");
    g_option_context_set_summary(context, "Browses an experiment, or compares two, in a terminal.");
    g_option_context_set_description(context, examples);
    add_query_options(context, query, (const char *const[]){"event", "source-dir", nullptr});
    const GOptionEntry entries[] = {
        {"version", 0, 0, G_OPTION_ARG_NONE, &wants_version, "Print the version", nullptr}, {}};
    g_option_context_add_main_entries(context, entries, nullptr);
    if (!parse_command_line(context, argc, argv, &files, nullptr, error))
        return false;
    if (wants_version)
        return puts("ptu-tui " PTU_VERSION);
    if (!terminal_check(error))
        return false;
    g_auto(GStrv) names = *files ? distinct_experiments(files) : newest_experiments(1, error);
    return names && open_and_browse(names, query, error);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    g_set_prgname("ptu-tui");
    g_autoptr(GError) error = nullptr;
    return run(argc, argv, &error) ? 0 : complain("ptu-tui", error);
}
