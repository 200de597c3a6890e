#include "collector/calls/counted_module.h"

#include <string.h>

#include "collector/calls/plan.h"
#include "common/isa/detour.h"

/* The pointer to the counting routine comes first, and then each detour on such a boundary. */
enum { DETOUR_ALIGNMENT = 16 };

static Entry *entry_at(const CountedModule *module, unsigned index) {
    return &g_array_index(module->entries, Entry, index);
}

static DetourRequest request_for(const CountedModule *module, unsigned index, uint64_t bias) {
    const Entry *entry = entry_at(module, index);
    uint64_t start = entry->address + entry->kept_size;
    size_t size;
    return (DetourRequest){.moved = binary_bytes(module->binary, start, &size),
                           .moved_size = entry->moved_size,
                           .from = start + bias,
                           .counter_offset = (module->first_counter + index) * sizeof(uint64_t)};
}

static uint64_t padded_size(const Detour *detour) {
    return (detour->size + DETOUR_ALIGNMENT - 1) & -(uint64_t)DETOUR_ALIGNMENT;
}

/* Such an entry keeps its room, so that the layout is the same in every process. */
static bool has_detour(const Entry *entry) {
    return !entry->obstacle || entry->obstacle == OBSTACLE_OUT_OF_REACH;
}

CountedModule *counted_module_new(const Mapping *mapping, GArray *entries, uint32_t first_counter) {
    CountedModule *module = g_new(CountedModule, 1);
    *module = (CountedModule){.module = mapping->module,
                              .binary = mapping->binary,
                              .entries = entries,
                              .records = g_new0(Id, entries->len),
                              .first_counter = first_counter};
    GArray *spans = g_array_new(false, false, sizeof(DetourSpan));
    uint64_t offset = DETOUR_ALIGNMENT;
    for (unsigned i = 0; i < entries->len; i++) {
        if (!has_detour(entry_at(module, i)))
            continue;
        DetourRequest request = request_for(module, i, 0);
        request.to = request.routine_slot = request.from;
        Detour detour;
        detour_encode(&request, &detour);
        for (const DetourStep *step = detour.steps; step < detour.steps + detour.step_count;
             step++) {
            DetourSpan span = {offset + step->offset, step->stack_bytes,
                               request.from + step->origin};
            g_array_append_val(spans, span);
        }
        module->code_size = offset += padded_size(&detour);
    }
    module->detours.count = spans->len;
    module->detours.spans = (DetourSpan *)g_array_free(spans, false);
    return module;
}

void counted_module_free(CountedModule *module) {
    if (!module)
        return;
    g_array_unref(module->entries);
    g_free(module->records);
    g_free(module->detours.spans);
    g_free(module);
}

void counted_module_encode(CountedModule *module, uint64_t bias, const CallsQuestion *question,
                           CallsAnswer *answer) {
    G_STATIC_ASSERT(DETOUR_ALIGNMENT + DETOUR_MAX_BYTES * (CALLS_COUNTER_LIMIT - 1) <=
                    CALLS_CODE_LIMIT);
    memcpy(answer->code, &question->routine, sizeof question->routine);
    uint64_t offset = DETOUR_ALIGNMENT, patch_count = 0;
    for (unsigned i = 0; i < module->entries->len; i++) {
        if (!has_detour(entry_at(module, i)))
            continue;
        DetourRequest request = request_for(module, i, bias);
        request.routine_slot = question->room;
        request.to = question->room + offset;
        Detour detour;
        if (detour_encode(&request, &detour)) {
            CallsPatch *patch = &answer->patches[patch_count++];
            *patch = (CallsPatch){.address = request.from, .size = sizeof detour.jump};
            memcpy(patch->bytes, detour.jump, sizeof detour.jump);
            memcpy(answer->code + offset, detour.bytes, detour.size);
        } else {
            entry_at(module, i)->obstacle = OBSTACLE_OUT_OF_REACH;
        }
        offset += padded_size(&detour);
    }
    answer->patch_count = patch_count;
}

void counted_module_record(CountedModule *module, Experiment *experiment, const CallsArea *area,
                           unsigned stripe_count, bool with_zeros) {
    g_autofree uint64_t *sums = g_new0(uint64_t, module->entries->len);
    for (unsigned stripe = 0; stripe < stripe_count; stripe++)
        for (unsigned i = 0; i < module->entries->len; i++)
            sums[i] += __atomic_load_n(&area->stripes[stripe][module->first_counter + i],
                                       __ATOMIC_RELAXED);
    for (unsigned i = 0; i < module->entries->len; i++) {
        const Entry *entry = entry_at(module, i);
        Id *record = &module->records[i];
        if (!*record && (sums[i] || entry->obstacle || with_zeros)) {
            Id location = experiment_add_location(
                experiment, (Location){.module = module->module, .address = entry->address});
            *record =
                experiment_add_call_count(experiment, (CallCount){.run = 1, .location = location});
        }
        const CallCount *old = &experiment->call_counts.at[*record];
        if (old->calls != sums[i] || old->obstacle != entry->obstacle) {
            CallCount *count = experiment_amend_call_count(experiment, *record);
            count->calls = sums[i];
            count->obstacle = entry->obstacle;
        }
    }
}
