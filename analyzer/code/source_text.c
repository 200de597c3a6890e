#include "analyzer/code/source_text.h"

#include <string.h>
#include <sys/stat.h>

enum { LARGEST_SOURCE_BYTES = 64 << 20 };

typedef struct {
    char *path, *bytes;
    size_t size;
    bool is_as_recorded;
    GPtrArray *lines;
} Text;

struct SourceTexts {
    const Selection *selection;
    Table *table;
    GHashTable *texts; /* by the Id of a path */
};

static void text_free(Text *text) {
    g_ptr_array_unref(text->lines);
    g_free(text->path);
    g_free(text->bytes);
    g_free(text);
}

SourceTexts *source_texts_new(const Selection *selection, Table *table) {
    SourceTexts *texts = g_new(SourceTexts, 1);
    *texts =
        (SourceTexts){selection, table,
                      g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)text_free)};
    return texts;
}

void source_texts_free(SourceTexts *texts) {
    if (texts)
        g_hash_table_unref(texts->texts);
    g_free(texts);
}

/* The first file that is found stands, unless a later one has the recorded fingerprint. */
static void try_path(Text *text, const char *path, const char *sha256) {
    struct stat status;
    g_autofree char *bytes = nullptr;
    size_t size;
    if (text->is_as_recorded || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !status.st_size || status.st_size > LARGEST_SOURCE_BYTES ||
        !g_file_get_contents(path, &bytes, &size, nullptr))
        return;
    g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (uint8_t *)bytes, size);
    text->is_as_recorded = strcmp(sum, sha256) == 0;
    if (text->bytes && !text->is_as_recorded)
        return;
    g_free(text->bytes);
    query_set(&text->path, path);
    text->bytes = g_steal_pointer(&bytes);
    text->size = size;
}

/* Under a folder, /home/a/src/x.c is looked for as home/a/src/x.c, a/src/x.c, src/x.c and x.c. */
static void find_text(Text *text, const char *path, char **folders, const char *sha256) {
    for (; folders && *folders && strlen(path) < PATH_MAX; folders++)
        for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
            g_autofree char *moved = g_build_filename(*folders, tail, nullptr);
            try_path(text, moved, sha256);
        }
    try_path(text, path, sha256);
}

static void split_lines(Text *text) {
    for (size_t start = 0; start < text->size;) {
        char *line = text->bytes + start;
        char *end = memchr(line, '\n', text->size - start) ?: text->bytes + text->size;
        start = end - text->bytes + 1;
        end -= end > line && end[-1] == '\r';
        *end = '\0';
        g_ptr_array_add(text->lines, line);
    }
}

static Text *load_text(SourceTexts *texts, Id file) {
    const Experiment *experiment = texts->selection->experiment;
    const SourceFile *recorded = experiment->source_files.at;
    FOR_EACH_RECORD (source, experiment->source_files)
        recorded = source->path == file ? source : recorded;
    const char *path = experiment_text(experiment, file);
    Text *text = g_new0(Text, 1);
    text->lines = g_ptr_array_new();
    if (!file)
        return text;
    find_text(text, path, texts->selection->query->source_dirs,
              experiment_text(experiment, recorded->sha256));
    split_lines(text);
    if (!text->bytes)
        table_note(texts->table,
                   "%s was not found; name the folder it is in now with --source-dir.", path);
    else if (recorded->sha256 && !text->is_as_recorded)
        table_note(texts->table,
                   "%s has changed since the run, so its lines may not match the costs.",
                   text->path);
    else if (recorded->newer)
        table_note(
            texts->table,
            "%s was saved after the program was built, so its lines may not match the costs.",
            text->path);
    return text;
}

static const Text *text_of(SourceTexts *texts, Id file) {
    Text *text = g_hash_table_lookup(texts->texts, GUINT_TO_POINTER(file));
    if (!text)
        g_hash_table_insert(texts->texts, GUINT_TO_POINTER(file), text = load_text(texts, file));
    return text;
}

uint32_t source_texts_line_count(SourceTexts *texts, Id file) {
    return text_of(texts, file)->lines->len;
}

const char *source_texts_path(SourceTexts *texts, Id file) {
    return text_of(texts, file)->path;
}

const char *source_texts_line(SourceTexts *texts, Id file, uint32_t line) {
    const GPtrArray *lines = text_of(texts, file)->lines;
    return line && line <= lines->len ? lines->pdata[line - 1] : nullptr;
}
