/* Measures the steps of loop accesses that the code leaves to a register or a stack slot, such as
 * the length of a matrix's rows. The loop does not change them, so any sample within it tells. */
#include <string.h>

#include "collector/code/graphs.h"
#include "collector/observer.h"
#include "common/flow/induction.h"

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
    LoopNest *nest;
    WatchedLoop loops[];
} WatchedFunction;

typedef struct {
    Recorder *recorder;
    GHashTable *functions; /* by FlowGraph */
} Strides;

typedef struct {
    const LiveThread *thread;
    const Snapshot *snapshot;
    uint64_t bias;
    bool live;
} Memory;

static void watched_function_free(WatchedFunction *function) {
    for (uint32_t loop = 0; loop < function->nest->loop_count; loop++) {
        induction_free(function->loops[loop].induction);
        g_free(function->loops[loop].steps);
    }
    loop_nest_free(function->nest);
    g_free(function);
}

static WatchedFunction *watch_function(Strides *strides, const FlowGraph *graph) {
    WatchedFunction *function = g_hash_table_lookup(strides->functions, graph);
    if (!function) {
        LoopNest *nest = loop_nest_new(&graph->successors, graph->block_count, graph->entry);
        function = g_malloc0(sizeof *function + nest->loop_count * sizeof *function->loops);
        function->nest = nest;
        g_hash_table_insert(strides->functions, (void *)graph, function);
    }
    return function;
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

/* A function that calls none keeps locals below the stack pointer, where the sample's copy does
 * not reach. They are read now, if what it saved on entry shows that it is still the last called.
 */
static bool read_red_zone(const Memory *memory, const Access *slot, uint64_t depth, void *value) {
    const Snapshot *snapshot = memory->snapshot;
    size_t saved = slot->base == REGISTER_FP ? FRAME_LINK_BYTES : MAX_SAVED_BYTES;
    uint8_t now[STACK_RED_ZONE_BYTES + MAX_SAVED_BYTES];
    uint64_t start = snapshot->registers.value[REGISTER_SP] - depth;
    if (!memory->live || snapshot->stack_size < saved ||
        live_thread_read(memory->thread, start, now, depth + saved) != depth + saved ||
        memcmp(now + depth, snapshot->stack, saved) != 0)
        return false;
    memcpy(value, now, slot->size);
    return true;
}

/* Locals come from the sample's copy of the stack. A global is read now, a moment later. */
static bool read_slot(const void *context, const Access *slot, void *value) {
    const Memory *memory = context;
    const Snapshot *snapshot = memory->snapshot;
    uint64_t address;
    if (!access_address(slot, &snapshot->registers, &address))
        return false;
    if (slot->base == OPERAND_NONE)
        return memory->live && live_thread_read(memory->thread, address + memory->bias, value,
                                                slot->size) == slot->size;
    uint64_t offset = address - snapshot->registers.value[REGISTER_SP];
    if (offset && -offset <= STACK_RED_ZONE_BYTES)
        return read_red_zone(memory, slot, -offset, value);
    return snapshot_read(snapshot, address, value, slot->size);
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
    Recorder *recorder = strides->recorder;
    const Registers *registers = &record->sample.user.registers;
    /* A precise event's registers are those of a later instant than its address. */
    if (!registers_has(registers, REGISTER_PC) || record->sample.exact_ip)
        return true;
    const Mapping *mapping =
        address_space_find(thread->process->space, registers->value[REGISTER_PC]);
    if (!mapping || !mapping->binary)
        return true;
    uint64_t address = registers->value[REGISTER_PC] - mapping->bias;
    const FlowGraph *graph = graphs_find(recorder->graphs, mapping->binary, address);
    if (!graph)
        return true;

    WatchedFunction *function = watch_function(strides, graph);
    uint32_t block = flow_graph_block_of(graph, flow_graph_find(graph, address));
    uint32_t number = function->nest->innermost[block];
    WatchedLoop *loop = &function->loops[number];
    if (number && loop->samples < WARM_SAMPLES && ++loop->samples == WARM_SAMPLES)
        find_open_steps(loop, graph, function->nest, number);

    Memory memory = {thread, &record->sample.user, mapping->bias, recorder->live};
    ThreadState now = {registers, read_slot, &memory};
    for (uint32_t i = 0; i < loop->step_count; i++) {
        int64_t bytes;
        if (induction_evaluate(loop->induction, loop->steps[i].formula, &now, &bytes))
            count_value(recorder->experiment, mapping->module, &loop->steps[i], bytes);
    }
    return true;
}

static void *strides_create(Recorder *recorder, Launch *, GError **) {
    Strides *strides = g_new(Strides, 1);
    strides->recorder = recorder;
    strides->functions =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)watched_function_free);
    return strides;
}

static void strides_free(void *state) {
    Strides *strides = state;
    g_hash_table_unref(strides->functions);
    g_free(strides);
}

const Observer stride_observer = {
    .create = strides_create, .sample = strides_sample, .free = strides_free};
