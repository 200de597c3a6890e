#include "analyzer/filters.h"

#include "analyzer/function_names.h"
#include "analyzer/suggest.h"
#include "common/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"

typedef struct {
    guint64 first, last;
} NumberRange;

/* Reads `0,2-5`; null if the text is no such list. */
static GArray *parse_numbers(const char *text) {
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(NumberRange));
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++) {
        g_auto(GStrv) ends = g_strsplit(*part, "-", 2);
        NumberRange range;
        if (!ends[0] ||
            !g_ascii_string_to_unsigned(ends[0], 10, 0, UINT32_MAX, &range.first, nullptr) ||
            !g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, range.first, UINT32_MAX,
                                        &range.last, nullptr))
            return nullptr;
        g_array_append_val(ranges, range);
    }
    return ranges->len ? g_steal_pointer(&ranges) : nullptr;
}

static bool numbers_hold(const GArray *ranges, uint64_t number) {
    for (unsigned i = 0; ranges && i < ranges->len; i++) {
        NumberRange range = g_array_index(ranges, NumberRange, i);
        if (number >= range.first && number <= range.last)
            return true;
    }
    return false;
}

static bool typed_matches(Suggestion *typed, const char *name) {
    suggestion_consider(typed, name);
    return typed_name_matches(typed->typed, name);
}

static bool nothing_named(const char *kind, const Suggestion *typed, GError **error) {
    g_autofree char *hint = suggestion_text(typed);
    g_autofree char *list = g_strdup_printf("; `ptu report hotspots --by %s` lists them", kind);
    return usage_failure(error, "the experiment has no %s '%s'%s", kind, typed->typed,
                         *hint ? hint : list);
}

static bool match_threads(const Profile *profile, const char *value, bool *matches,
                          GError **error) {
    const Experiment *experiment = profile->experiment;
    g_autoptr(GArray) numbers = parse_numbers(value);
    Suggestion typed = {.typed = value};
    bool found = false;
    for (Id id = 1; id < experiment->threads.count; id++) {
        /* A number that could be either is a thread's number rather than a tid. */
        uint32_t tid = experiment->threads.at[id].tid;
        if (numbers ? numbers_hold(numbers, id) ||
                          (tid >= experiment->threads.count && numbers_hold(numbers, tid))
                    : typed_matches(&typed, profile_thread_name(profile, id)))
            found = matches[id] = true;
    }
    return found || nothing_named("thread", &typed, error);
}

static bool match_processes(const Profile *profile, const char *value, bool *matches,
                            GError **error) {
    const Experiment *experiment = profile->experiment;
    g_autoptr(GArray) numbers = parse_numbers(value);
    Suggestion typed = {.typed = value};
    bool found = false;
    FOR_EACH_RECORD (process, experiment->processes)
        if (numbers_hold(numbers, process->pid) ||
            typed_matches(&typed, experiment_text(experiment, process->name)))
            found = matches[ID_OF(process, experiment->processes)] = true;
    return found || nothing_named("process", &typed, error);
}

static bool match_runs(const Profile *profile, const char *value, bool *matches, GError **error) {
    if (!profile_has_ranks(profile))
        return usage_failure(error, "--rank needs an experiment that was collected under MPI");
    g_autoptr(GArray) numbers = parse_numbers(value);
    bool found = false;
    FOR_EACH_RECORD (run, profile->experiment->runs)
        if (numbers_hold(numbers, run->rank))
            found = matches[ID_OF(run, profile->experiment->runs)] = true;
    return found || nothing_named("rank", &(Suggestion){.typed = value}, error);
}

static bool match_cpus(const Profile *profile, const char *value, bool *matches, GError **error) {
    if (!profile_measured(profile, MEASURED_CPU_NUMBERS))
        return failure(error, "--cpu: the experiment does not say which CPU a sample was taken on");
    g_autoptr(GArray) numbers = parse_numbers(value);
    if (!numbers)
        return usage_failure(error, "--cpu takes numbers such as 0,2-5, not '%s'", value);
    for (unsigned cpu = 0; cpu < CPU_LIMIT; cpu++)
        matches[cpu] |= numbers_hold(numbers, cpu);
    return true;
}

static bool match_modules(const Profile *profile, const char *value, bool *matches,
                          GError **error) {
    const Experiment *experiment = profile->experiment;
    Suggestion typed = {.typed = value};
    bool found = false;
    for (int by_stem = 0; by_stem < 2 && !found; by_stem++)
        for (Id id = 0; id < experiment->modules.count; id++) {
            const char *name = profile_module_name(profile, id);
            const char *path = experiment_text(experiment, experiment->modules.at[id].path);
            suggestion_consider(&typed, name);
            if (typed_module_matches(value, *path ? path : name, by_stem ? ".-" : ""))
                found = matches[id] = true;
        }
    return found || nothing_named("module", &typed, error);
}

bool *filter_matches(const Profile *profile, char **values, Matcher *match, size_t count,
                     GError **error) {
    g_autofree bool *matches = memset(g_new(bool, count), !values, count);
    for (char **value = values; value && *value; value++)
        if (!match(profile, *value, matches, error))
            return nullptr;
    return g_steal_pointer(&matches);
}

bool *filter_runs(const Profile *profile, const Query *query, GError **error) {
    return filter_matches(profile, query->filters[FILTER_RANK], match_runs,
                          profile->experiment->runs.count, error);
}

