#include "analyzer/data/uses.h"

#include "analyzer/data/types.h"
#include "analyzer/threads/reasons.h"
#include "common/name_parts.h"

enum { USE_KEY_BYTES = offsetof(Use, example), MOST_ELEMENTS_NAMED = 4, STRAY_FRACTION = 8 };

static guint use_hash(const void *data) {
    const Use *use = data;
    return use->offset + 64 * (use->thread + 4099 * use->site) + use->variable;
}

static gboolean use_equal(const void *left, const void *right) {
    return memcmp(left, right, USE_KEY_BYTES) == 0;
}

static gint use_order(gconstpointer left, gconstpointer right) {
    const Use *a = left, *b = right;
    const uint32_t first[] = {a->offset, a->variable, a->thread, a->site};
    const uint32_t second[] = {b->offset, b->variable, b->thread, b->site};
    for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

void use_counts_add(UseCounts *sum, const UseCounts *more) {
    sum->samples += more->samples;
    sum->weight += more->weight;
    sum->reads += more->reads;
    sum->writes += more->writes;
    sum->bytes |= more->bytes;
    sum->written_bytes |= more->written_bytes;
    sum->in_lock |= more->in_lock;
}

static UseCounts counts_of(const Reasons *reasons, const Touch *touch) {
    return (UseCounts){
        .samples = touch->source != TOUCH_WATCHED,
        .weight = touch->weight,
        .reads = (touch->flags & SAMPLE_READ) != 0,
        .writes = (touch->flags & SAMPLE_WRITE) != 0,
        .bytes = touch_bytes(touch),
        .written_bytes = touch->flags & SAMPLE_MODIFIES ? touch_bytes(touch) : 0,
        .in_lock = reason_is_lock(reasons_of_running(reasons, touch->stack)),
    };
}

GArray *line_uses_new(const Profile *profile, const TouchedLine *line, const Judgement *judgement) {
    const DataNames *names = data_names_of(profile);
    const Reasons *reasons = reasons_of(profile);
    g_autoptr(GHashTable) found = g_hash_table_new_full(use_hash, use_equal, g_free, nullptr);
    FOR_EACH_TOUCH (touch, line) {
        if (judgement ? !judgement_involves(judgement, touch) : !touch->exact)
            continue;
        Use key = {touch->address % CACHELINE_BYTES, names->objects[touch->object].variable,
                   touch->thread, touch_site(profile, touch), .example = *touch};
        Use *use = g_hash_table_lookup(found, &key);
        if (!use)
            g_hash_table_add(found, use = g_memdup2(&key, sizeof key));
        UseCounts counts = counts_of(reasons, touch);
        use_counts_add(&use->counts, &counts);
    }
    GArray *uses = g_array_sized_new(false, false, sizeof(Use), g_hash_table_size(found));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, found);
    for (void *use; g_hash_table_iter_next(&iterator, &use, nullptr);)
        g_array_append_vals(uses, use, 1);
    g_array_sort(uses, use_order);
    return uses;
}

const Use *busiest_use(const GArray *uses) {
    const Use *busiest = (const Use *)uses->data;
    FOR_EACH_USE (use, uses)
        if (use->counts.samples > busiest->counts.samples)
            busiest = use;
    return busiest;
}

static void append_item(GString *list, const char *item) {
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", item);
}

static void free_part(void *part) {
    data_part_clear(part);
}

/* The parts of one variable that are in use, each once, in order of offset. */
static GArray *parts_new(const DataNames *names, const GArray *uses, Id variable) {
    GArray *parts = g_array_new(false, false, sizeof(DataPart));
    g_array_set_clear_func(parts, free_part);
    uint32_t last_offset = UINT32_MAX;
    FOR_EACH_USE (use, uses) {
        if (use->variable != variable || use->offset == last_offset)
            continue;
        last_offset = use->offset;
        DataPart part =
            data_part_at(names, use->example.object, use->example.address, use->example.size);
        if (parts->len &&
            strcmp(part.name, g_array_index(parts, DataPart, parts->len - 1).name) == 0)
            data_part_clear(&part);
        else
            g_array_append_val(parts, part);
    }
    return parts;
}

/* Of many elements of one array, names the first and the last. */
static void append_parts(GString *list, const GArray *parts) {
    const DataPart *at = (const DataPart *)parts->data;
    for (size_t first = 0, end = 0; first < parts->len; first = end) {
        while (end < parts->len && strcmp(at[end].folded, at[first].folded) == 0)
            end++;
        if (end - first > MOST_ELEMENTS_NAMED) {
            append_item(list, at[first].name);
            g_string_append_printf(list, " to %s", at[end - 1].name);
        } else
            for (size_t i = first; i < end; i++)
                append_item(list, at[i].name);
    }
}

/* Of memory with no name, the code that uses it is the best hint at what it is. */
static void append_user(GString *label, const Profile *profile, const GArray *uses) {
    const Experiment *experiment = profile->experiment;
    Id function = experiment->sites.at[busiest_use(uses)->site].function;
    const char *name = experiment_text(experiment, experiment->functions.at[function].name);
    g_autofree char *bare = name_bare(name);
    if (*bare)
        g_string_append_printf(label, " used in %s", bare);
}

static void append_variable(GString *label, const Profile *profile, const GArray *uses, Id id) {
    const DataNames *names = data_names_of(profile);
    const DataVariable *variable = &names->variables.at[id];
    g_autoptr(GArray) parts = parts_new(names, uses, id);
    if (variable->object_type == OBJECT_GLOBAL) {
        append_parts(label, parts);
        return;
    }
    append_item(label, variable->name);
    if (variable->unnamed)
        append_user(label, profile, uses);
    if (g_array_index(parts, DataPart, 0).has_field) {
        g_autoptr(GString) fields = g_string_new(nullptr);
        append_parts(fields, parts);
        g_string_append_printf(label, ": %s", fields->str);
    }
}

/* A few touches of a block's bytes have no name: free()'s own, and those read after its death. */
static bool unnamed_uses_are_strays(const DataNames *names, const GArray *uses) {
    UseCounts named = {}, unnamed = {};
    FOR_EACH_USE (use, uses)
        use_counts_add(names->variables.at[use->variable].unnamed ? &unnamed : &named,
                       &use->counts);
    return !(unnamed.bytes & ~named.bytes) &&
           STRAY_FRACTION * (unnamed.reads + unnamed.writes) < named.reads + named.writes;
}

const Use *unnamed_use(const Profile *profile, const GArray *uses) {
    const DataNames *names = data_names_of(profile);
    FOR_EACH_USE (use, uses)
        if (names->variables.at[use->variable].unnamed)
            return unnamed_uses_are_strays(names, uses) ? nullptr : use;
    return nullptr;
}

char *uses_label(const Profile *profile, const GArray *uses) {
    const DataNames *names = data_names_of(profile);
    bool names_unnamed = unnamed_use(profile, uses);
    GString *label = g_string_new(nullptr);
    Id named[CACHELINE_BYTES];
    size_t count = 0;
    FOR_EACH_USE (use, uses) {
        if (!names_unnamed && names->variables.at[use->variable].unnamed)
            continue;
        size_t i = 0;
        while (i < count && named[i] != use->variable)
            i++;
        if (i == count && count < G_N_ELEMENTS(named)) {
            named[count++] = use->variable;
            append_variable(label, profile, uses, use->variable);
        }
    }
    return g_string_free(label, false);
}
