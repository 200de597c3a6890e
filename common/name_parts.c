#include "common/name_parts.h"

#include <glib.h>
#include <string.h>

static const char anonymous[] = "(anonymous namespace)";

static bool is_word(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

/* The length of what starts at `at` and holds brackets or spaces that do not count as such:
 * `operator<<`, `operator()`, `operator new[]`, `->`. Otherwise 0. */
static size_t atom_length(const char *name, const char *at) {
    if (*at == '(' && g_str_has_prefix(at, anonymous))
        return strlen(anonymous);
    if (at[0] == '-' && at[1] == '>')
        return 2;
    if (*at != 'o' || !g_str_has_prefix(at, "operator") || (at > name && is_word(at[-1])))
        return 0;
    const char *end = at + strlen("operator");
    if (end[0] == '(' && end[1] == ')')
        return end + 2 - at;
    if (*end == ' ')
        return end + strcspn(end, "(<") - at;
    return end + strspn(end, "<>=!+-*/%&|^~,[]") - at;
}

/* Just after the bracket that closes the one at `open`, or the end of the name. */
static const char *skip_brackets(const char *name, const char *open) {
    const char *at = open;
    unsigned angles = 0, others = 0;
    do {
        size_t atom = atom_length(name, at);
        if (atom) {
            at += atom;
            continue;
        }
        if (strchr("([{", *at))
            others++;
        else if (others && strchr(")]}", *at))
            others--;
        else if (!others) /* within parentheses, these may be comparisons */
            angles += (*at == '<') - (*at == '>');
        at++;
    } while (*at && (angles || others));
    return at;
}

static const char *skip_qualifiers(const char *at) {
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        if (g_str_has_prefix(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

char *name_elide(const char *name, Elision elision) {
    GString *out = g_string_new(nullptr);
    unsigned depth = 0;
    size_t name_start = 0; /* in `out`: after the return type */
    bool seen_parameters = false;
    for (const char *at = name; *at;) {
        size_t atom = atom_length(name, at);
        /* In Rust, `<T as Trait>::method` begins a path; it is no list of arguments. */
        bool is_path = *at == '<' && (at == name || at[-1] == ':');
        bool is_parameters = *at == '(' && !depth && at > name && at[-1] != ' ';
        if (!atom && (*at == '{' || *at == '[' || is_path))
            atom = skip_brackets(name, at) - at;

        if (atom) {
            if (elision.parameters || !g_str_has_prefix(at, "[abi:"))
                g_string_append_len(out, at, atom);
            at += atom;
        } else if (is_parameters && !elision.parameters) {
            if (!seen_parameters)
                g_string_erase(out, 0, name_start);
            seen_parameters = true;
            at = skip_qualifiers(skip_brackets(name, at));
        } else if (*at == '<' && depth >= elision.template_depth) {
            if (elision.mark)
                g_string_append_printf(out, "<%s>", elision.mark);
            at = skip_brackets(name, at);
        } else {
            depth += (*at == '<') - (*at == '>' && depth);
            if (*at != ' ' || at[1] != '<')
                g_string_append_c(out, *at);
            if (*at == ' ' && at[1] != '<' && !depth)
                name_start = out->len;
            at++;
        }
    }
    return g_string_free(out, false);
}

const char *name_after_scope(const char *name) {
    for (const char *at = name; *at;) {
        size_t atom = atom_length(name, at);
        if (atom)
            at += atom;
        else if (strchr("([{<", *at))
            at = skip_brackets(name, at);
        else if (at[0] == ':' && at[1] == ':')
            return at + 2;
        else
            at++;
    }
    return nullptr;
}
