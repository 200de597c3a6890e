#include "analyzer/costs.h"

struct Costs {
    const Selection *selection;
    size_t cost_size;
    GArray *pairs; /* a self and a total cost: zeros first, then a pair for each key */
};

Costs *costs_new(const Selection *selection) {
    Costs *costs = g_new(Costs, 1);
    costs->selection = selection;
    costs->cost_size = cost_size(selection);
    costs->pairs = g_array_set_size(g_array_new(false, true, 2 * costs->cost_size), 1);
    return costs;
}

void costs_free(Costs *costs) {
    if (costs)
        g_array_unref(costs->pairs);
    g_free(costs);
}

const Selection *costs_selection(const Costs *costs) {
    return costs->selection;
}

uint32_t costs_key_count(const Costs *costs) {
    return costs->pairs->len - 1;
}

static Cost *cost_at(const Costs *costs, uint32_t key, bool total) {
    size_t pair = key < costs_key_count(costs) ? key + 1 : 0;
    return (Cost *)(costs->pairs->data + (2 * pair + total) * costs->cost_size);
}

const Cost *costs_self(const Costs *costs, uint32_t key) {
    return cost_at(costs, key, false);
}

const Cost *costs_total(const Costs *costs, uint32_t key) {
    return cost_at(costs, key, true);
}

bool costs_has(const Costs *costs, uint32_t key) {
    return !cost_is_zero(costs->selection, costs_total(costs, key));
}

static bool make_room(Costs *costs, uint32_t key) {
    if (key != NO_KEY && key >= costs_key_count(costs))
        g_array_set_size(costs->pairs, key + 2);
    return key != NO_KEY;
}

void costs_add(Costs *costs, uint32_t key, const Cost *self, const Cost *total) {
    if (!make_room(costs, key))
        return;
    if (self)
        cost_add(costs->selection, cost_at(costs, key, false), self);
    if (total)
        cost_add(costs->selection, cost_at(costs, key, true), total);
}

void costs_add_sample(Costs *costs, uint32_t key, const Sample *sample) {
    if (!make_room(costs, key))
        return;
    cost_add_sample(costs->selection, cost_at(costs, key, false), sample);
    cost_add_sample(costs->selection, cost_at(costs, key, true), sample);
}

Costs *costs_of_frames(const Selection *selection) {
    const Profile *profile = selection->profile;
    Costs *costs = costs_new(selection);
    make_room(costs, profile->frames.count - 1);
    for (Id stack = 1; stack < selection->experiment->stacks.count; stack++) {
        const Cost *cost = selection_stack_cost(selection, stack);
        costs_add(costs, profile->stack_frames[stack], cost, cost);
    }
    for (Id frame = profile->frames.count - 1; frame > 0; frame--)
        cost_add(selection, cost_at(costs, profile->frames.at[frame].parent, true),
                 costs_total(costs, frame));
    return costs;
}

Costs *costs_by_frame(const Selection *selection, FrameKeys keys) {
    const Profile *profile = selection->profile;
    g_autoptr(Costs) frames = costs_of_frames(selection);
    Costs *costs = costs_new(selection);
    /* For each key, the Id up to which frames lie beneath one that has counted for it already. */
    g_autoptr(GArray) counted_until = g_array_new(false, true, sizeof(Id));

    for (Id id = 1; id < profile->frames.count; id++) {
        if (!costs_has(frames, id))
            continue;
        const Frame *frame = &profile->frames.at[id];
        uint32_t key = keys.key_of(profile, frame, keys.context);
        costs_add(costs, key, costs_self(frames, id), nullptr);
        if (key == NO_KEY)
            continue;
        if (key >= counted_until->len)
            g_array_set_size(counted_until, key + 1);
        if (id < g_array_index(counted_until, Id, key))
            continue;
        g_array_index(counted_until, Id, key) = frame->end;
        costs_add(costs, key, nullptr, costs_total(frames, id));
    }
    return costs;
}

uint32_t frame_function_key(const Profile *, const Frame *frame, void *) {
    return frame->function;
}

uint32_t frame_location_key(const Profile *, const Frame *frame, void *) {
    return frame->location;
}

Costs *costs_by_function(const Selection *selection) {
    return costs_by_frame(selection, (FrameKeys){.key_of = frame_function_key});
}

Costs *costs_by_location(const Selection *selection) {
    return costs_by_frame(selection, (FrameKeys){.key_of = frame_location_key});
}
