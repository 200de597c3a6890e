#include "analyzer/code/arrows.h"

#include "common/arithmetic.h"

enum { MAX_LANES = 6, LONGEST_ROWS = 4096 };

/* The sides of a character's box that lines leave it by. */
enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

typedef struct {
    uint8_t sides[MAX_LANES]; /* lane 0 is next to the code */
    uint8_t backwards;        /* a bit for each lane */
    bool is_source, is_target;
} Margin;

static uint32_t length_of(const Edge *jump) {
    return MAX(jump->from, jump->to) - MIN(jump->from, jump->to);
}

static int compare_lengths(const void *a, const void *b) {
    return ORDER(length_of(a), length_of(b));
}

static unsigned free_lane(const Margin *first, const Margin *last) {
    unsigned taken = 0;
    for (const Margin *row = first; row <= last; row++)
        for (unsigned lane = 0; lane < MAX_LANES; lane++)
            taken |= (row->sides[lane] & (UP | DOWN) ? 1u : 0) << lane;
    return __builtin_ctz(~taken);
}

/* Gives the number of lanes that it needs. */
static unsigned add_arrow(Margin *rows, const Edge *jump) {
    Margin *first = &rows[MIN(jump->from, jump->to)], *last = first + length_of(jump);
    unsigned lane = length_of(jump) > LONGEST_ROWS ? MAX_LANES : free_lane(first, last);
    if (lane == MAX_LANES || first == last)
        return 0;
    for (Margin *row = first; row <= last; row++) {
        row->sides[lane] |= (row > first ? UP : 0) | (row < last ? DOWN : 0);
        row->backwards |= (jump->to < jump->from) << lane;
    }
    for (unsigned inner = 0; inner <= lane; inner++) {
        first->sides[inner] |= inner < lane ? LEFT | RIGHT : RIGHT;
        last->sides[inner] |= inner < lane ? LEFT | RIGHT : RIGHT;
    }
    rows[jump->from].is_source = rows[jump->to].is_target = true;
    return lane + 1;
}

static const char *glyph(unsigned sides, bool unicode) {
    static const char *const glyphs[16][2] = {
        [0] = {" ", " "},
        [UP | DOWN] = {"|", "│"},
        [LEFT | RIGHT] = {"-", "─"},
        [DOWN | RIGHT] = {",", "╭"},
        [UP | RIGHT] = {"`", "╰"},
        [DOWN | LEFT | RIGHT] = {"+", "┬"},
        [UP | LEFT | RIGHT] = {"+", "┴"},
        [UP | DOWN | LEFT | RIGHT] = {"+", "┼"},
    };
    return glyphs[sides][unicode];
}

void arrows_draw(Table *table, const char *column, GArray *jumps, bool unicode) {
    g_autofree Margin *rows = g_new0(Margin, table->row_count);
    g_array_sort(jumps, compare_lengths);
    unsigned lanes = 0;
    for (guint i = 0; i < jumps->len; i++) {
        unsigned needed = add_arrow(rows, &g_array_index(jumps, Edge, i));
        lanes = MAX(lanes, needed);
    }
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; lanes && i < table->row_count; i++) {
        const Margin *row = &rows[i];
        char inks[MAX_LANES + 2] = {}, *ink = inks, across = INK_DIM;
        g_string_truncate(text, 0);
        for (unsigned lane = lanes; lane-- > 0;) {
            g_string_append(text, glyph(row->sides[lane], unicode));
            char own = row->backwards >> lane & 1 ? INK_ACCENT : INK_DIM;
            across = (row->sides[lane] & (LEFT | RIGHT)) == RIGHT ? own : across;
            *ink++ = row->sides[lane] & (UP | DOWN) ? own : across;
        }
        *ink = across;
        g_string_append(text, row->is_target ? (unicode ? "▸" : ">")
                                             : glyph(row->is_source ? LEFT | RIGHT : 0, unicode));
        table_set(table, table->rows[i], column, cell_drawing(text->str, inks));
    }
}
