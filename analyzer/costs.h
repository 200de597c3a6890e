/* Self and total costs of the kept samples, grouped by any key, and their standard columns.
 * Keys are small integers from 0 up. */
#pragma once

#include "analyzer/selection.h"

constexpr uint32_t NO_KEY = UINT32_MAX;

typedef struct Costs Costs;

typedef struct {
    /* The key of a frame, or NO_KEY. Asked at most once for a frame, and only if it has a cost. */
    uint32_t (*key_of)(const Profile *profile, const Frame *frame, void *context);
    void *context;
} FrameKeys;

uint32_t frame_function_key(const Profile *profile, const Frame *frame, void *context);
uint32_t frame_location_key(const Profile *profile, const Frame *frame, void *context);

/* A sample is the self cost of its innermost frame's key, and counts once in the total of each key
 * on its stack, however often that recurs. Takes time linear in the frames. */
Costs *costs_by_frame(const Selection *selection, FrameKeys keys);
/* Keyed by Id. With locations, what is inlined at one is its self cost. */
Costs *costs_by_function(const Selection *selection);
Costs *costs_by_location(const Selection *selection);
/* Keyed by the Id of the frame itself. */
Costs *costs_of_frames(const Selection *selection);

/* Costs to be summed by hand. */
Costs *costs_new(const Selection *selection);
/* Either may be null. */
void costs_add(Costs *costs, uint32_t key, const Cost *self, const Cost *total);
/* To both self and total. */
void costs_add_sample(Costs *costs, uint32_t key, const Sample *sample);

void costs_free(Costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Costs, costs_free)

const Selection *costs_selection(const Costs *costs);
/* Above every key that has a cost. */
uint32_t costs_key_count(const Costs *costs);
/* Zeros for any key that has none, NO_KEY included. Valid until the next addition. */
const Cost *costs_self(const Costs *costs, uint32_t key);
const Cost *costs_total(const Costs *costs, uint32_t key);
/* Whether a sample of any event counts in the key's total. */
bool costs_has(const Costs *costs, uint32_t key);

/* Cycles for each instruction; null unless both were counted. */
Cell cost_cpi(const Selection *selection, const Cost *cost);

/* Which cost people see first, with a bar. Programs always get both. */
typedef enum {
    COSTS_SELF_FIRST,
    COSTS_TOTAL_FIRST,
    COSTS_SELF_ONLY,
    COSTS_TOTAL_ONLY,
} CostLayout;

/* Adds self_ and total_ samples, seconds and percent, the like for each counting event, and CPI. */
void table_add_cost_columns(Table *table, const Selection *selection, CostLayout layout);
/* Fills those cells of the last row, whose next cell must be the first of them. */
void table_put_costs(Table *table, const Costs *costs, uint32_t key);
void table_put_cost_pair(Table *table, const Selection *selection, const Cost *self,
                         const Cost *total);