bool *filter_modules(const Profile *profile, const Query *query, GError **error) {
    return filter_matches(profile, query->filters[FILTER_MODULE], match_modules,
                          profile->experiment->modules.count, error);
}

bool *filter_functions(const Profile *profile, const Query *query, GError **error) {
    return filter_matches(profile, query->filters[FILTER_FUNCTION], functions_match,
                          profile->experiment->functions.count, error);
}

bool *filter_threads(const Profile *profile, const Query *query, GError **error) {
    const Experiment *experiment = profile->experiment;
    g_autofree bool *runs = filter_runs(profile, query, error);
    g_autofree bool *processes =
        runs ? filter_matches(profile, query->filters[FILTER_PROCESS], match_processes,
                              experiment->processes.count, error)
             : nullptr;
    bool *threads = processes ? filter_matches(profile, query->filters[FILTER_THREAD],
                                               match_threads, experiment->threads.count, error)
                              : nullptr;
    for (Id id = 1; threads && id < experiment->threads.count; id++) {
        Id process = experiment->threads.at[id].process;
        threads[id] &= processes[process] && runs[experiment->processes.at[process].run];
    }
    return threads;
}

bool *filter_stacks(const Profile *profile, const Query *query, GError **error) {
    const Experiment *experiment = profile->experiment;
    g_autofree bool *functions = filter_functions(profile, query, error);
    g_autofree bool *modules = functions ? filter_modules(profile, query, error) : nullptr;
    if (!modules)
        return nullptr;

    g_autofree bool *under = g_new(bool, profile->frames.count);
    under[0] = !query->filters[FILTER_FUNCTION];
    FOR_EACH_RECORD (frame, profile->frames)
        under[ID_OF(frame, profile->frames)] = under[frame->parent] || functions[frame->function];
    bool *stacks = g_new(bool, experiment->stacks.count);
    for (Id stack = 0; stack < experiment->stacks.count; stack++) {
        Id location = experiment->stacks.at[stack].location;
        stacks[stack] = under[profile->stack_frames[stack]] &&
                        modules[experiment->locations.at[location].module];
    }
    return stacks;
}

bool *filter_cpus(const Profile *profile, const Query *query, GError **error) {
    return filter_matches(profile, query->filters[FILTER_CPU], match_cpus, CPU_LIMIT, error);
}

/* Empty text leaves `seconds` as it is. */
static bool parse_seconds(const char *text, double *seconds) {
    char *end = (char *)text;
    if (*text)
        *seconds = g_ascii_strtod(text, &end);
    return !*end && *seconds >= 0;
}

static uint64_t clamp_to_run(const Profile *profile, double seconds) {
    double ns = round(seconds * 1e9);
    return ns < (double)profile->wall_ns ? (uint64_t)ns : profile->wall_ns;
}

static bool parse_range(const Profile *profile, const char *text, TimeRange *range,
                        GError **error) {
    g_auto(GStrv) ends = g_strsplit(text, ":", -1);
    double from = 0, to = INFINITY;
    if (g_strv_length(ends) != 2 || !parse_seconds(ends[0], &from) || !parse_seconds(ends[1], &to))
        return usage_failure(error, "--time takes FROM:TO in seconds, such as 1.5:3, not '%s'",
                             text);
    if (from >= to)
        return usage_failure(error, "--time %s ends before it begins", text);
    *range = (TimeRange){clamp_to_run(profile, from), clamp_to_run(profile, to)};
    return true;
}

static int compare_ranges(const void *first, const void *second) {
    const TimeRange *a = first, *b = second;
    return ORDER(a->from_ns, b->from_ns);
}

TimeRange *filter_times(const Profile *profile, const Query *query, unsigned *count,
                        GError **error) {
    char **values = query->filters[FILTER_TIME];
    unsigned given = values ? g_strv_length(values) : 0;
    g_autofree TimeRange *ranges = g_new(TimeRange, MAX(given, 1));
    ranges[0] = (TimeRange){0, profile->wall_ns};
    for (unsigned i = 0; i < given; i++)
        if (!parse_range(profile, values[i], &ranges[i], error))
            return nullptr;
    qsort(ranges, given, sizeof *ranges, compare_ranges);
    *count = 1;
    for (unsigned i = 1; i < given; i++) {
        TimeRange *last = &ranges[*count - 1];
        if (ranges[i].from_ns <= last->to_ns)
            last->to_ns = MAX(last->to_ns, ranges[i].to_ns);
        else
            ranges[(*count)++] = ranges[i];
    }
    return g_steal_pointer(&ranges);
}

static char *filter_value(const Profile *profile, const Target *target) {
    const Experiment *experiment = profile->experiment;
    switch (target->filter) {
    case FILTER_NONE:
    case FILTER_FUNCTION:
        return target->function ? function_pattern(profile, target->function) : nullptr;
    case FILTER_PROCESS:
        return g_strdup_printf("%u", experiment->processes.at[target->number].pid);
    case FILTER_MODULE:
        return g_strdup(profile_module_name(profile, target->number));
    case FILTER_CACHELINE:
        return g_strdup_printf("0x%" PRIx64, target->number);
    case FILTER_VARIABLE:
        return g_strdup(target->text);
    default:
        return g_strdup_printf("%" PRIu64, target->number);
    }
}

bool query_narrow(Query *query, const Profile *profile, const Target *target) {
    g_autofree char *value = filter_value(profile, target);
    if (value)
        query_add_filter(query, target->filter ? target->filter : FILTER_FUNCTION, value);
    return value != nullptr;
}
