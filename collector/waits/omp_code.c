#include "collector/waits/omp_code.h"

#include "collector/binary/kept_code.h"
#include "common/known_names.h"

enum { LARGEST_BYTES = 1 << 20, LARGEST_RUNTIME_BYTES = 1 << 10 };

static void keep(Namer *namer, Id id, uint32_t largest_bytes) {
    if (!namer || !id)
        return;
    const Code *code = &namer->experiment->codes.at[id];
    if (!code->bytes && code->size <= largest_bytes &&
        !(namer->experiment->functions.at[code->function].flags & FUNCTION_PLT))
        keep_code(namer, id);
}

/* Names the functions whose addresses the code takes, such as the bodies that it passes on, and
 * appends to `callees` what it calls from any of the Locations in `calls`. */
static void read_code(Namer *namer, Id id, GHashTable *calls, GArray *callees) {
    Code code = namer->experiment->codes.at[id];
    String text = namer->experiment->strings.at[code.bytes];
    Instruction instruction;
    for (size_t at = 0; at < text.size; at += instruction.outline.length) {
        instruction_decode((const uint8_t *)text.bytes + at, text.size - at, code.address + at,
                           &instruction);
        const Effect *effect = &instruction.effect;
        AddressRange range;
        if (effect->kind == EFFECT_SUM && effect->first == OPERAND_NONE &&
            effect->second == OPERAND_NONE &&
            binary_code_range(namer->binary, effect->constant, &range) &&
            range.start == (uint64_t)effect->constant)
            namer_code(namer, range.start, true);
        if (calls && instruction.outline.flow == FLOW_CALL &&
            g_hash_table_contains(calls, GSIZE_TO_POINTER(outline_end(&instruction.outline) - 1)))
            g_array_append_vals(callees, &(Id){namer_target(namer, &instruction.outline)}, 1);
    }
}

/* `calls` holds the addresses at which `code` was seen to call the runtime. What it calls there may
 * be a function of the program that went on into the runtime and left no frame. */
static void keep_caller(Namer *namer, Id code, GHashTable *calls) {
    g_autoptr(GArray) callees = g_array_new(false, false, sizeof(Id));
    keep(namer, code, LARGEST_BYTES);
    read_code(namer, code, calls, callees);
    for (unsigned i = 0; i < callees->len; i++) {
        keep(namer, g_array_index(callees, Id, i), LARGEST_BYTES);
        read_code(namer, g_array_index(callees, Id, i), nullptr, nullptr);
    }
}

/* By Location. */
static bool *find_runtime(const Experiment *experiment) {
    g_autofree bool *modules = g_new0(bool, experiment->modules.count);
    FOR_EACH_RECORD (module, experiment->modules)
        modules[ID_OF(module, experiment->modules)] =
            is_openmp_library(module_file_name(experiment, module));
    bool *in_runtime = g_new0(bool, experiment->locations.count);
    FOR_EACH_RECORD (location, experiment->locations) {
        const Function *function =
            &experiment->functions.at[experiment->codes.at[location->code].function];
        in_runtime[ID_OF(location, experiment->locations)] =
            modules[location->module] ||
            is_openmp_function(experiment_text(experiment, function->name));
    }
    return in_runtime;
}

void omp_code_keep(Experiment *experiment, Namer *const *namers) {
    g_autofree bool *in_runtime = find_runtime(experiment);
    g_autoptr(GHashTable) callers =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_hash_table_unref);
    FOR_EACH_RECORD (stack, experiment->stacks) {
        if (!in_runtime[stack->location])
            continue;
        Location location = experiment->locations.at[stack->location];
        keep(namers[location.module], location.code, LARGEST_RUNTIME_BYTES);
        Id call_id = experiment->stacks.at[stack->caller].location;
        Location call = experiment->locations.at[call_id];
        if (in_runtime[call_id] || !namers[call.module] || !call.code)
            continue;
        GHashTable *calls = g_hash_table_lookup(callers, GUINT_TO_POINTER(call.code));
        if (!calls)
            g_hash_table_insert(callers, GUINT_TO_POINTER(call.code),
                                calls = g_hash_table_new(nullptr, nullptr));
        g_hash_table_add(calls, GSIZE_TO_POINTER(call.address));
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, callers);
    for (void *code, *calls; g_hash_table_iter_next(&iterator, &code, &calls);)
        keep_caller(namers[experiment->codes.at[GPOINTER_TO_UINT(code)].module],
                    GPOINTER_TO_UINT(code), calls);
}
