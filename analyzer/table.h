/* The answer to a query: rows of typed cells, which every renderer draws without computing.
 *
 *     static const Column columns[] = {{"thread", "Thread", COLUMN_KEY}, {"seconds", "Time", 0}};
 *     Table *table = table_new();
 *     table_add_columns(table, columns, G_N_ELEMENTS(columns));
 *     table_add_row(table)->target = target_thread(thread);
 *     table_put(table, cell_id(thread), cell_nanoseconds(ns));
 *
 * A table copies all text that is put into it, so it may outlive its profile. */
#pragma once

#include "analyzer/query.h"
#include "common/experiment/schema.h"

typedef enum : uint8_t {
    CELL_NULL,   /* not measured, or not applicable */
    CELL_TEXT,   /* the types from here to CELL_SOURCE use `text`, which may hold any byte */
    CELL_NAME,   /* of a function: shortened by C++'s rules where room is short */
    CELL_PATH,   /* people see its last part */
    CELL_SOURCE, /* keeps its spaces; tabs are expanded */
    CELL_DRAWING,
    CELL_COUNT, /* the types from here to CELL_BOOLEAN use `number` */
    CELL_ID,    /* a number that labels, such as a line or a pid: digits are not grouped */
    CELL_BYTES,
    CELL_ADDRESS,
    CELL_BOOLEAN,
    CELL_SIGNED,  /* `integer` */
    CELL_SECONDS, /* the rest use `real` */
    CELL_PERCENT, /* 0 to 100 */
    CELL_REAL,
} CellType;

/* Colours by meaning. They are characters, so that a string can give one for each character. */
typedef enum {
    INK_PLAIN = 0,
    INK_NORMAL = ' ', /* the same, within a string */
    INK_DIM = '.',
    INK_STRONG = '*',
    INK_ACCENT = 'a',
    INK_GOOD = 'g',
    INK_WARNING = 'w',
    INK_BAD = 'b',
    INK_SERIES = '0', /* and the INK_SERIES_COUNT - 1 after it: to tell threads apart */
} Ink;
enum { INK_SERIES_COUNT = 6 };

/* Decoration, such as a byte map, jump arrows or a timeline strip. */
typedef struct {
    const char *text; /* UTF-8, one terminal column a character; ASCII unless `query->unicode` */
    const char *inks; /* an Ink for each character; may be short or null */
} Drawing;

typedef struct {
    CellType type;
    uint8_t ink;    /* INK_PLAIN for the row's */
    bool is_change; /* people see a plus before a positive number */
    union {
        const char *text;
        const Drawing *drawing;
        uint64_t number;
        int64_t integer;
        double real;
    };
} Cell;

#define cell_null() ((Cell){.type = CELL_NULL})
/* null text gives a null cell, and so does a real that is not finite. */
#define cell_text(value) ((Cell){.type = CELL_TEXT, .text = (value)})
#define cell_name(value) ((Cell){.type = CELL_NAME, .text = (value)})
#define cell_path(value) ((Cell){.type = CELL_PATH, .text = (value)}) /* "" is null too */
#define cell_source(value) ((Cell){.type = CELL_SOURCE, .text = (value)})
#define cell_drawing(text, inks) ((Cell){.type = CELL_DRAWING, .drawing = &(Drawing){text, inks}})
#define cell_count(value) ((Cell){.type = CELL_COUNT, .number = (value)})
#define cell_id(value) ((Cell){.type = CELL_ID, .number = (value)})
#define cell_bytes(value) ((Cell){.type = CELL_BYTES, .number = (value)})
#define cell_address(value) ((Cell){.type = CELL_ADDRESS, .number = (value)})
#define cell_boolean(value) ((Cell){.type = CELL_BOOLEAN, .number = (value) != 0})
#define cell_signed(value) ((Cell){.type = CELL_SIGNED, .integer = (value)})
#define cell_seconds(value) ((Cell){.type = CELL_SECONDS, .real = (value)})
#define cell_nanoseconds(value) cell_seconds((double)(value) / 1e9)
#define cell_percent(value) ((Cell){.type = CELL_PERCENT, .real = (value)})
#define cell_real(value) ((Cell){.type = CELL_REAL, .real = (value)})

/* A count that was worked out in floating point, and may be negative. */
static inline Cell cell_estimate(double count) {
    return cell_signed((int64_t)CLAMP(count, -9e18, 9e18));
}
static inline Cell cell_share(double part, double whole) {
    return whole > 0 ? cell_percent(100 * part / whole) : cell_null();
}
/* Line 0 is unknown. */
static inline Cell cell_line(uint32_t line) {
    return line ? cell_id(line) : cell_null();
}
static inline Cell cell_if(bool measured, Cell cell) {
    return measured ? cell : cell_null();
}
static inline Cell cell_inked(Cell cell, Ink ink) {
    cell.ink = ink;
    return cell;
}
static inline Cell cell_change(Cell cell) {
    cell.is_change = true;
    return cell;
}
static inline bool cell_is_text(Cell cell) {
    return cell.type >= CELL_TEXT && cell.type <= CELL_SOURCE;
}
static inline bool cell_is_number(Cell cell) {
    return cell.type >= CELL_COUNT;
}
/* The value of a cell that is a number; 0 for any other. */
double cell_value(Cell cell);

