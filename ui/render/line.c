#include "ui/render/line.h"

#include "ui/render/safe_text.h"

#include <string.h>

TextLine *line_new(void) {
    TextLine *line = g_new0(TextLine, 1);
    line->text = g_string_sized_new(128);
    line->inks = g_string_sized_new(128);
    return line;
}

void line_free(TextLine *line) {
    if (!line)
        return;
    g_string_free(line->text, true);
    g_string_free(line->inks, true);
    g_free(line);
}

GPtrArray *lines_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)line_free);
}

TextLine *lines_add(GPtrArray *lines) {
    TextLine *line = line_new();
    g_ptr_array_add(lines, line);
    return line;
}

static void repeat(GString *text, char character, size_t count) {
    size_t start = text->len;
    memset(g_string_set_size(text, start + count)->str + start, character, count);
}

void line_append(TextLine *line, const char *text, Ink ink) {
    g_string_append(line->text, text);
    repeat(line->inks, ink ? ink : INK_NORMAL, line->text->len - line->inks->len);
    line->width += text_width(text);
}

void line_pad(TextLine *line, unsigned width) {
    if (width <= line->width)
        return;
    repeat(line->text, ' ', width - line->width);
    repeat(line->inks, INK_NORMAL, width - line->width);
    line->width = width;
}

void line_clip(TextLine *line, unsigned width) {
    size_t length = line->width > width ? text_prefix(line->text->str, width) : line->text->len;
    while (length && line->text->str[length - 1] == ' ')
        length--;
    line->width -= text_width(line->text->str + length);
    g_string_truncate(line->text, length);
    g_string_truncate(line->inks, length);
}

/* Where to break text that is wider than `room`: at a space if there is one, and never at 0. */
static size_t find_break(const char *text, unsigned room) {
    size_t length = text_prefix(text, MAX(room, 2));
    const char *space = text[length] ? memrchr(text, ' ', length + 1) : nullptr;
    return space && space > text ? (size_t)(space - text) : length;
}

void lines_wrap(GPtrArray *lines, const char *text, Ink ink, unsigned width) {
    TextLine *line = g_ptr_array_index(lines, lines->len - 1);
    unsigned indent = MIN(line->width, width / 2);
    while (*text) {
        size_t length = find_break(text, width - MIN(line->width, width));
        g_autofree char *part = g_strndup(text, length);
        line_append(line, part, ink);
        text += length + strspn(text + length, " ");
        if (*text) {
            line = lines_add(lines);
            line_pad(line, indent);
        }
    }
}
