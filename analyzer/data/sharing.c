#include "analyzer/data/sharing.h"

#include "analyzer/cell_format.h"
#include "analyzer/data/advice.h"
#include "analyzer/data/data_names.h"
#include "analyzer/threads/reasons.h"
#include "common/arithmetic.h"

/* A line matters from 0.5% of CPU time: of its own rank's, or a line that is hot in every rank of a
 * large job would vanish. The wait for a store shows on later instructions, so a line is no colder
 * than the loops that keep writing it. */
enum { COLD_FRACTION = 200 };

typedef struct {
    const Selection *selection;
    Sharing *sharing;
    uint64_t *run_weights;
    GArray *lines;
    uint64_t waiting_weight;
    unsigned unsure_count;
} Search;

const char *verdict_name(Verdict verdict) {
    return verdict == VERDICT_FALSE ? "false" : "true";
}

Ink verdict_ink(Verdict verdict) {
    return verdict == VERDICT_FALSE ? INK_BAD : INK_WARNING;
}

const char *evidence_name(Evidence evidence) {
    return evidence == EVIDENCE_HITM      ? "hitm"
           : evidence == EVIDENCE_WATCHED ? "watched"
                                          : "sampled";
}

static bool any_run_measured(const Profile *profile, uint32_t measured) {
    FOR_EACH_RECORD (run, profile->experiment->runs)
        if (run->measured & measured)
            return true;
    return false;
}

const char *missing_addresses_note(const Selection *selection) {
    if (selection->experiment->samples.count == 1)
        return "There are no samples, and so no data addresses.";
    if (any_run_measured(selection->profile, MEASURED_ADDRESSES))
        return selection_event(selection, 0)->type == EVENT_COUNT
                   ? "The samples of this event have no data addresses: choose another with "
                     "--event."
                   : nullptr;
    return "No data addresses were measured: that takes timer samples with registers, or precise "
           "memory events.";
}

const char *unnamed_memory_note(const Profile *profile, Id object) {
    if (!data_variable_of(data_names_of(profile), object)->unnamed)
        return nullptr;
    const Experiment *experiment = profile->experiment;
    if (any_run_measured(profile, MEASURED_HEAP))
        return "Some memory has no name: it was not seen being allocated, or is the allocator's "
               "own.";
    if (strcmp(experiment_text(experiment, experiment->runs.at[1].analysis), "memory") == 0)
        return "Heap blocks have no names, because the program ran without the agent.";
    return "To name heap blocks by the line that allocated them, collect with `-a memory`.";
}

static void add_note(Sharing *sharing, const char *note) {
    if (note && !g_ptr_array_find_with_equal_func(sharing->notes, note, g_str_equal, nullptr))
        g_ptr_array_add(sharing->notes, g_strdup(note));
}

/* Gives the least weight of any run that has some. */
static uint64_t weigh_runs(Search *search) {
    const Selection *selection = search->selection;
    const Experiment *experiment = selection->experiment;
    FOR_EACH_RECORD (sample, experiment->samples)
        if (sample->event == selection->event && selection_keeps_time(selection, sample->time_ns))
            search->run_weights[profile_thread_process(selection->profile, sample->thread)->run] +=
                sample->weight;
    uint64_t least = UINT64_MAX;
    for (Id run = 0; run < experiment->runs.count; run++) {
        search->sharing->whole_weight += search->run_weights[run];
        if (search->run_weights[run])
            least = MIN(least, search->run_weights[run]);
    }
    return least;
}

/* A runtime that spins on its own barrier or lock is waiting, which other views account for. The
 * program's locks and flags are its own to lay out, and so count. */
static uint64_t waiting_weight(const Profile *profile, const TouchedLine *line) {
    const Reasons *reasons = reasons_of(profile);
    uint64_t weight = 0;
    FOR_EACH_TOUCH (touch, line) {
        Reason reason = reasons_of_running(reasons, touch->stack);
        if (reason != REASON_NONE && reason != REASON_MUTEX && reason != REASON_RWLOCK &&
            reason != REASON_SPINLOCK && reason != REASON_OMP_LOCK && reason != REASON_SPIN_LOOP)
            weight += touch->weight;
    }
    return weight;
}

