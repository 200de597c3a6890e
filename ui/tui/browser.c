/* Turns inputs into actions, and hands each to whom it concerns. */
#include "ui/tui/browser_state.h"

enum { WHEEL_LINES = 3 };

Browser *browser_new(Scene *scene) {
    Browser *browser = g_new0(Browser, 1);
    browser->scene = scene;
    browser->tabs = tabs_new(scene);
    browser->buttons = g_array_new(false, false, sizeof(Button));
    return browser;
}

static void dialog_clear(Dialog *dialog) {
    pane_free(dialog->pane);
    g_free(dialog->title);
    *dialog = (Dialog){};
}

void browser_free(Browser *browser) {
    dialog_clear(&browser->dialog);
    g_ptr_array_unref(browser->tabs);
    g_array_unref(browser->buttons);
    scene_free(browser->scene);
    g_free(browser->message);
    g_free(browser->edit_path);
    g_free(browser);
}

void browser_say(Browser *browser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_free(browser->message);
    browser->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void search(Browser *browser, int direction) {
    Pane *pane = browser_pane(browser);
    const GString *typed = browser->scene->search;
    if (typed->len && !pane->type->search(pane, direction))
        browser_say(browser, "no match for '%s'", typed->str);
}

/* False if the input ends the search, and still has its usual meaning. */
static bool type_search(Browser *browser, Input input) {
    if (input_edit(input, browser->scene->search)) {
        search(browser, 0);
        return true;
    }
    if (input.key == INPUT_UP || input.key == INPUT_DOWN) {
        search(browser, input.key == INPUT_UP ? -1 : 1);
        return true;
    }
    browser->is_searching = false;
    if (input.key == INPUT_ESCAPE)
        g_string_truncate(browser->scene->search, 0);
    return input.key == INPUT_ESCAPE || input.key == INPUT_ENTER || input.key == INPUT_BACKSPACE;
}

static void act_in_dialog(Browser *browser, Action action) {
    Dialog dialog = browser->dialog;
    bool unfilters = action == ACTION_UNFILTER && dialog.pane->ignored;
    if (action != ACTION_OPEN && action != ACTION_BACK && action != ACTION_CLOSE && !unfilters) {
        dialog.pane->type->act(dialog.pane, action);
        return;
    }
    browser->dialog = (Dialog){};
    g_string_truncate(browser->scene->search, 0);
    if (unfilters)
        remove_filter(browser, dialog.pane->ignored);
    else if (action == ACTION_OPEN && dialog.choose)
        dialog.choose(browser, dialog.pane);
    dialog_clear(&dialog);
}

/* False on a tab's first page. */
static bool close_page(Browser *browser) {
    GPtrArray *pages = browser_tab(browser)->pages;
    if (pages->len == 1)
        return false;
    g_ptr_array_set_size(pages, pages->len - 1);
    return true;
}

static void switch_experiment(Browser *browser) {
    Scene *scene = browser->scene;
    if (!scene->old.profile) {
        browser_say(browser, "to compare two experiments, name both: ptu-tui OLD NEW");
        return;
    }
    scene->shows_old = !scene->shows_old;
    browser_say(browser, "the views but the diff now show the %s experiment",
                scene->shows_old ? "old" : "new");
}

static void act_in_page(Browser *browser, Action action) {
    static void (*const commands[ACTION_COUNT])(Browser *) = {
        [ACTION_EDIT] = drill_to_editor,   [ACTION_DETAILS] = show_details,
        [ACTION_CHOOSE_TAB] = ask_for_tab, [ACTION_SORT] = ask_for_order,
        [ACTION_GROUP] = ask_for_grouping, [ACTION_OPTIONS] = ask_for_option,
        [ACTION_EVENT] = ask_for_event,    [ACTION_OTHER_EXPERIMENT] = switch_experiment,
        [ACTION_FILTER] = filter_by_rows,  [ACTION_UNFILTER] = ask_to_remove_filters,
        [ACTION_COMMAND] = show_command,   [ACTION_HELP] = show_help,
    };
    static const FilterKind filters[ACTION_COUNT] = {
        [ACTION_THREAD] = FILTER_THREAD, [ACTION_PROCESS] = FILTER_PROCESS,
        [ACTION_RANK] = FILTER_RANK,     [ACTION_CPU] = FILTER_CPU,
        [ACTION_MODULE] = FILTER_MODULE,
    };
    unsigned tab_count = browser->tabs->len;
    if (page_act(browser_page(browser), action))
        return;
    if (commands[action])
        commands[action](browser);
    else if (filters[action])
        ask_for_filter(browser, filters[action]);
    else if (action == ACTION_NEXT_TAB || action == ACTION_PREVIOUS_TAB)
        browser->tab = (browser->tab + (action == ACTION_NEXT_TAB ? 1 : tab_count - 1)) % tab_count;
    else if (action == ACTION_BACK && !close_page(browser))
        g_string_truncate(browser->scene->search, 0);
    else if (action == ACTION_OPEN || action == ACTION_CALLERS || action == ACTION_SOURCE ||
             action == ACTION_ASSEMBLY)
        drill(browser, action);
}

/* False to quit. */
static bool act(Browser *browser, Action action) {
    if (action == ACTION_SEARCH) {
        browser->is_searching = true;
        g_string_truncate(browser->scene->search, 0);
    } else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH) {
        search(browser, action == ACTION_NEXT_MATCH ? 1 : -1);
    } else if (browser->dialog.pane) {
        act_in_dialog(browser, action);
    } else if (action == ACTION_CLOSE) {
        return close_page(browser);
    } else {
        act_in_page(browser, action);
    }
    return action != ACTION_QUIT;
}

