#include "ui/cli/setup_file.h"

#include <sys/stat.h>

#include "common/error.h"

enum { LARGEST_FILE = 1 << 20 };

static GKeyFile *load(const char *path, GError **error) {
    struct stat status;
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE))
        return null_failure(error, "%s must be a file of at most 1 MiB", path);
    g_autofree char *bytes = nullptr;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return nullptr;
    if (!g_utf8_validate_len(bytes, size, nullptr))
        return null_failure(error, "%s is not UTF-8 text: save it as UTF-8", path);
    /* GKeyFile knows neither a byte order mark nor the `;` comments of other INI files. */
    g_autoptr(GRegex) foreign =
        g_regex_new("\\A\\x{feff}(?:;.*)?|^[ \\t]*;.*", G_REGEX_MULTILINE, 0, nullptr);
    g_autofree char *text = g_regex_replace_literal(foreign, bytes, size, 0, "", 0, nullptr);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (g_key_file_load_from_data(file, text, -1, G_KEY_FILE_NONE, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s: ", path);
    return nullptr;
}

/* The name in a heading `kind name`, or null. */
static char *name_in(const char *heading, const char *kind) {
    g_autofree char *trimmed = g_strstrip(g_strdup(heading));
    size_t length = strlen(kind);
    if (g_ascii_strncasecmp(trimmed, kind, length) || !g_ascii_isspace(trimmed[length]))
        return nullptr;
    return g_strchug(g_strdup(trimmed + length));
}

static bool read_values(GKeyFile *file, const char *heading, const char *const *keys,
                        GHashTable *values, GError **error) {
    g_auto(GStrv) given = g_key_file_get_keys(file, heading, nullptr, nullptr);
    for (char **key = given; *key; key++) {
        g_autofree char *lower = g_ascii_strdown(*key, -1);
        if (!g_strv_contains(keys, lower)) {
            g_autofree char *known = g_strjoinv(", ", (char **)keys);
            return failure(error, "there is no key `%s`; the keys are %s", *key, known);
        }
        if (!g_hash_table_insert(values, g_steal_pointer(&lower),
                                 g_strstrip(g_key_file_get_value(file, heading, *key, nullptr))))
            return failure(error, "`%s` is given twice", *key);
    }
    return true;
}

static gboolean is_empty(void *, void *value, void *) {
    return !*(char *)value;
}

GHashTable *setup_file_section(const char *path, const char *kind, const char *name,
                               const char *const *keys, GError **error) {
    g_autoptr(GKeyFile) file = load(path, error);
    if (!file)
        return nullptr;
    g_auto(GStrv) headings = g_key_file_get_groups(file, nullptr);
    g_autoptr(GString) others = g_string_new(nullptr);
    for (char **heading = headings; *heading; heading++) {
        g_autofree char *found = name_in(*heading, kind);
        if (found && !g_ascii_strcasecmp(found, name)) {
            g_autoptr(GHashTable) values =
                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
            if (!read_values(file, *heading, keys, values, error)) {
                g_prefix_error(error, "%s, %s %s: ", path, kind, found);
                return nullptr;
            }
            g_hash_table_foreach_remove(values, is_empty, nullptr);
            return g_steal_pointer(&values);
        }
        if (found)
            g_string_append_printf(others, "%s%s", others->len ? ", " : "; it has ", found);
    }
    return null_failure(error, "%s has no [%s %s]%s", path, kind, name, others->str);
}
