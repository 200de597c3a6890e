/* What the views of thread time have in common. */
#pragma once

#include "analyzer/threads/thread_time.h"

/* Notes what the source could not measure. */
void note_unmeasured_states(Table *table, const Selection *selection);

/* A row of characters that shows states. */
typedef struct {
    GString *text, *inks;
    bool unicode;
} Strip;

Strip strip_new(const Query *query);
void strip_clear(Strip *strip);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Strip, strip_clear)

/* STATE_COUNT is a blank. */
void strip_add(Strip *strip, ThreadState state, unsigned count);
/* Notes what the characters mean. */
void strip_note_legend(Table *table, const Query *query);

#define cell_strip(strip) cell_drawing((strip).text->str, (strip).inks->str)
