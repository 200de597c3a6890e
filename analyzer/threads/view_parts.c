#include "analyzer/threads/view_parts.h"

static const struct {
    const char *ascii, *unicode;
    Ink ink;
} looks[STATE_COUNT + 1] = {
    [STATE_WORK] = {"#", "█", INK_GOOD},    [STATE_SPIN] = {"s", "▒", INK_BAD},
    [STATE_BLOCKED] = {".", "·", INK_DIM},  [STATE_PREEMPTED] = {"p", "░", INK_WARNING},
    [STATE_COUNT] = {" ", " ", INK_NORMAL},
};

void note_unmeasured_states(Table *table, const Selection *selection) {
    if (!thread_states_measured(selection->profile))
        table_note(table, "Blocked and preempted time were not measured: the recording has no "
                          "context switches.");
    else if (!profile_measured(selection->profile, MEASURED_SWITCHES))
        table_note(table, "Without perf_event, states come from polling the scheduler's counters, "
                          "and migrations are not measured.");
}

Strip strip_new(const Query *query) {
    return (Strip){g_string_new(nullptr), g_string_new(nullptr), query->unicode};
}

void strip_clear(Strip *strip) {
    g_string_free(strip->text, true);
    g_string_free(strip->inks, true);
}

static const char *symbol_of(ThreadState state, bool unicode) {
    return unicode ? looks[state].unicode : looks[state].ascii;
}

void strip_add(Strip *strip, ThreadState state, unsigned count) {
    while (count--) {
        g_string_append(strip->text, symbol_of(state, strip->unicode));
        g_string_append_c(strip->inks, looks[state].ink);
    }
}

void strip_note_legend(Table *table, const Query *query) {
    g_autoptr(GString) legend = g_string_new(nullptr);
    for (ThreadState state = 0; state < STATE_COUNT; state++)
        g_string_append_printf(legend, "%s%s %s", state ? "   " : "",
                               symbol_of(state, query->unicode), thread_state_name(state));
    table_note(table, "%s", legend->str);
}
