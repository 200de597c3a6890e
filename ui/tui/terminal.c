#include "ui/tui/terminal.h"

#include "common/error.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25 };

struct Terminal {
    SCREEN *screen;
    bool unicode, colour;
    GArray *pending; /* Inputs, the next one last */
};

/* Colour pairs are numbered as these entries, from 1; those of the fills follow them. */
static const struct {
    uint8_t ink;
    short colour;      /* of the user's own palette, which suits their background */
    short rich_colour; /* with 256 colours, one that reads on both dark and light */
} palette[] = {
    {INK_ACCENT, COLOR_CYAN, 32},      {INK_GOOD, COLOR_GREEN, 28},
    {INK_WARNING, COLOR_YELLOW, 172},  {INK_BAD, COLOR_RED, 160},
    {INK_SERIES, COLOR_CYAN, 32},      {INK_SERIES + 1, COLOR_MAGENTA, 164},
    {INK_SERIES + 2, COLOR_GREEN, 28}, {INK_SERIES + 3, COLOR_YELLOW, 172},
    {INK_SERIES + 4, COLOR_BLUE, 99},  {INK_SERIES + 5, COLOR_RED, 160},
};
enum { INK_PAIRS = G_N_ELEMENTS(palette) };

static void define_colours(void) {
    static const short rich_fills[FILL_COUNT] = {209, 215, 221, 216, 222, 214, 210, 180};
    static const short fills[] = {COLOR_YELLOW, COLOR_GREEN, COLOR_CYAN, COLOR_WHITE};
    bool rich = COLORS >= 256;
    for (int i = 0; i < INK_PAIRS; i++)
        init_pair(1 + i, rich ? palette[i].rich_colour : palette[i].colour, -1);
    for (int i = 0; i < FILL_COUNT; i++)
        init_pair(1 + INK_PAIRS + i, rich ? 16 : COLOR_BLACK,
                  rich ? rich_fills[i] : fills[i % G_N_ELEMENTS(fills)]);
}

static short pair_of(Pen pen) {
    for (int i = 0; i < INK_PAIRS && !pen.fill; i++)
        if (palette[i].ink == pen.ink)
            return 1 + i;
    return pen.fill ? INK_PAIRS + pen.fill : 0;
}

static attr_t attributes_of(Pen pen) {
    bool bold = pen.flags & PEN_BOLD || pen.ink == INK_STRONG || pen.ink == INK_BAD;
    return (bold ? A_BOLD : 0) | (pen.ink == INK_DIM ? A_DIM : 0) |
           (pen.flags & PEN_UNDERLINE ? A_UNDERLINE : 0) |
           (pen.flags & PEN_REVERSE ? A_REVERSE : 0);
}

/* As in ncurses' own handlers, endwin() is safe enough here: nothing runs after it. */
static void restore_and_die(int number) {
    endwin(); // NOLINT(bugprone-signal-handler)
    raise(number);
}

/* ncurses itself sees to suspending and resizing, and leaves a handler that it finds alone. */
static void catch_fatal_signals(void) {
    static const int fatal[] = {SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS,
                                SIGTRAP, SIGFPE, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    struct sigaction action = {.sa_handler = restore_and_die, .sa_flags = SA_RESETHAND}, old;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
        if (!sigaction(fatal[i], nullptr, &old) && old.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, nullptr);
}

bool terminal_check(GError **error) {
    return (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) ||
           failure(error, "this is not a terminal; use `ptu report` in scripts and pipes");
}

Terminal *terminal_open(GError **error) {
    catch_fatal_signals();
    g_autoptr(Terminal) terminal = g_new0(Terminal, 1);
    terminal->pending = g_array_new(false, false, sizeof(Input));
    terminal->screen = newterm(nullptr, stdout, stdin);
    if (!terminal->screen || !tigetstr("cup"))
        return null_failure(error, "cannot draw on a terminal with TERM=%s; use `ptu report`",
                            g_getenv("TERM") ?: "");
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    if (!g_getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, nullptr);
    mouseinterval(0);
    terminal->unicode = g_get_charset(nullptr);
    terminal->colour = !*(g_getenv("NO_COLOR") ?: "") && has_colors() && start_color() == OK &&
                       use_default_colors() == OK;
    if (terminal->colour)
        define_colours();
    return g_steal_pointer(&terminal);
}

void terminal_close(Terminal *terminal) {
    if (terminal->screen) {
        endwin();
        delscreen(terminal->screen);
    }
    g_array_unref(terminal->pending);
    g_free(terminal);
}

Canvas *terminal_canvas(const Terminal *terminal) {
    return canvas_new(COLS, LINES, terminal->unicode, terminal->colour);
}

void terminal_show(const Terminal *terminal, const Canvas *canvas) {
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++) {
            const Glyph *glyph = canvas_glyph(canvas, x, y);
            if (!glyph->character)
                continue;
            cchar_t cell;
            setcchar(&cell, (wchar_t[]){glyph->character, glyph->accent, 0},
                     attributes_of(glyph->pen), terminal->colour ? pair_of(glyph->pen) : 0,
                     nullptr);
            mvadd_wch(y, x, &cell);
        }
    refresh();
}

