#include "tests/support/replay.h"

#include <stdio.h>

Replay *replay_new(Experiment *new, Experiment *old) {
    static char *const new_files[] = {"app.2.ptu", nullptr}, *const old_files[] = {"app.1.ptu",
                                                                                   nullptr};
    Replay *replay = g_new0(Replay, 1);
    replay->new = profile_new(new);
    replay->old = old ? profile_new(old) : nullptr;
    Query common = {.source_dirs = (char *[]){REPLAY_SOURCES, nullptr}};
    replay->browser = browser_new(
        scene_new((Subject){replay->new, new_files}, (Subject){replay->old, old_files}, &common));
    replay_resize(replay, 80, 24, true, true);
    return replay;
}

void replay_free(Replay *replay) {
    browser_free(replay->browser);
    profile_free(replay->new);
    profile_free(replay->old);
    g_free(replay->canvas);
    g_free(replay);
}

void replay_resize(Replay *replay, int width, int height, bool unicode, bool colour) {
    g_free(replay->canvas);
    replay->canvas = canvas_new(width, height, unicode, colour);
    browser_draw(replay->browser, replay->canvas);
}

void replay_input(Replay *replay, Input input) {
    const Canvas *canvas = replay->canvas;
    replay->request = browser_handle(replay->browser, input);
    replay_resize(replay, canvas->width, canvas->height, canvas->unicode, canvas->colour);
}

static GString *line_text(const Canvas *canvas, int y) {
    GString *text = g_string_new(nullptr);
    for (int x = 0; x < canvas->width; x++) {
        const Glyph *glyph = canvas_glyph(canvas, x, y);
        if (glyph->character)
            g_string_append_unichar(text, glyph->character);
        if (glyph->accent)
            g_string_append_unichar(text, glyph->accent);
    }
    return text;
}

static void click_on(Replay *replay, const char *text) {
    for (int y = 0; y < replay->canvas->height; y++) {
        g_autoptr(GString) line = line_text(replay->canvas, y);
        const char *found = strstr(line->str, text);
        if (found) {
            int x = g_utf8_pointer_to_offset(line->str, found);
            replay_input(replay, (Input){INPUT_PRESS, x, y});
            replay_input(replay, (Input){INPUT_RELEASE, x, y});
            return;
        }
    }
    g_error("the screen has no '%s' to click on:\n%s", text, replay_screen(replay));
}

static void play_word(Replay *replay, const char *word) {
    static const struct {
        const char *name;
        gunichar key;
    } keys[] = {
        {"Enter", INPUT_ENTER}, {"Esc", INPUT_ESCAPE},      {"Space", ' '},
        {"Tab", INPUT_TAB},     {"S-Tab", INPUT_BACK_TAB},  {"Bksp", INPUT_BACKSPACE},
        {"Up", INPUT_UP},       {"Down", INPUT_DOWN},       {"Left", INPUT_LEFT},
        {"Right", INPUT_RIGHT}, {"PgUp", INPUT_PAGE_UP},    {"PgDn", INPUT_PAGE_DOWN},
        {"press", INPUT_PRESS}, {"release", INPUT_RELEASE}, {"wheel", INPUT_WHEEL_DOWN},
    };
    const Canvas *canvas = replay->canvas;
    char name[16] = "";
    int x = 0, y = 0;
    sscanf(word, "%15[^:]:%d%*[,x]%d", name, &x, &y);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!strcmp(name, keys[i].name)) {
            replay_input(replay, (Input){keys[i].key, x, y});
            return;
        }
    if (!strcmp(name, "click"))
        click_on(replay, word + strlen("click:"));
    else if (!strcmp(name, "size"))
        replay_resize(replay, x, y, canvas->unicode, canvas->colour);
    else if (!strcmp(name, "plain"))
        replay_resize(replay, canvas->width, canvas->height, false, false);
    else
        for (const char *at = word; *at; at = g_utf8_next_char(at))
            replay_input(replay, (Input){.key = g_utf8_get_char(at)});
}

void replay_keys(Replay *replay, const char *words) {
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    for (char **word = list; *word; word++)
        play_word(replay, *word);
}

char *replay_screen(const Replay *replay) {
    const Canvas *canvas = replay->canvas;
    GString *screen = g_string_new(nullptr);
    for (int y = 0; y < canvas->height; y++) {
        g_autoptr(GString) text = line_text(canvas, y), carets = g_string_new(nullptr);
        for (int x = 0; x < canvas->width; x++)
            g_string_append_c(carets,
                              canvas_glyph(canvas, x, y)->pen.flags & PEN_REVERSE ? '^' : ' ');
        bool is_reversed = !strchr(carets->str, ' ');
        g_string_append_printf(screen, "%c%s\n", is_reversed ? '>' : '|', g_strchomp(text->str));
        if (!is_reversed && strchr(carets->str, '^'))
            g_string_append_printf(screen, " %s\n", g_strchomp(carets->str));
    }
    return g_string_free(screen, false);
}
