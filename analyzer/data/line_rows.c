#include "analyzer/data/line_rows.h"

#include "analyzer/data/types.h"

enum { GROUP_BYTES = 8, MAP_WIDTH = CACHELINE_BYTES + CACHELINE_BYTES / GROUP_BYTES - 1 };
enum { LETTER_COUNT = 26, MOST_IN_LEGEND = 4 };
typedef enum { DEPTH_LINE, DEPTH_OFFSET, DEPTH_THREAD, DEPTH_SITE } Depth;

void table_add_map_columns(Table *table) {
    table_add_column(table, "map", "", COLUMN_BELOW | COLUMN_PEOPLE_ONLY);
    table_add_column(table, "legend", "", COLUMN_BELOW | COLUMN_PEOPLE_ONLY);
}

typedef struct {
    Id threads[LETTER_COUNT]; /* in the order of their first bytes */
    unsigned count;
    bool has_several;
} Legend;

/* LETTER_COUNT once the letters have run out. */
static unsigned letter_of(Legend *legend, Id thread) {
    unsigned letter = 0;
    while (letter < legend->count && legend->threads[letter] != thread)
        letter++;
    if (letter == legend->count && letter < LETTER_COUNT)
        legend->threads[legend->count++] = thread;
    return letter;
}

static void draw_byte(Legend *legend, const GArray *uses, unsigned byte, char *mark, char *ink) {
    Id thread = 0;
    bool several = false, written = false;
    FOR_EACH_USE (use, uses)
        if (use->counts.bytes >> byte & 1) {
            several |= thread && thread != use->thread;
            written |= use->counts.written_bytes >> byte & 1;
            thread = use->thread;
        }
    legend->has_several |= several;
    if (!thread || several) {
        *mark = !thread ? '.' : written ? '#' : '=';
        *ink = !thread ? INK_DIM : written ? INK_WARNING : INK_NORMAL;
        return;
    }
    unsigned letter = letter_of(legend, thread);
    *mark = letter == LETTER_COUNT ? '?' : (written ? 'A' : 'a') + letter;
    *ink = INK_SERIES + letter % INK_SERIES_COUNT;
}

static char *legend_text(const Legend *legend) {
    GString *text = g_string_new(nullptr);
    for (unsigned i = 0; i < MIN(legend->count, MOST_IN_LEGEND); i++)
        g_string_append_printf(text, "%s%c thread %u", i ? ", " : "", 'A' + i, legend->threads[i]);
    if (legend->count)
        g_string_append_printf(text, "%s (capitals write)",
                               legend->count > MOST_IN_LEGEND ? ", ..." : "");
    if (legend->has_several)
        g_string_append_printf(text, "%sseveral threads: # written, = only read",
                               text->len ? "; " : "");
    return g_string_free(text, false);
}

void table_set_map(Table *table, Row *row, const GArray *uses) {
    char marks[MAP_WIDTH + 1] = "", inks[MAP_WIDTH + 1] = "";
    memset(marks, ' ', MAP_WIDTH);
    memset(inks, INK_NORMAL, MAP_WIDTH);
    Legend legend = {};
    for (unsigned byte = 0; byte < CACHELINE_BYTES; byte++) {
        unsigned column = byte + byte / GROUP_BYTES;
        draw_byte(&legend, uses, byte, &marks[column], &inks[column]);
    }
    g_autofree char *text = legend_text(&legend);
    table_set(table, row, "map", cell_drawing(marks, inks));
    table_set(table, row, "legend", cell_inked(cell_text(text), INK_DIM));
}

void table_add_expansion_columns(Table *table) {
    static const char *const names[] = {"depth", "offset", "thread", "function", "file", "line"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        table_add_column(table, names[i], "", COLUMN_DATA_ONLY);
}

typedef struct {
    Table *table;
    const Selection *selection;
    uint64_t whole_weight;
} Expansion;

static bool same_at(const Use *a, const Use *b, Depth depth) {
    return a->offset == b->offset && a->variable == b->variable &&
           (depth < DEPTH_THREAD || a->thread == b->thread) &&
           (depth < DEPTH_SITE || a->site == b->site);
}

/* People see what each level adds; programs get the part's name in every row. */
static char *label_of(const Selection *selection, const Use *use, Depth depth) {
    const Profile *profile = selection->profile;
    bool for_people = selection->query->for_people;
    if (for_people && depth == DEPTH_SITE)
        return site_label(profile, use->site);
    if (for_people && depth == DEPTH_THREAD)
        return g_strdup_printf("thread %u", use->thread);
    g_auto(DataPart) part = data_part_at(data_names_of(profile), use->example.object,
                                         use->example.address, use->example.size);
    return for_people ? g_strdup_printf("+%u %s", use->offset, part.name) : g_strdup(part.name);
}

static void set_site(Table *table, Row *row, const Profile *profile, Id id) {
    const Site *site = &profile->experiment->sites.at[id];
    row->target = target_line(site->function, site->file, site->line);
    table_set(table, row, "function",
              cell_if(id, cell_name(profile_function_name(profile, site->function))));
    table_set(table, row, "file", cell_path(experiment_text(profile->experiment, site->file)));
    table_set(table, row, "line", cell_line(site->line));
}

static void add_row(const Expansion *expansion, const Use *use, const UseCounts *counts,
                    Depth depth) {
    Table *table = expansion->table;
    Row *row = table_add_row(table);
    row->depth = depth;
    g_autofree char *label = label_of(expansion->selection, use, depth);
    table_set(table, row, "object", cell_text(label));
    table_set(table, row, "depth", cell_id(depth));
    table_set(table, row, "offset", cell_id(use->offset));
    table_set(table, row, "percent", cell_share(counts->weight, expansion->whole_weight));
    table_set(table, row, "samples", cell_count(counts->samples));
    table_set(table, row, "reads", cell_count(counts->reads));
    table_set(table, row, "writes", cell_count(counts->writes));
    if (depth >= DEPTH_THREAD) {
        table_set(table, row, "thread", cell_id(use->thread));
        row->target = target_thread(use->thread);
    }
    if (depth == DEPTH_SITE)
        set_site(table, row, expansion->selection->profile, use->site);
}

static void add_level(const Expansion *expansion, const Use *first, const Use *end, Depth depth) {
    for (const Use *next = first; first < end; first = next) {
        UseCounts counts = {};
        for (; next < end && same_at(first, next, depth); next++)
            use_counts_add(&counts, &next->counts);
        add_row(expansion, first, &counts, depth);
        if (depth < DEPTH_SITE)
            add_level(expansion, first, next, depth + 1);
    }
}

void table_expand_line(Table *table, const Selection *selection, Row *row, const GArray *uses,
                       uint64_t whole_weight) {
    table_set(table, row, "depth", cell_id(DEPTH_LINE));
    const Use *first = (const Use *)uses->data;
    add_level(&(Expansion){table, selection, whole_weight}, first, first + uses->len, DEPTH_OFFSET);
}
