#include "ui/render/shorten.h"

#include "common/name_parts.h"
#include "ui/render/safe_text.h"

static const char *ellipsis(bool unicode) {
    return unicode ? "…" : "..";
}

char *shorten_text(const char *text, unsigned width, bool unicode) {
    if (text_width(text) <= width)
        return g_strdup(text);
    const char *mark = width > text_width(ellipsis(unicode)) ? ellipsis(unicode) : "";
    return g_strdup_printf("%.*s%s", (int)text_prefix(text, width - text_width(mark)), text, mark);
}

/* Unnamed functions differ only in the address at their end. */
static char *shorten_last_part(const char *name, unsigned width, bool unicode) {
    const char *address = g_strrstr(name, "+0x");
    if (!address || width <= text_width(address) + text_width(ellipsis(unicode)))
        return shorten_text(name, width, unicode);
    g_autofree char *module = g_strndup(name, address - name);
    g_autofree char *start = shorten_text(module, width - text_width(address), unicode);
    return g_strconcat(start, address, nullptr);
}

char *shorten_name(const char *name, unsigned width, bool unicode) {
    if (text_width(name) <= width)
        return g_strdup(name);
    const char *mark = ellipsis(unicode);
    const Elision steps[] = {
        {2, true, mark},  {1, true, mark},  {2, false, mark},
        {1, false, mark}, {0, false, mark}, {0, false, nullptr},
    };
    g_autofree char *elided = nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_free(elided);
        elided = name_elide(name, steps[i]);
        if (text_width(elided) <= width)
            return g_steal_pointer(&elided);
    }
    const char *last = elided;
    for (const char *rest = elided; (rest = name_after_scope(rest));) {
        if (text_width(mark) + text_width(rest - 2) <= width)
            return g_strconcat(mark, rest - 2, nullptr);
        last = rest;
    }
    return shorten_last_part(last, width, unicode);
}
