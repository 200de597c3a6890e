#include "analyzer/query.h"

#include "common/error.h"

#include <stddef.h>
#include <string.h>

#include "common/shell_words.h"

#define MEMBER(member, value_) .offset = offsetof(Query, member), .value = (value_)
#define FILTER(kind) MEMBER(filters[kind], VALUE_LIST), .filter = (kind)
#define FLAG(member, option) MEMBER(member, VALUE_FLAG), .only_with = (option)

const QueryOption query_options[] = {
    {"by", "KEY", "Group the rows by one of the view's keys", MEMBER(by, VALUE_TEXT)},
    {"sort", "COLUMN", "Sort by a column; +COLUMN rises, -COLUMN falls", MEMBER(sort, VALUE_TEXT)},
    {"top", "N", "Show the first N rows, or all", MEMBER(top, VALUE_NUMBER)},
    {"event", "EVENT", "Rank by this event instead of the first", MEMBER(event, VALUE_TEXT)},
    {"expand", nullptr, "Show the details beneath each row", FLAG(expand, OPTION_EXPAND)},
    {"asm", nullptr, "Annotate instructions, in basic blocks", FLAG(assembly, OPTION_ASM)},
    {"collapse", nullptr, "Show the bare graph of basic blocks", FLAG(collapse, OPTION_COLLAPSE)},
    {"loops", nullptr, "Show loops as nodes of the tree", FLAG(loops, OPTION_LOOPS)},
    {"min-threads", "N", "Keep the memory that at least N threads touch",
     MEMBER(min_threads, VALUE_NUMBER), .only_with = OPTION_MIN_THREADS},
    {"source-dir", "FOLDER", "Look for moved sources here", MEMBER(source_dirs, VALUE_LIST)},
    {"thread", "THREAD", "Keep a thread, by number, tid or name", FILTER(FILTER_THREAD)},
    {"process", "PROCESS", "Keep a process, by pid or name", FILTER(FILTER_PROCESS)},
    {"rank", "RANKS", "Keep MPI ranks, such as 0,2-5", FILTER(FILTER_RANK)},
    {"cpu", "CPUS", "Keep what ran on these CPUs", FILTER(FILTER_CPU)},
    {"module", "MODULE", "Keep samples in a program or library", FILTER(FILTER_MODULE)},
    {"function", "FUNCTION", "Keep samples in and under a function", FILTER(FILTER_FUNCTION)},
    {"cacheline", "ADDRESS", "Keep samples that touched a cacheline", FILTER(FILTER_CACHELINE)},
    {"variable", "NAME", "Keep samples that touched a variable", FILTER(FILTER_VARIABLE)},
    {"time", "FROM:TO", "Keep a span of the run, in seconds", FILTER(FILTER_TIME)},
    {},
};

#define MEMBER_OF(Type, query, option) G_STRUCT_MEMBER(Type, query, (option)->offset)

Query *query_new(const char *view) {
    Query *query = g_new0(Query, 1);
    query->view = g_strdup(view);
    return query;
}

Query *query_copy(const Query *query) {
    Query *copy = g_memdup2(query, sizeof *query);
    copy->view = g_strdup(query->view);
    copy->function = g_strdup(query->function);
    FOR_EACH_OPTION (option) {
        if (option->value == VALUE_TEXT)
            MEMBER_OF(char *, copy, option) = g_strdup(MEMBER_OF(char *, query, option));
        else if (option->value == VALUE_LIST)
            MEMBER_OF(char **, copy, option) = g_strdupv(MEMBER_OF(char **, query, option));
    }
    return copy;
}

void query_free(Query *query) {
    if (!query)
        return;
    FOR_EACH_OPTION (option) {
        if (option->value == VALUE_TEXT)
            g_free(MEMBER_OF(char *, query, option));
        else if (option->value == VALUE_LIST)
            g_strfreev(MEMBER_OF(char **, query, option));
    }
    g_free(query->view);
    g_free(query->function);
    g_free(query);
}

