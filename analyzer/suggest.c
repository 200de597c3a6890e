#include "analyzer/suggest.h"

#include "common/error.h"

#include <stdint.h>
#include <string.h>

enum { LONGEST_WORD = 80 };

/* Insertions, deletions, changes and swaps of neighbours, without regard to case. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            cost[i][j] = MIN(cost[i - 1][j - 1] + differ, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[a_length][b_length];
}

void suggestion_consider(Suggestion *suggestion, const char *candidate) {
    size_t typed_length = strlen(suggestion->typed), length = strlen(candidate);
    size_t tolerance = 1 + typed_length / 4;
    size_t gap = MAX(typed_length, length) - MIN(typed_length, length);
    size_t distance = SIZE_MAX;
    if (gap <= tolerance && MAX(typed_length, length) <= LONGEST_WORD)
        distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    if (distance > tolerance) {
        /* A part of a name counts too, after every slip of the fingers. */
        if (typed_length < 3 || !strstr(candidate, suggestion->typed))
            return;
        distance = tolerance + gap;
    }
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

char *suggestion_text(const Suggestion *suggestion) {
    return suggestion->nearest ? g_strdup_printf("; did you mean '%s'?", suggestion->nearest)
                               : g_strdup("");
}

int find_choice(const char *option, const char *typed, const char *const *choices, GError **error) {
    Suggestion suggestion = {.typed = typed};
    g_autoptr(GString) list = g_string_new(nullptr);
    for (int i = 0; choices[i]; i++) {
        if (!strcmp(choices[i], typed))
            return i;
        suggestion_consider(&suggestion, choices[i]);
        g_string_append_printf(list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    g_autofree char *hint = suggestion_text(&suggestion);
    (void)usage_failure(error, "%s takes %s, not '%s'%s", option, list->str, typed, hint);
    return -1;
}
