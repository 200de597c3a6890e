/* A question put to a profile: a view, its options, and filters. */
#pragma once

#include <glib.h>

/* Values of one filter are alternatives; different filters must all hold. */
typedef enum {
    FILTER_NONE,
    FILTER_THREAD,   /* its number, tid or name */
    FILTER_PROCESS,  /* its pid or name */
    FILTER_RANK,     /* numbers may be lists and ranges everywhere: 0,2-5 */
    FILTER_CPU,      /* that the sample was taken on */
    FILTER_MODULE,   /* that holds the innermost frame */
    FILTER_FUNCTION, /* anywhere on the stack */
    FILTER_CACHELINE,
    FILTER_VARIABLE,
    FILTER_TIME, /* FROM:TO in seconds; either may be left out */
    FILTER_COUNT,
} FilterKind;

constexpr unsigned TOP_DEFAULT = 0; /* all rows, or for people as many as the view thinks fit */
constexpr unsigned TOP_ALL = G_MAXUINT;

/* A query owns its strings. All zeros is the summary of everything. */
typedef struct {
    char *view;
    char *function; /* the subject of `callers` and `annotate` */
    char *by;       /* a view that has keys always finds one here */
    char *sort;     /* columns, parted by commas; `+` or `-` forces rising or falling order */
    unsigned top;
    char *event; /* to rank by, instead of the first */
    char **filters[FILTER_COUNT];

    gboolean expand, assembly, loops, collapse;
    unsigned min_threads;
    char **source_dirs;

    /* The table is to be read by a person rather than a program, so it may be a drawing. */
    bool for_people;
    unsigned width; /* in terminal columns; a view always finds one here */
    bool unicode;   /* drawings may use characters beyond ASCII */
} Query;

Query *query_new(const char *view);
Query *query_copy(const Query *query);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* Replaces one of a query's strings with a copy: query_set(&query->by, "line"). */
static inline void query_set(char **member, const char *value) {
    char *copy = g_strdup(value);
    g_free(*member);
    *member = copy;
}

static inline bool query_is_by(const Query *query, const char *key) {
    return g_strcmp0(query->by, key) == 0;
}

void query_add_filter(Query *query, FilterKind kind, const char *value);
/* Each kind of filter that `from` has takes the place of that kind in `query`. */
void query_take_filters(Query *query, const Query *from);
void query_drop_filter(Query *query, FilterKind kind);
bool query_has_filters(const Query *query);

/* The options that only some views take. */
typedef enum {
    OPTION_EXPAND = 1 << 0,
    OPTION_ASM = 1 << 1,
    OPTION_LOOPS = 1 << 2,
    OPTION_COLLAPSE = 1 << 3,
    OPTION_MIN_THREADS = 1 << 4,
} ViewOption;

typedef enum { VALUE_FLAG, VALUE_NUMBER, VALUE_TEXT, VALUE_LIST } OptionValue;

/* A member of Query as a command-line option. */
typedef struct {
    const char *name, *argument, *help;
    OptionValue value;
    size_t offset;
    FilterKind filter;    /* if it is one */
    ViewOption only_with; /* if only some views take it */
} QueryOption;

/* Ends with an option that has no name. */
extern const QueryOption query_options[];
#define FOR_EACH_OPTION(option) \
    for (const QueryOption *option = query_options; option->name; option++)

bool query_option_is_set(const Query *query, const QueryOption *option);
/* Takes the argument as it was typed; that of a flag is ignored. */
bool query_option_parse(Query *query, const QueryOption *option, const char *argument,
                        GError **error);

/* The filters as they would be typed, quoted for a shell; "" if there are none. Free it. */
char *query_filters_text(const Query *query);
/* The `ptu report` command that asks the same of these files (null for none). Free it. */
char *query_to_command(const Query *query, char *const *files);