/* For people, a column in which every cell is null or empty is left out. */
typedef enum {
    COLUMN_KEY = 1 << 0,         /* with the other keys it identifies a row, also across runs */
    COLUMN_DATA_ONLY = 1 << 1,   /* in CSV and JSON only */
    COLUMN_PEOPLE_ONLY = 1 << 2, /* never in CSV or JSON */
    COLUMN_LEADING = 1 << 3,     /* people see it left of the columns without this flag */
    COLUMN_OPTIONAL = 1 << 4,    /* left out, the last first, where the width is short */
    COLUMN_INDENTED = 1 << 5,    /* by the row's depth */
    COLUMN_BAR = 1 << 6,         /* a percentage, with a bar on a terminal */
    COLUMN_SUMMABLE = 1 << 7,    /* a sum over rows means something */
    COLUMN_BELOW = 1 << 8,       /* prose: wrapped on lines beneath its row, after its title */
    COLUMN_JOINED = 1 << 9,      /* people see it after the previous column and a colon: sp.c:212 */
    COLUMN_WRAPPED = 1 << 10,    /* the last column: what does not fit goes on beneath itself */
} ColumnFlag;

typedef struct {
    const char *name;  /* in CSV, JSON and --sort */
    const char *title; /* for people; may be "" */
    unsigned flags;
} Column;

/* What a row stands for, so that a UI can drill down without knowing the view. Any part may be
 * zero. The Ids are those of the profile. */
typedef struct {
    Id function;
    Id file; /* a string */
    uint32_t line;
    /* The filter that narrows to this row, if that is not FILTER_FUNCTION of `function`. */
    FilterKind filter;
    union {
        uint64_t number;  /* the Id of a thread, process or module; a rank; a CPU; an address */
        const char *text; /* of FILTER_VARIABLE; from table_printf() */
    };
    const char *view; /* that shows the evidence for this row; static */
} Target;

#define target_function(id) ((Target){.function = (id)})
#define target_line(function_, file_, line_) \
    ((Target){.function = (function_), .file = (file_), .line = (line_)})
#define target_filter(kind, value) ((Target){.filter = (kind), .number = (value)})
#define target_thread(id) target_filter(FILTER_THREAD, id)

typedef struct {
    uint32_t depth; /* in a tree: 0 at the top, and a row follows its parent or a sibling's rows */
    uint8_t ink;
    bool heading; /* people see only its first text cell, unclipped by its column */
    uint16_t filled;
    Target target;
    Cell cells[]; /* one for each column; those that were not put are null */
} Row;

typedef struct Table {
    const char *view;  /* set by query_run() */
    const char *title; /* for people, above the rows; may be null */
    const char *empty; /* for people, in place of no rows: "No sharing was found."; may be null */
    Column *columns;
    unsigned column_count;
    Row **rows;
    size_t row_count;
    GPtrArray *notes; /* of sentences */

    /* The column by which query_run() sorts siblings unless the query names one; amounts fall and
     * labels rise, and ties keep their order. With null, rows stay as they were added. */
    const char *sort;
    bool sorts_top_only; /* rows beneath depth 0 keep their order */
    /* How many rows people see unless the query says; 0 for all. It counts rows of depth 0, which
     * keep all beneath them... */
    unsigned default_top;
    /* ...unless this names a column that never grows with depth: then its largest rows stay. */
    const char *prune_by;
    /* Neighbours that agree in this text column are sorted and cut among themselves; or null. */
    const char *grouped_by;
    size_t omitted; /* rows that were cut */

    struct Table *next; /* a further section, for people only; freed with this one */
    struct TableStore *store;
} Table;

enum { USUAL_TOP = 20 };

Table *table_new(void);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* All columns come before the first row. */
void table_add_column(Table *table, const char *name, const char *title, unsigned flags);
void table_add_columns(Table *table, const Column *columns, size_t count);
/* The row stays at its address for as long as the table. */
Row *table_add_row(Table *table);
/* Fills the next cells of the last row. */
#define table_put(table, ...) \
    table_put_cells(table, (Cell[]){__VA_ARGS__}, sizeof((Cell[]){__VA_ARGS__}) / sizeof(Cell))
void table_put_cells(Table *table, const Cell *cells, size_t count);
/* Add a row: one with a name and a value, and one that is a heading. */
void table_add_pair(Table *table, const char *name, Cell value);
void table_add_heading(Table *table, const char *text, Ink ink);
/* Sets one cell of any row by its column's name, which must exist. */
void table_set(Table *table, Row *row, const char *column, Cell cell);

/* Text that lives as long as the table. */
[[gnu::format(printf, 2, 3)]]
const char *table_printf(Table *table, const char *format, ...);
/* Adds a sentence, unless the table has it already. */
[[gnu::format(printf, 2, 3)]]
void table_note(Table *table, const char *format, ...);
/* Takes `section` and puts it after the last section of `table`. */
void table_append_section(Table *table, Table *section);

/* The index of a column, or -1. */
int table_find_column(const Table *table, const char *name);
/* A null cell if there is no such column. */
Cell table_cell(const Table *table, const Row *row, const char *column);

/* For each row, one more than the index of its parent; 0 at the top. Free it. */
uint32_t *table_parents(const Table *table);
/* The column of an order's first key, or -1; and whether it rises. */
int table_sort_column(const Table *table, const char *order, bool *rising);
/* Sorts siblings by `order`, written as Query.sort; fails with the nearest column's name. */
bool table_sort(Table *table, const char *order, GError **error);
/* Cuts the table to `top` rows, as `default_top` and `prune_by` describe. */
void table_keep_top(Table *table, size_t top);
