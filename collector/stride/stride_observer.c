/* Measures the steps of loop accesses that the code leaves to a register or a stack slot, such as
 * the length of a matrix's rows. The loop does not change them, so any sample within it tells. */
#include "collector/code/sampled_loop.h"
#include "collector/observer.h"

enum {
    WARM_SAMPLES = 4, /* in a loop, before it is worth looking into */
    MAX_STEPS = 16,   /* of one loop */
    MAX_VALUES = 4,   /* of one step */
};

typedef struct {
    FormulaId formula;
    uint64_t address;           /* of the first access that has it */
    Id records[MAX_VALUES + 1]; /* the last counts all further values */
} OpenStep;

typedef struct {
    uint32_t samples;
    uint32_t step_count;
    Induction *induction;
    OpenStep *steps;
} WatchedLoop;

typedef struct {
    Recorder *recorder;
    GHashTable *loops; /* a WatchedLoop for each Loop that was sampled */
} Strides;

static void watched_loop_free(WatchedLoop *loop) {
    induction_free(loop->induction);
    g_free(loop->steps);
    g_free(loop);
}

static void find_open_steps(WatchedLoop *loop, const FlowGraph *graph, const LoopNest *nest,
                            uint32_t number) {
    g_autoptr(Induction) induction = induction_new(graph, nest, number);
    OpenStep steps[MAX_STEPS] = {};
    for (uint32_t i = 0; induction && i < induction->stream_count; i++) {
        const Stream *stream = &induction->streams[i];
        bool known = formula_is_constant(induction->turn->formulas, stream->step);
        for (uint32_t earlier = 0; earlier < loop->step_count; earlier++)
            known |= steps[earlier].formula == stream->step;
        if (!known && loop->step_count < MAX_STEPS)
            steps[loop->step_count++] = (OpenStep){
                .formula = stream->step, .address = graph->addresses[stream->at.instruction]};
    }
    if (loop->step_count) {
        loop->steps = g_memdup2(steps, loop->step_count * sizeof *steps);
        loop->induction = g_steal_pointer(&induction);
    }
}

static void count_value(Experiment *experiment, Id module, OpenStep *step, int64_t bytes) {
    Id *record = step->records, *last = record + MAX_VALUES;
    while (record < last && *record && experiment->access_steps.at[*record].bytes != bytes)
        record++;
    if (!*record)
        *record = experiment_add_access_step(
            experiment, (AccessStep){module, step->address, .bytes = record < last ? bytes : 0});
    experiment_amend_access_step(experiment, *record)->samples++;
}

static bool strides_sample(void *state, LiveThread *thread, const RawRecord *record, Sample *,
                           uint64_t *) {
    Strides *strides = state;
    SampledLoop at;
    if (!sampled_loop_find(strides->recorder, thread, &record->sample, &at))
        return true;
    WatchedLoop *loop = g_hash_table_lookup(strides->loops, &at.nest->loops[at.number]);
    if (!loop)
        g_hash_table_insert(strides->loops, &at.nest->loops[at.number],
                            loop = g_new0(WatchedLoop, 1));
    if (loop->samples < WARM_SAMPLES && ++loop->samples == WARM_SAMPLES)
        find_open_steps(loop, at.graph, at.nest, at.number);
    for (uint32_t i = 0; i < loop->step_count; i++) {
        int64_t bytes;
        if (sampled_loop_evaluate(&at, loop->induction, loop->steps[i].formula, &bytes))
            count_value(strides->recorder->experiment, at.mapping->module, &loop->steps[i], bytes);
    }
    return true;
}

static void *strides_create(Recorder *recorder, Launch *, GError **) {
    Strides *strides = g_new(Strides, 1);
    strides->recorder = recorder;
    strides->loops =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)watched_loop_free);
    return strides;
}

static void strides_free(void *state) {
    Strides *strides = state;
    g_hash_table_unref(strides->loops);
    g_free(strides);
}

const Observer stride_observer = {
    .create = strides_create, .sample = strides_sample, .free = strides_free};
