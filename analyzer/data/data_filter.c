#include "analyzer/data/data_filter.h"

#include "analyzer/data/fields.h"
#include "analyzer/data/touches.h"
#include "analyzer/filters.h"
#include "analyzer/suggest.h"
#include "common/error.h"
#include "common/name_parts.h"

struct DataFilter {
    const Experiment *experiment;
    bool *keeps; /* by access */
};

/* The accesses are the samples, and then the loops' stores. */
static uint32_t access_count(const Experiment *experiment) {
    return experiment->samples.count + experiment->loop_stores.count;
}

/* null if the access has no address. */
static const Sample *access_at(const Experiment *experiment, uint32_t index, Sample *room) {
    uint32_t samples = experiment->samples.count;
    if (index < samples)
        return sample_has_address(&experiment->samples.at[index]) ? &experiment->samples.at[index]
                                                                  : nullptr;
    *room = loop_store_access(&experiment->loop_stores.at[index - samples]);
    return index > samples ? room : nullptr;
}

/* What follows the first `length` bytes of `pattern` in `name`, where they start it with or without
 * its scopes; or null. */
static const char *after_start(const char *name, const char *pattern, size_t length) {
    while (name && strncmp(name, pattern, length) != 0)
        name = name_after_scope(name);
    return name ? name + length : nullptr;
}

/* Whether `pattern` names `name` or something that it is part of. */
static bool names_part(const char *pattern, const char *name) {
    const char *rest = *pattern ? after_start(name, pattern, strlen(pattern)) : nullptr;
    return rest && (strchr(".[(%+-", *rest) || g_str_has_prefix(rest, " to "));
}

/* A block goes by its function, its `file:line` or its pointer too, and a global by its name
 * without scopes. */
static bool names_variable(const char *pattern, const DataVariable *variable) {
    if (strcmp(pattern, variable->name) == 0 || (*pattern && strcmp(pattern, variable->root) == 0))
        return true;
    bool is_block = variable->object_type == OBJECT_HEAP;
    g_autofree char *ending =
        is_block ? g_strconcat(" (", pattern, ")", nullptr) : g_strconcat("::", pattern, nullptr);
    g_autofree char *beginning = g_strconcat(pattern, " (", nullptr);
    return g_str_has_suffix(variable->name, ending) ||
           (is_block && g_str_has_prefix(variable->name, beginning));
}

static bool names_field(const char *pattern, const DataNames *names, const FieldPlace *place,
                        const Sample *sample) {
    if (names_part(pattern, place->name) || names_part(pattern, place->part.folded))
        return true;
    /* Spelling out each sample is slow, so it is only done for a pattern that may have an index. */
    size_t root = strcspn(pattern, "[(+");
    if (!pattern[root] || !after_start(place->part.name, pattern, root))
        return false;
    g_auto(DataPart) part = data_part_at(names, sample->object, sample->address, 1);
    return names_part(pattern, part.name);
}

static bool unknown_variable(const DataNames *names, const char *pattern, GError **error) {
    Suggestion suggestion = {.typed = pattern};
    FOR_EACH_RECORD (variable, names->variables)
        suggestion_consider(&suggestion, variable->name);
    g_autofree char *hint = suggestion_text(&suggestion);
    return usage_failure(error, "no sample touched a variable '%s'%s", pattern,
                         *hint ? hint : "; `ptu report memory` lists those that were");
}

static bool match_variable(const Profile *profile, const char *pattern, bool *matches,
                           GError **error) {
    const Experiment *experiment = profile->experiment;
    const DataNames *names = data_names_of(profile);
    g_autofree bool *whole = g_new(bool, names->variables.count);
    bool any_whole = false, found = false;
    for (Id id = 0; id < names->variables.count; id++)
        any_whole |= whole[id] = names_variable(pattern, &names->variables.at[id]);
    g_autoptr(FieldPlaces) places = field_places_new(profile);
    Sample room;
    for (uint32_t i = 0; i < access_count(experiment); i++) {
        const Sample *sample = access_at(experiment, i, &room);
        if (sample &&
            (any_whole ? whole[names->objects[sample->object].variable]
                       : names_field(pattern, names, field_places_find(places, sample), sample)))
            found = matches[i] = true;
    }
    return found || any_whole || unknown_variable(names, pattern, error);
}

/* Shared memory is matched wherever another process has the same line. */
static bool match_cacheline(const Profile *profile, const char *text, bool *matches,
                            GError **error) {
    const Experiment *experiment = profile->experiment;
    guint64 address;
    if (!g_ascii_string_to_unsigned(g_str_has_prefix(text, "0x") ? text + 2 : text, 16, 0,
                                    G_MAXUINT64, &address, nullptr))
        return usage_failure(
            error, "--cacheline takes a hexadecimal address such as 0x5555555580c0, not '%s'",
            text);
    LinePlace shared = {};
    Sample room;
    for (uint32_t i = 0; i < access_count(experiment); i++) {
        const Sample *sample = access_at(experiment, i, &room);
        if (sample && cacheline_of(sample->address) == cacheline_of(address)) {
            matches[i] = true;
            if (experiment->objects.at[sample->object].inode)
                shared = sample_place(experiment, sample);
        }
    }
    for (uint32_t i = 0; shared.inode && i < access_count(experiment); i++) {
        const Sample *sample = access_at(experiment, i, &room);
        matches[i] |= sample && line_place_equal(shared, sample_place(experiment, sample));
    }
    return true;
}

static bool narrow(DataFilter *filter, const Profile *profile, char **texts, Matcher *match,
                   GError **error) {
    uint32_t count = access_count(profile->experiment);
    if (!texts)
        return true;
    g_autofree bool *matches = filter_matches(profile, texts, match, count, error);
    if (!matches)
        return false;
    for (Id id = 0; id < count; id++)
        filter->keeps[id] &= matches[id];
    return true;
}

DataFilter *data_filter_new(const Profile *profile, char **variables, char **cachelines,
                            GError **error) {
    uint32_t count = access_count(profile->experiment);
    g_autoptr(DataFilter) filter = g_new(DataFilter, 1);
    *filter = (DataFilter){profile->experiment, memset(g_new(bool, count), true, count)};
    if (!narrow(filter, profile, variables, match_variable, error) ||
        !narrow(filter, profile, cachelines, match_cacheline, error))
        return nullptr;
    return g_steal_pointer(&filter);
}

bool data_filter_keeps(const DataFilter *filter, const Sample *sample) {
    return filter->keeps[ID_OF(sample, filter->experiment->samples)];
}

bool data_filter_keeps_store(const DataFilter *filter, Id loop_store) {
    return filter->keeps[filter->experiment->samples.count + loop_store];
}

void data_filter_free(DataFilter *filter) {
    if (!filter)
        return;
    g_free(filter->keeps);
    g_free(filter);
}
