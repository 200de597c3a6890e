#include "ui/render/safe_text.h"

enum { TAB_WIDTH = 8 };

static unsigned character_width(gunichar character) {
    if (character < 0x80)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

static bool is_shown(gunichar character) {
    GUnicodeType type = g_unichar_type(character);
    return g_unichar_isprint(character) && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* Gives the number of bytes that it took. */
static size_t append_unusual(GString *out, const char *at, bool unicode) {
    gunichar character = g_utf8_get_char_validated(at, -1);
    if (character < 0x80 || !g_unichar_validate(character)) {
        g_string_append_printf(out, "\\x%02x", (unsigned char)*at);
        return 1;
    }
    if (unicode && is_shown(character))
        g_string_append_unichar(out, character);
    else
        g_string_append_printf(out, "\\u%04x", character);
    return g_utf8_next_char(at) - at;
}

void safe_text_append(GString *out, const char *text, bool unicode) {
    size_t tab_stop = out->len;
    while (*text) {
        size_t plain = 0;
        while (g_ascii_isprint(text[plain]))
            plain++;
        g_string_append_len(out, text, plain);
        text += plain;
        if (*text == '\t') {
            int spaces = TAB_WIDTH - text_width(out->str + tab_stop) % TAB_WIDTH;
            g_string_append_printf(out, "%*s", spaces, "");
            tab_stop = out->len;
            text++;
        } else if (*text) {
            text += append_unusual(out, text, unicode);
        }
    }
}

char *safe_text(const char *text) {
    GString *out = g_string_new(nullptr);
    safe_text_append(out, text, true);
    return g_string_free(out, false);
}

unsigned text_width(const char *text) {
    unsigned width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += (unsigned char)*text < 0x80 ? 1 : character_width(g_utf8_get_char(text));
    return width;
}

size_t text_prefix(const char *text, unsigned width) {
    const char *at = text;
    for (unsigned used = 0; *at; at = g_utf8_next_char(at)) {
        used += character_width(g_utf8_get_char(at));
        if (used > width)
            break;
    }
    return at - text;
}
