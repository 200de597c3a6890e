/* The whole of `ptu-tui` but its terminal: inputs go in, and a canvas comes out.
 * Panes load as they are drawn, so draw before each input. */
#pragma once

#include "ui/tui/canvas.h"
#include "ui/tui/input.h"
#include "ui/tui/scene.h"

typedef struct Browser Browser;

/* Takes the scene. */
Browser *browser_new(Scene *scene);
void browser_free(Browser *browser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Browser, browser_free)

/* What only the owner of the terminal can do. */
typedef struct {
    bool quit;
    const char *edit_path; /* absolute, or null; valid until the next input */
    unsigned edit_line;
} Request;

void browser_draw(Browser *browser, Canvas *canvas);
Request browser_handle(Browser *browser, Input input);

/* Shows a message until the next key. */
[[gnu::format(printf, 2, 3)]]
void browser_say(Browser *browser, const char *format, ...);
