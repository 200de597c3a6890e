/* Opens any bytes as an experiment, and runs every view, a comparison and the exports on what
 * opens. An input that fails is an ordinary file for `ptu report -i`. */
#include <sys/mman.h>
#include <unistd.h>

#include "analyzer/diff.h"
#include "analyzer/filters.h"
#include "analyzer/view.h"
#include "common/experiment/format.h"
#include "tests/fuzz/fuzz.h"
#include "ui/export/export.h"
#include "ui/open.h"
#include "ui/render/render.h"

/* Which options are tried follows from the input, so that a failure repeats. */
typedef struct {
    const Profile *profile;
    GRand *random;
    FILE *out;
    Query *narrowed; /* to some row that a view has given */
    unsigned targets_seen;
} Trial;

static unsigned below(Trial *trial, unsigned count) {
    return g_rand_int(trial->random) % count;
}

static void render(Trial *trial, const Table *table, const Query *query) {
    if (query->for_people)
        render_text(trial->out, table,
                    (TextStyle){query->width, query->unicode, below(trial, 2), below(trial, 2)});
    else if (below(trial, 2))
        render_json(trial->out, table);
    else
        render_csv(trial->out, table);
}

static void choose_options(Trial *trial, Query *query, const View *view) {
    const Experiment *experiment = trial->profile->experiment;
    query->for_people = below(trial, 3);
    query->unicode = below(trial, 2);
    query->width = 1 + below(trial, 200);
    query->expand = view->options & OPTION_EXPAND && below(trial, 3);
    query->assembly = view->options & OPTION_ASM && below(trial, 2);
    query->loops = view->options & OPTION_LOOPS && below(trial, 2);
    query->collapse = view->options & OPTION_COLLAPSE && below(trial, 2);
    query->min_threads = view->options & OPTION_MIN_THREADS ? below(trial, 3) : 0;
    if (view->takes_function) {
        Id stack = experiment->samples.at[below(trial, experiment->samples.count)].stack;
        Id function = profile_leaf(trial->profile, stack)->function;
        query_set(&query->function, profile_function_name(trial->profile, function));
    }
    if (!below(trial, 8)) {
        Id name = experiment->events.at[below(trial, experiment->events.count)].name;
        query_set(&query->event, experiment_text(experiment, name));
    }
}

static void try_view(Trial *trial, const Query *filters, const View *view, const char *key) {
    g_autoptr(Query) query = query_copy(filters);
    query_set(&query->view, view->name);
    query_set(&query->by, key);
    choose_options(trial, query, view);
    g_autoptr(Table) table = query_run(trial->profile, query, nullptr);
    if (!table)
        return;
    render(trial, table, query);
    if (table->row_count && filters != trial->narrowed && !below(trial, ++trial->targets_seen)) {
        query_free(trial->narrowed);
        trial->narrowed = query_new(nullptr);
        query_narrow(trial->narrowed, trial->profile,
                     &table->rows[below(trial, table->row_count)]->target);
    }
}

/* Each view and export has one chance in `odds`. */
static void try_all(Trial *trial, const Query *filters, unsigned odds) {
    for (unsigned i = 0; view_at(i); i++) {
        const char *const *key = view_at(i)->keys;
        do
            if (!below(trial, odds))
                try_view(trial, filters, view_at(i), key ? *key : nullptr);
        while (key && *++key);
    }
    Exporter *const exporters[] = {export_folded, export_pprof, export_trace, export_html};
    g_autoptr(Selection) selection = selection_new(trial->profile, filters, nullptr);
    for (size_t i = 0; selection && i < G_N_ELEMENTS(exporters); i++)
        if (exporters[i] && !below(trial, odds))
            exporters[i](selection, trial->out);
}

static void try_diff(Trial *trial, const Profile *old) {
    g_autoptr(Query) query = query_new(nullptr);
    query_set(&query->by, diff_keys[below(trial, g_strv_length((char **)diff_keys))]);
    query->for_people = below(trial, 2);
    query->width = 100;
    g_autoptr(Table) table = diff_run(old, trial->profile, query, nullptr);
    if (table)
        render(trial, table, query);
}

/* Two copies are merged, as the files of ranks are. */
static Profile *open_copies(const uint8_t *bytes, size_t size, unsigned count) {
    int files[2];
    g_auto(GStrv) names = g_new0(char *, count + 1);
    for (unsigned i = 0; i < count; i++) {
        files[i] = memfd_create("experiment", 0);
        g_assert(write(files[i], bytes, size) == (ssize_t)size);
        names[i] = g_strdup_printf("/proc/self/fd/%d", files[i]);
    }
    Profile *profile = open_profile(names, nullptr);
    for (unsigned i = 0; i < count; i++)
        close(files[i]);
    return profile;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autoptr(Profile) single = open_copies(bytes, size, 1);
    if (!single)
        return 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(checksum(bytes, size));
    Trial trial = {
        .random = random, .out = fopen("/dev/null", "we"), .narrowed = query_new(nullptr)};
    g_autoptr(Profile) merged = below(&trial, 8) ? nullptr : open_copies(bytes, size, 2);
    trial.profile = merged ? merged : single;
    try_all(&trial, &(Query){}, 2);
    if (!below(&trial, 4))
        query_add_filter(trial.narrowed, FILTER_TIME, "0.01:0.05");
    try_all(&trial, trial.narrowed, 6);
    try_diff(&trial, single);
    query_free(trial.narrowed);
    fclose(trial.out);
    return 0;
}
