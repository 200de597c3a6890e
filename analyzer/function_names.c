#include "analyzer/function_names.h"

#include "analyzer/suggest.h"
#include "common/error.h"
#include "common/name_parts.h"

#include <fnmatch.h>
#include <string.h>

typedef enum { MATCH_EXACT, MATCH_BARE, MATCH_UNSCOPED, MATCH_GLOB, MATCH_COUNT } Match;

static void *build_bare_names(const Profile *profile) {
    char **names = g_new0(char *, profile->experiment->functions.count + 1);
    for (Id function = 0; function < profile->experiment->functions.count; function++)
        names[function] = name_bare(function_source_name(profile->experiment, function));
    return names;
}

static const char *bare_name(const Profile *profile, Id function) {
    static const Derived bare_names = {build_bare_names, (GDestroyNotify)g_strfreev};
    return ((char *const *)profile_derived(profile, &bare_names))[function];
}

static bool function_matches(const Profile *profile, Id function, const char *name, Match match) {
    const char *shown = profile_function_name(profile, function);
    switch (match) {
    case MATCH_EXACT:
        return !strcmp(shown, name) ||
               !strcmp(function_source_name(profile->experiment, function), name);
    case MATCH_BARE:
        return !strcmp(bare_name(profile, function), name);
    case MATCH_UNSCOPED:
        for (const char *rest = bare_name(profile, function); (rest = name_after_scope(rest));)
            if (!strcmp(rest, name))
                return true;
        return false;
    default:
        return !fnmatch(name, shown, 0) || !fnmatch(name, bare_name(profile, function), 0);
    }
}

/* The ways to say where a function is, from the shortest on. */
static char **places_of(const Profile *profile, Id id) {
    const Function *function = &profile->experiment->functions.at[id];
    const char *path = experiment_text(profile->experiment, function->file);
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    g_strv_builder_add(places, profile_module_name(profile, function->module));
    if (*path) {
        g_autofree char *line = g_strdup_printf("%s:%u", path_last_part(path), function->line);
        g_strv_builder_add_many(places, path_last_part(path), line, path, nullptr);
    }
    return g_strv_builder_end(places);
}

static bool is_at(const Profile *profile, Id function, const char *place) {
    g_auto(GStrv) places = places_of(profile, function);
    return g_strv_contains((const char *const *)places, place);
}

static bool match_name(const Profile *profile, const char *name, const char *place, bool *matches) {
    bool found = false;
    for (Match match = 0; match < MATCH_COUNT && !found && *name; match++)
        for (Id function = 0; function < profile->experiment->functions.count; function++)
            if (function_matches(profile, function, name, match) &&
                (!place || is_at(profile, function, place)))
                found = matches[function] = true;
    return found;
}

bool functions_match(const Profile *profile, const char *pattern, bool *matches, GError **error) {
    if (match_name(profile, pattern, nullptr, matches))
        return true;
    const char *at = strrchr(pattern, '@');
    g_autofree char *name = at ? g_strndup(pattern, at - pattern) : g_strdup(pattern);
    if (at && match_name(profile, name, at + 1, matches))
        return true;

    Suggestion suggestion = {.typed = name};
    for (Id function = 1; function < profile->experiment->functions.count; function++)
        for (const char *rest = bare_name(profile, function); rest; rest = name_after_scope(rest))
            suggestion_consider(&suggestion, rest);
    g_autofree char *hint = suggestion_text(&suggestion);
    return usage_failure(error, "the experiment has no function '%s'%s", pattern,
                         *hint ? hint : "; `ptu report hotspots --top all` lists those sampled");
}

/* How many others that are shown under the same name are at `place`, or anywhere. */
static unsigned count_namesakes(const Profile *profile, Id function, const char *place) {
    const char *name = profile_function_name(profile, function);
    unsigned count = 0;
    for (Id other = 1; other < profile->experiment->functions.count; other++)
        count += other != function && !strcmp(profile_function_name(profile, other), name) &&
                 (!place || is_at(profile, other, place));
    return count;
}

char *function_pattern(const Profile *profile, Id function) {
    const char *name = profile_function_name(profile, function), *best = nullptr;
    unsigned fewest = count_namesakes(profile, function, nullptr);
    g_auto(GStrv) places = places_of(profile, function);
    for (char **place = places; *place && fewest; place++) {
        unsigned count = count_namesakes(profile, function, *place);
        if (count < fewest) {
            fewest = count;
            best = *place;
        }
    }
    return best ? g_strdup_printf("%s@%s", name, best) : g_strdup(name);
}
