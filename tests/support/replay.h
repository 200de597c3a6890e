/* Drives the terminal UI without a terminal, on a synthetic experiment with rows in every view. */
#pragma once

#include "ui/tui/browser.h"

/* Where the experiment's source file is, from the root of the tree. */
#define REPLAY_SOURCES "tests/programs/tui"

typedef struct {
    Profile *new, *old;
    Browser *browser;
    Canvas *canvas;  /* as drawn after the last input */
    Request request; /* of the last input */
} Replay;

/* A solver on three threads, with a loop, a barrier, a lock, false sharing and awkward names. The
 * `tuned` one is faster, and shares nothing. */
Experiment *replay_experiment(bool tuned);

/* Takes the experiments; `old` may be null. The screen is 80x24, with Unicode and colour. */
Replay *replay_new(Experiment *new, Experiment *old);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

void replay_resize(Replay *replay, int width, int height, bool unicode, bool colour);
void replay_input(Replay *replay, Input input);

/* Plays words: a key's name (Enter, Esc, Space, Tab, S-Tab, Bksp, Up, Down, Left, Right, PgUp,
 * PgDn), `press:X,Y`, `release:X,Y`, `wheel:X,Y`, `click:TEXT` on the first place that shows it,
 * `size:WxH`, `plain` for a terminal without Unicode or colour, or else characters to type. */
void replay_keys(Replay *replay, const char *words);

/* A line for each of the screen's, without blanks at its end. One that is all reversed starts with
 * `>` and any other with `|`; carets beneath a line show a part that is reversed. Free it. */
char *replay_screen(const Replay *replay);