void terminal_show_busy(void) {
    mvaddstr(MAX(LINES - 2, 0), 0, " working...");
    clrtoeol();
    refresh();
}

/* Events that arrive together, as those of a tap do, are one KEY_MOUSE, and come newest first. */
static void read_mouse(Terminal *terminal) {
    for (MEVENT event; getmouse(&event) == OK;) {
        gunichar key = event.bstate & BUTTON1_PRESSED    ? INPUT_PRESS
                       : event.bstate & BUTTON1_RELEASED ? INPUT_RELEASE
                       : event.bstate & BUTTON4_PRESSED  ? INPUT_WHEEL_UP
                       : event.bstate & BUTTON5_PRESSED  ? INPUT_WHEEL_DOWN
                                                         : 0;
        g_array_append_val(terminal->pending, ((Input){key, event.x, event.y}));
    }
}

static bool take_pending(Terminal *terminal, Input *input) {
    GArray *pending = terminal->pending;
    if (!pending->len)
        return false;
    *input = g_array_index(pending, Input, pending->len - 1);
    g_array_set_size(pending, pending->len - 1);
    return true;
}

static gunichar translate_function_key(wint_t code) {
    static const struct {
        wint_t code;
        gunichar key;
    } keys[] = {
        {KEY_UP, INPUT_UP},       {KEY_DOWN, INPUT_DOWN},     {KEY_LEFT, INPUT_LEFT},
        {KEY_RIGHT, INPUT_RIGHT}, {KEY_PPAGE, INPUT_PAGE_UP}, {KEY_NPAGE, INPUT_PAGE_DOWN},
        {KEY_HOME, INPUT_HOME},   {KEY_END, INPUT_END},       {KEY_BTAB, INPUT_BACK_TAB},
        {KEY_F(1), INPUT_F1},     {KEY_ENTER, INPUT_ENTER},   {KEY_BACKSPACE, INPUT_BACKSPACE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return 0;
}

/* A key that terminfo does not know comes as Escape and a control sequence, whose characters must
 * not be taken for commands. */
static bool skip_control_sequence(void) {
    wint_t code;
    nodelay(stdscr, true);
    int kind = get_wch(&code);
    bool is_sequence = kind == OK && code == '[';
    if (kind != ERR && !is_sequence)
        kind == OK ? unget_wch(code) : ungetch(code);
    while (is_sequence && get_wch(&code) == OK && code < '@')
        continue;
    nodelay(stdscr, false);
    return is_sequence;
}

bool terminal_read(Terminal *terminal, Input *input) {
    if (take_pending(terminal, input))
        return true;
    wint_t code;
    errno = 0;
    int kind = get_wch(&code);
    *input = (Input){};
    if (kind == KEY_CODE_YES && code == KEY_MOUSE)
        read_mouse(terminal);
    else if (kind == KEY_CODE_YES)
        input->key = translate_function_key(code);
    else if (kind == OK && code == INPUT_CONTROL('l'))
        clearok(curscr, true);
    else if (kind == OK && code < INPUT_UP && (code != INPUT_ESCAPE || !skip_control_sequence()))
        input->key = code == '\b' ? INPUT_BACKSPACE : code;
    /* Bytes that are no character fail too, but an end of input leaves errno alone. */
    return kind != ERR || (errno && errno != EIO);
}

static void ignore(int number) {
    (void)number;
}

bool terminal_edit(const char *path, unsigned line, GError **error) {
    /* The shell splits the editor's name from its options; the path is only ever an argument. */
    g_autofree char *place = g_strdup_printf("+%u", MAX(line, 1));
    const char *command[] = {
        "/bin/sh", "-c", "exec ${VISUAL:-${EDITOR:-vi}} \"$@\"", "ptu-tui", place, path, nullptr};
    /* The keys that send signals are the editor's meanwhile. A handler, unlike SIG_IGN, is not
     * inherited, and a suspend must not bring our screen back over the editor's. */
    struct sigaction interrupt, quit, suspend;
    endwin();
    sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore}, &interrupt);
    sigaction(SIGQUIT, &(struct sigaction){.sa_handler = ignore}, &quit);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &suspend);
    int status = 0;
    bool ran = g_spawn_sync(nullptr, (char **)command, nullptr, G_SPAWN_CHILD_INHERITS_STDIN,
                            nullptr, nullptr, nullptr, nullptr, &status, error);
    sigaction(SIGINT, &interrupt, nullptr);
    sigaction(SIGQUIT, &quit, nullptr);
    sigaction(SIGTSTP, &suspend, nullptr);
    return ran && (!status || failure(error, "the editor failed; set EDITOR to one that takes "
                                             "+LINE FILE"));
}
