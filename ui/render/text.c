#include "ui/render/render.h"

#include "analyzer/cell_format.h"
#include "ui/render/row_text.h"

#include <string.h>

/* The basic colours, which a terminal's theme keeps readable on its own background. */
static const char *escape_for(Ink ink) {
    static const char *const series[INK_SERIES_COUNT] = {"36", "35", "32", "33", "34", "31"};
    switch (ink) {
    case INK_DIM:
        return "2";
    case INK_STRONG:
        return "1";
    case INK_ACCENT:
        return "36";
    case INK_GOOD:
        return "32";
    case INK_WARNING:
        return "33";
    case INK_BAD:
        return "1;31";
    default:
        return ink >= INK_SERIES && ink < INK_SERIES + INK_SERIES_COUNT ? series[ink - INK_SERIES]
                                                                        : nullptr;
    }
}

static void print_line(FILE *out, const TextLine *line, bool colour) {
    const char *inks = line->inks->str;
    for (size_t at = 0, length; at < line->text->len; at += length) {
        length = strspn(inks + at, (char[]){inks[at], '\0'});
        const char *escape = colour ? escape_for(inks[at]) : nullptr;
        if (escape)
            fprintf(out, "\033[%sm%.*s\033[m", escape, (int)length, line->text->str + at);
        else
            fwrite(line->text->str + at, 1, length, out);
    }
    fputc('\n', out);
}

typedef struct {
    FILE *out;
    TextStyle style;
    GPtrArray *lines;
    bool started;
} Printer;

static void flush(Printer *printer) {
    for (unsigned i = 0; i < printer->lines->len; i++)
        print_line(printer->out, g_ptr_array_index(printer->lines, i), printer->style.colour);
    printer->started |= printer->lines->len > 0;
    g_ptr_array_set_size(printer->lines, 0);
}

static void print_prose(Printer *printer, const char *label, const char *text, Ink ink) {
    g_autoptr(GString) safe = g_string_new(nullptr);
    cell_to_text(cell_text(text), printer->style.unicode, safe);
    line_append(lines_add(printer->lines), label, INK_DIM);
    lines_wrap(printer->lines, safe->str, ink, MIN(printer->style.width, PROSE_WIDTH));
    flush(printer);
}

static void print_omitted(Printer *printer, const Table *section, bool is_first) {
    g_autofree char *remedy = is_first || !section->view
                                  ? g_strdup("--top all")
                                  : g_strdup_printf("`ptu report %s`", section->view);
    g_autofree char *text =
        g_strdup_printf("(%s more row%s; see %s)", FORMATTED(cell_count(section->omitted)),
                        plural(section->omitted), remedy);
    print_prose(printer, "", text, INK_DIM);
}

static void print_section(Printer *printer, const Table *section, bool is_first) {
    if (printer->started)
        fputc('\n', printer->out);
    if (section->title)
        print_prose(printer, "", section->title, INK_STRONG);
    if (!section->row_count && section->empty)
        print_prose(printer, "", section->empty, INK_PLAIN);
    g_autoptr(Layout) layout = layout_new(section, printer->style);
    draw_titles(layout, printer->lines);
    for (size_t i = 0; i < section->row_count && !ferror(printer->out); i++) {
        draw_row(layout, i, printer->lines);
        flush(printer);
    }
    if (section->omitted)
        print_omitted(printer, section, is_first);
}

void render_text(FILE *out, const Table *table, TextStyle style) {
    g_autoptr(GPtrArray) lines = lines_new();
    Printer printer = {out, style, lines, false};
    for (const Table *section = table; section; section = section->next)
        print_section(&printer, section, section == table);

    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Table *section = table; section; section = section->next)
        for (unsigned i = 0; i < section->notes->len; i++) {
            char *note = g_ptr_array_index(section->notes, i);
            if (printer.started && !g_hash_table_size(seen))
                fputc('\n', out);
            if (g_hash_table_add(seen, note))
                print_prose(&printer, "Note: ", note, INK_PLAIN);
        }
}
