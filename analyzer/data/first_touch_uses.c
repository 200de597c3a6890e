#include "analyzer/data/layout.h"

#include "analyzer/data/data_names.h"
#include "analyzer/data/touches.h"
#include "analyzer/votes.h"
#include "common/arithmetic.h"

typedef struct {
    Votes touchers, stacks; /* by pages */
    Votes users;            /* by samples */
    uint64_t pages, weight;
} Census;

static void first_touch_use_free(void *data) {
    g_free(((FirstTouchUse *)data)->object);
    g_free(data);
}

static gint hotter_use(gconstpointer left, gconstpointer right) {
    const FirstTouchUse *a = *(FirstTouchUse *const *)left, *b = *(FirstTouchUse *const *)right;
    return ORDER(b->weight, a->weight);
}

static FirstTouchUse *use_new(const Census *census, const char *name) {
    Id thread = census->touchers.leader;
    FirstTouchUse use = {
        .object = g_strdup(name),
        .thread = thread,
        .stack = census->stacks.leader,
        .pages = census->pages,
        .thread_pages = votes_for(&census->touchers, thread),
        .threads = g_hash_table_size(census->users.weights),
        .samples = census->users.total,
        .weight = census->weight,
        .foreign_samples = census->users.total - votes_for(&census->users, thread),
    };
    return g_memdup2(&use, sizeof use);
}

/* Each process has its own copy of a variable, so only the process of the leading toucher counts.
 */
static bool is_with_leader(const Experiment *experiment, const Census *census, Id thread) {
    const Thread *threads = experiment->threads.at;
    return census->touchers.total &&
           threads[thread].process == threads[census->touchers.leader].process;
}

GPtrArray *first_touch_uses_new(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    const DataNames *names = data_names_of(selection->profile);
    g_autofree Census *censuses = g_new0(Census, names->variables.count);
    FOR_EACH_RECORD (touch, experiment->first_touches)
        votes_add(&censuses[names->objects[touch->object].variable].touchers, touch->thread,
                  touch->pages);
    FOR_EACH_RECORD (touch, experiment->first_touches) {
        Census *census = &censuses[names->objects[touch->object].variable];
        if (touch->thread == census->touchers.leader)
            votes_add(&census->stacks, touch->stack, touch->pages);
        if (is_with_leader(experiment, census, touch->thread))
            census->pages += touch->pages;
    }
    FOR_EACH_SELECTED (sample, selection) {
        Census *census = &censuses[names->objects[sample->object].variable];
        if (sample_has_address(sample) && is_with_leader(experiment, census, sample->thread)) {
            votes_add(&census->users, sample->thread, 1);
            census->weight += sample->weight;
        }
    }
    GPtrArray *uses = g_ptr_array_new_with_free_func(first_touch_use_free);
    for (Id id = 0; id < names->variables.count; id++) {
        if (censuses[id].users.total && !names->variables.at[id].unnamed)
            g_ptr_array_add(uses, use_new(&censuses[id], names->variables.at[id].name));
        votes_clear(&censuses[id].touchers);
        votes_clear(&censuses[id].stacks);
        votes_clear(&censuses[id].users);
    }
    g_ptr_array_sort(uses, hotter_use);
    return uses;
}
