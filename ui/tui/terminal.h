/* The real terminal, through ncurses. It is put back as it was however the program ends. */
#pragma once

#include "ui/tui/canvas.h"
#include "ui/tui/input.h"

typedef struct Terminal Terminal;

/* Fails unless standard input and output are a terminal. */
bool terminal_check(GError **error);

Terminal *terminal_open(GError **error);
void terminal_close(Terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_close)

/* A blank canvas of the terminal's present size. */
Canvas *terminal_canvas(const Terminal *terminal);
void terminal_show(const Terminal *terminal, const Canvas *canvas);
/* Says in the status line of the screen that is shown that the next is being worked out. */
void terminal_show_busy(void);

/* Waits for the user. False if the terminal has gone. */
bool terminal_read(Terminal *terminal, Input *input);

/* Lends the terminal to the user's editor. `path` must be absolute. */
bool terminal_edit(const char *path, unsigned line, GError **error);
