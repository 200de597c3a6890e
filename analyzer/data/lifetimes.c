#include "analyzer/data/lifetimes.h"

#include "analyzer/data/data_names.h"
#include "common/arithmetic.h"

LifeSpan *variable_life_spans(const Profile *profile) {
    const DataNames *names = data_names_of(profile);
    LifeSpan *spans = g_new0(LifeSpan, names->variables.count);
    FOR_EACH_RECORD (life, profile->experiment->lifetimes) {
        LifeSpan *span = &spans[names->objects[life->object].variable];
        if (!span->known)
            *span = (LifeSpan){.known = true, .freed = true, .start_ns = life->start_ns};
        span->freed &= life->freed;
        span->start_ns = MIN(span->start_ns, life->start_ns);
        span->end_ns = MAX(span->end_ns, life->end_ns);
    }
    return spans;
}

static gint lifetime_order(gconstpointer left, gconstpointer right) {
    const Lifetime *a = left, *b = right;
    return ORDER(a->object, b->object) ?: ORDER(a->start_ns, b->start_ns);
}

static void *sorted_lifetimes(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
    GArray *lifetimes = g_array_new(false, false, sizeof(Lifetime));
    g_array_append_vals(lifetimes, experiment->lifetimes.at, experiment->lifetimes.count);
    g_array_sort(lifetimes, lifetime_order);
    return lifetimes;
}

/* The same for two touches of an object unless it was allocated again between them. */
static size_t generation_of(const Profile *profile, const Touch *touch) {
    static const Derived derived = {sorted_lifetimes, (GDestroyNotify)g_array_unref};
    const GArray *lifetimes = profile_derived(profile, &derived);
    Lifetime key = {.object = touch->object, .start_ns = touch->time_ns};
    size_t low = 0, high = lifetimes->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lifetime_order(&g_array_index(lifetimes, Lifetime, middle), &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    uint64_t start, end;
} Extent;

/* The mapping that stands for unnamed memory lies around blocks too, and not just in their place.
 */
static Extent extent_of(const Object *object, const Touch *touch) {
    return object->type == OBJECT_HEAP ? (Extent){object->address, object->address + object->size}
                                       : (Extent){touch->address, touch->address + touch->size};
}

bool memory_was_reused(const Profile *profile, const Touch *a, const Touch *b) {
    const Object *first = &profile->experiment->objects.at[a->object];
    const Object *second = &profile->experiment->objects.at[b->object];
    if ((first->type != OBJECT_HEAP && second->type != OBJECT_HEAP) ||
        first->process != second->process)
        return false;
    if (first == second)
        return generation_of(profile, a) != generation_of(profile, b);
    Extent one = extent_of(first, a), other = extent_of(second, b);
    return one.start < other.end && other.start < one.end;
}