static Action press_button(Browser *browser, const Button *button) {
    if (!button->action) {
        dialog_clear(&browser->dialog);
        browser->tab = button->tab;
    }
    return button->action;
}

/* Gives the action that the mouse's input amounts to, if any is left to do. */
static Action point(Browser *browser, Input input) {
    for (unsigned i = 0; i < browser->buttons->len && input.key == INPUT_PRESS; i++)
        if (area_contains(g_array_index(browser->buttons, Button, i).area, input.x, input.y))
            return press_button(browser, &g_array_index(browser->buttons, Button, i));

    const Pane *before = browser_pane(browser);
    if (!browser->dialog.pane && input.key != INPUT_RELEASE)
        page_focus_at(browser_page(browser), input.x, input.y);
    Pane *pane = browser_pane(browser);
    if (input.key == INPUT_WHEEL_UP || input.key == INPUT_WHEEL_DOWN) {
        for (int i = 0; i < WHEEL_LINES; i++)
            pane->type->act(pane, input.key == INPUT_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
        return ACTION_NONE;
    }
    if (input.key == INPUT_PRESS && !area_contains(pane->area, input.x, input.y))
        return browser->dialog.pane ? ACTION_BACK : ACTION_NONE;
    Action action =
        pane->type->point(pane, (Input){input.key, input.x - pane->area.x, input.y - pane->area.y});
    return pane == before ? action : ACTION_NONE;
}

/* The digits count from the hotspots, so that each keeps its meaning beside a diff. */
static void go_to_numbered_tab(Browser *browser, gunichar digit) {
    unsigned tab = (digit - '0' + 9) % 10 + (browser->scene->old.profile != nullptr);
    if (!browser->dialog.pane && tab < browser->tabs->len)
        browser->tab = tab;
}

Request browser_handle(Browser *browser, Input input) {
    g_clear_pointer(&browser->edit_path, g_free);
    if (!input.key)
        return (Request){};
    if (input.key != INPUT_RELEASE)
        g_clear_pointer(&browser->message, g_free);
    if (browser->is_searching && input.key != INPUT_RELEASE && type_search(browser, input))
        return (Request){};
    unsigned tab = browser->tab;
    Action action = input_is_mouse(input) ? point(browser, input) : input_action(input);
    if (action == ACTION_TAB_BY_NUMBER)
        go_to_numbered_tab(browser, input.key);
    bool goes_on = act(browser, action);
    if (browser->tab != tab)
        g_string_truncate(browser->scene->search, 0);
    return (Request){!goes_on, browser->edit_path, browser->edit_line};
}