static void add_to_list(char ***list, const char *value) {
    if (*list && g_strv_contains((const char *const *)*list, value))
        return;
    unsigned length = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(value);
    (*list)[length + 1] = nullptr;
}

void query_add_filter(Query *query, FilterKind kind, const char *value) {
    add_to_list(&query->filters[kind], value);
}

void query_drop_filter(Query *query, FilterKind kind) {
    g_clear_pointer(&query->filters[kind], g_strfreev);
}

void query_take_filters(Query *query, const Query *from) {
    for (FilterKind kind = 0; kind < FILTER_COUNT; kind++)
        if (from->filters[kind]) {
            query_drop_filter(query, kind);
            query->filters[kind] = g_strdupv(from->filters[kind]);
        }
}

bool query_has_filters(const Query *query) {
    FOR_EACH_OPTION (option)
        if (option->filter && query_option_is_set(query, option))
            return true;
    return false;
}

bool query_option_is_set(const Query *query, const QueryOption *option) {
    if (option->value == VALUE_FLAG || option->value == VALUE_NUMBER)
        return MEMBER_OF(unsigned, query, option) != 0;
    return MEMBER_OF(void *, query, option) != nullptr;
}

static bool parse_number(Query *query, const QueryOption *option, const char *argument,
                         GError **error) {
    bool is_top = option->offset == offsetof(Query, top);
    guint64 number = 0;
    if (!(is_top && !strcmp(argument, "all")) &&
        !g_ascii_string_to_unsigned(argument, 10, 0, G_MAXUINT, &number, nullptr))
        return usage_failure(error, "--%s takes a whole number%s, not '%s'", option->name,
                             is_top ? " or 'all'" : "", argument);
    MEMBER_OF(unsigned, query, option) = is_top && !number ? TOP_ALL : number;
    return true;
}

bool query_option_parse(Query *query, const QueryOption *option, const char *argument,
                        GError **error) {
    if (option->value == VALUE_NUMBER)
        return parse_number(query, option, argument, error);
    if (option->value == VALUE_FLAG)
        MEMBER_OF(gboolean, query, option) = true;
    else if (option->value == VALUE_TEXT)
        query_set(&MEMBER_OF(char *, query, option), argument);
    else
        add_to_list(&MEMBER_OF(char **, query, option), argument);
    return true;
}

static void append_argument(GString *command, const QueryOption *option, const char *argument) {
    g_string_append_printf(command, "%s--%s", command->len ? " " : "", option->name);
    if (argument)
        shell_append_word(command, argument);
}

static void append_option(GString *command, const Query *query, const QueryOption *option) {
    if (!query_option_is_set(query, option))
        return;
    if (option->value == VALUE_LIST) {
        for (char **value = MEMBER_OF(char **, query, option); *value; value++)
            append_argument(command, option, *value);
    } else if (option->value == VALUE_NUMBER) {
        unsigned number = MEMBER_OF(unsigned, query, option);
        g_autofree char *digits = g_strdup_printf("%u", number);
        append_argument(command, option, number == TOP_ALL ? "all" : digits);
    } else {
        bool is_text = option->value == VALUE_TEXT;
        append_argument(command, option, is_text ? MEMBER_OF(char *, query, option) : nullptr);
    }
}

char *query_filters_text(const Query *query) {
    GString *text = g_string_new(nullptr);
    FOR_EACH_OPTION (option)
        if (option->filter)
            append_option(text, query, option);
    return g_string_free(text, false);
}

char *query_to_command(const Query *query, char *const *files) {
    GString *command = g_string_new("ptu report");
    if (query->view)
        shell_append_word(command, query->view);
    if (query->function)
        shell_append_word(command, query->function);
    for (char *const *file = files; file && *file; file++) {
        shell_append_word(command, "-i");
        shell_append_word(command, *file);
    }
    FOR_EACH_OPTION (option)
        append_option(command, query, option);
    return g_string_free(command, false);
}