static void add_line(Search *search, const TouchedLine *touched, const Judgement *judgement) {
    const Profile *profile = search->selection->profile;
    GArray *uses = line_uses_new(profile, touched, judgement);
    const Use *busiest = busiest_use(uses);
    ContendedLine line = {
        .verdict = judgement->verdict,
        .evidence = judgement->interleaving.evidence,
        .address = cacheline_of(busiest->example.address),
        .object = uses_label(profile, uses),
        .advice = sharing_advice(profile, judgement, uses),
        .threads = judgement->contenders->len,
        .percent = 100.0 * touched->weight / search->sharing->whole_weight,
        .queued_percent = 100.0 * touched->queued_weight / search->sharing->whole_weight,
        .site = busiest->site,
        .touched = touched,
        .uses = uses,
    };
    g_array_append_val(search->lines, line);
    const Use *unnamed = unnamed_use(profile, uses);
    if (unnamed)
        add_note(search->sharing, unnamed_memory_note(profile, unnamed->example.object));
    if (is_notably_queued(line.percent, line.queued_percent))
        add_note(search->sharing,
                 "Queued is the time of other stores in the loops that write the line. A store "
                 "waits for those before it, so all or none of that may be the line's doing: "
                 "measure the fix with `ptu diff`.");
    if (line.evidence == EVIDENCE_SAMPLED)
        add_note(search->sharing,
                 "Sampled evidence means that the threads' samples overlap in time; no watchpoint "
                 "confirmed that their accesses interleave.");
}

static void consider(gpointer key, gpointer, gpointer context) {
    Search *search = context;
    const TouchedLine *line = key;
    const Profile *profile = search->selection->profile;
    if (!line->selected || !line->touches->len)
        return;
    Id run = profile_thread_process(profile, g_array_index(line->touches, Touch, 0).thread)->run;
    uint64_t least = MAX(search->run_weights[run] / COLD_FRACTION, 1);
    uint64_t heat = line->weight + line->loop_weight;
    if (heat < least)
        return;
    uint64_t waiting = waiting_weight(profile, line);
    if (heat - waiting < MAX(least, waiting / 8)) {
        search->waiting_weight += waiting;
        return;
    }
    Judgement judgement = judge_line(profile, line);
    search->unsure_count += judgement.verdict == VERDICT_UNSURE;
    if (judgement.verdict >= VERDICT_FALSE)
        add_line(search, line, &judgement);
    judgement_clear(&judgement);
}

static gint hotter_line(gconstpointer left, gconstpointer right) {
    const ContendedLine *a = left, *b = right;
    if (a->touched->weight != b->touched->weight)
        return ORDER(b->touched->weight, a->touched->weight);
    return ORDER(b->queued_percent, a->queued_percent) ?: ORDER(a->address, b->address);
}

static void add_notes(const Search *search) {
    const Profile *profile = search->selection->profile;
    Sharing *sharing = search->sharing;
    add_note(sharing, missing_addresses_note(search->selection));
    if (search->waiting_weight)
        g_ptr_array_add(
            sharing->notes,
            g_strdup_printf(
                "Spinning on a runtime's own barrier and lock words (%.1f%%) is waiting, "
                "not sharing: see `ptu report waits`.",
                100.0 * search->waiting_weight / sharing->whole_weight));
    if (search->unsure_count)
        g_ptr_array_add(
            sharing->notes,
            g_strdup_printf(
                "Threads contend for %u more cacheline%s, but too few accesses were seen "
                "to tell for which bytes: record a longer run.",
                search->unsure_count, plural(search->unsure_count)));
    if (missing_addresses_note(search->selection) || profile->experiment->threads.count <= 2)
        return;
    if (profile->experiment->runs.count == 2 && profile->experiment->runs.at[1].cpus == 1)
        add_note(sharing,
                 "The program had one CPU, so its threads could not contend for a cacheline.");
    else if (!any_run_measured(profile, MEASURED_WATCHPOINTS | MEASURED_PRECISE_MEMORY))
        add_note(sharing, "No watchpoints were used, so a thread whose accesses are never sampled "
                          "may have been missed.");
}

Sharing *sharing_new(const Selection *selection) {
    Sharing *sharing = g_new0(Sharing, 1);
    sharing->notes = g_ptr_array_new_with_free_func(g_free);
    g_autofree uint64_t *run_weights = g_new0(uint64_t, selection->experiment->runs.count);
    Search search = {selection, sharing, run_weights,
                     .lines = g_array_new(false, false, sizeof(ContendedLine))};
    sharing->touched = touched_lines_new();
    touched_lines_add_hot(sharing->touched, selection, weigh_runs(&search) / COLD_FRACTION);
    touched_lines_fill(sharing->touched, selection, true);
    g_hash_table_foreach(sharing->touched, consider, &search);
    g_array_sort(search.lines, hotter_line);
    add_notes(&search);
    sharing->count = search.lines->len;
    sharing->lines = (ContendedLine *)g_array_free(search.lines, false);
    return sharing;
}

void sharing_free(Sharing *sharing) {
    if (!sharing)
        return;
    for (size_t i = 0; i < sharing->count; i++) {
        g_free(sharing->lines[i].object);
        g_free(sharing->lines[i].advice);
        g_array_unref(sharing->lines[i].uses);
    }
    g_free(sharing->lines);
    g_ptr_array_unref(sharing->notes);
    g_hash_table_unref(sharing->touched);
    g_free(sharing);
}
