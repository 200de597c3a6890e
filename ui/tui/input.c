#include "ui/tui/input.h"

#include <string.h>

const Binding bindings[ACTION_COUNT] = {
    [ACTION_UP] = {"Up k", {INPUT_UP, 'k', INPUT_CONTROL('p')}, "Move up", "Moving"},
    [ACTION_DOWN] = {"Down j", {INPUT_DOWN, 'j', INPUT_CONTROL('n')}, "Move down"},
    [ACTION_PAGE_UP] = {"PgUp ^B ^U",
                        {INPUT_PAGE_UP, INPUT_CONTROL('b'), INPUT_CONTROL('u')},
                        "Move a screen up"},
    [ACTION_PAGE_DOWN] = {"PgDn ^F ^D",
                          {INPUT_PAGE_DOWN, INPUT_CONTROL('f'), INPUT_CONTROL('d')},
                          "Move a screen down"},
    [ACTION_FIRST] = {"Home g", {INPUT_HOME, 'g'}, "Go to the start"},
    [ACTION_LAST] = {"End G", {INPUT_END, 'G'}, "Go to the end"},
    [ACTION_LEFT] = {"Left h", {INPUT_LEFT, 'h'}, "Fold the row, or go left"},
    [ACTION_RIGHT] = {"Right l",
                      {INPUT_RIGHT, 'l'},
                      "Unfold the row, or go right to the columns that lack room"},
    [ACTION_FAR_LEFT] = {"<", {'<'}, "Sort by the previous column, or move far left"},
    [ACTION_FAR_RIGHT] = {">", {'>'}, "Sort by the next column, or move far right"},
    [ACTION_MORE] = {"+ =", {'+', '='}, "Unfold all beneath the row, or zoom in"},
    [ACTION_LESS] = {"-", {'-'}, "Fold every row, or zoom out"},
    [ACTION_HOT_PATH] = {"H *", {'H', '*'}, "Open the hottest path, or go to the hottest line"},
    [ACTION_OTHER_PANE] = {"w", {'w'}, "Move to the other pane"},
    [ACTION_SEARCH] = {"/", {'/'}, "Search as you type"},
    [ACTION_NEXT_MATCH] = {"n", {'n'}, "Go to the next match"},
    [ACTION_PREVIOUS_MATCH] = {"N", {'N'}, "Go to the previous match"},

    [ACTION_OPEN] = {"Enter",
                     {INPUT_ENTER},
                     "Go deeper: callers, source, assembly, evidence",
                     "Drilling down"},
    [ACTION_BACK] = {"Esc Bksp", {INPUT_ESCAPE, INPUT_BACKSPACE}, "Go back"},
    [ACTION_CALLERS] = {"c", {'c'}, "Show the callers and callees"},
    [ACTION_SOURCE] = {"a", {'a'}, "Annotate the source"},
    [ACTION_ASSEMBLY] = {"A", {'A'}, "Annotate the assembly"},
    [ACTION_EDIT] = {"e", {'e'}, "Open $EDITOR at the line"},
    [ACTION_DETAILS] = {"i", {'i'}, "Show the row in full, and the notes"},

    [ACTION_NEXT_TAB] = {"Tab ]", {INPUT_TAB, ']'}, "Go to the next view", "Views"},
    [ACTION_PREVIOUS_TAB] = {"S-Tab [", {INPUT_BACK_TAB, '['}, "Go to the previous view"},
    [ACTION_TAB_BY_NUMBER] = {"1-9 0",
                              {'1', '2', '3', '4', '5', '6', '7', '8', '9', '0'},
                              "Go to a view by its number"},
    [ACTION_CHOOSE_TAB] = {"v", {'v'}, "Choose a view from a list"},
    [ACTION_SORT] = {"s", {'s'}, "Sort by a column"},
    [ACTION_INVERT] = {"I", {'I'}, "Invert the order"},
    [ACTION_GROUP] = {"b", {'b'}, "Group by function, line, module, thread..."},
    [ACTION_OPTIONS] = {"o", {'o'}, "Switch one of the view's options"},
    [ACTION_EVENT] = {"E", {'E'}, "Rank by another event"},
    [ACTION_OTHER_EXPERIMENT] = {"d", {'d'}, "Switch between the old and the new experiment"},

    [ACTION_MARK] = {"Space",
                     {' '},
                     "Mark the row, or one end of a time range",
                     "Marks and filters"},
    [ACTION_UNMARK] = {"u", {'u'}, "Remove the marks"},
    [ACTION_FILTER] = {"f", {'f'}, "Filter every view by the marked rows, or this one"},
    [ACTION_THREAD] = {"t", {'t'}, "Pick threads"},
    [ACTION_PROCESS] = {"p", {'p'}, "Pick processes"},
    [ACTION_RANK] = {"r", {'r'}, "Pick MPI ranks"},
    [ACTION_CPU] = {"C", {'C'}, "Pick CPUs"},
    [ACTION_MODULE] = {"m", {'m'}, "Pick modules"},
    [ACTION_UNFILTER] = {"x", {'x'}, "Remove filters"},

    [ACTION_COMMAND] = {":", {':'}, "Show the ptu command for this screen", "Other"},
    [ACTION_HELP] = {"? F1", {'?', INPUT_F1}, "Show this help"},
    [ACTION_CLOSE] = {"q", {'q'}, "Close what is open, or else quit"},
    [ACTION_QUIT] = {"Q", {'Q'}, "Quit"},
};

Action input_action(Input input) {
    for (Action action = ACTION_UP; action < ACTION_COUNT && input.key; action++)
        for (int i = 0; i < BINDING_KEY_LIMIT; i++)
            if (bindings[action].keys[i] == input.key)
                return action;
    return ACTION_NONE;
}

int action_distance(Action action, int page) {
    const int all = G_MAXINT / 2;
    const int distances[ACTION_COUNT] = {
        [ACTION_UP] = -1,
        [ACTION_DOWN] = 1,
        [ACTION_PAGE_UP] = -MAX(page - 1, 1),
        [ACTION_PAGE_DOWN] = MAX(page - 1, 1),
        [ACTION_FIRST] = -all,
        [ACTION_LAST] = all,
    };
    return distances[action];
}

bool input_edit(Input input, GString *line) {
    if (input_is_text(input))
        g_string_append_unichar(line, input.key);
    else if (input.key == INPUT_BACKSPACE && line->len)
        g_string_truncate(line, g_utf8_prev_char(line->str + line->len) - line->str);
    else if (input.key == INPUT_CONTROL('u') && line->len)
        g_string_truncate(line, 0);
    else
        return false;
    return true;
}

bool typed_matches(const char *typed, const char *text) {
    return (strpbrk(typed, G_CSET_A_2_Z) ? strstr(text, typed) : strcasestr(text, typed)) !=
           nullptr;
}
