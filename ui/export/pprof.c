/* Writes pprof's Profile message. Its fields may come in any order, so each string, function and
 * location is written when it is first needed. */
#include "ui/export/export.h"

#include "analyzer/numbering.h"
#include "common/clock.h"
#include "ui/export/protobuf.h"
#include "ui/render/safe_text.h"

#include <string.h>
#include <zlib.h>

/* Field numbers, from profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum {
    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7, /* then has_filenames and has_line_numbers */
    MAPPING_HAS_INLINE_FRAMES = 10,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4, FUNCTION_START_LINE = 5 };

enum { CHUNK_SIZE = 1 << 16, GZIP_WINDOW_BITS = 15 + 16, GZIP_MEMORY_LEVEL = 8 };

typedef struct {
    const Selection *selection;
    const Experiment *experiment;
    FILE *out;
    z_stream gzip;
    GString *pending;     /* whole fields that await compression */
    GHashTable *strings;  /* the index of each */
    Numbering *functions; /* by function and file */
    bool *written;        /* by location */
} Pprof;

static void compress_pending(Pprof *pprof, int flush) {
    uint8_t chunk[CHUNK_SIZE];
    pprof->gzip.next_in = (uint8_t *)pprof->pending->str;
    pprof->gzip.avail_in = pprof->pending->len;
    do {
        pprof->gzip.next_out = chunk;
        pprof->gzip.avail_out = sizeof chunk;
        deflate(&pprof->gzip, flush);
        fwrite(chunk, 1, sizeof chunk - pprof->gzip.avail_out, pprof->out);
    } while (!pprof->gzip.avail_out);
    g_string_truncate(pprof->pending, 0);
}

static unsigned string_index(Pprof *pprof, const char *text) {
    void *index;
    if (!g_hash_table_lookup_extended(pprof->strings, text, nullptr, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(pprof->strings));
        g_hash_table_insert(pprof->strings, (char *)text, index);
        g_autofree char *safe = safe_text(text);
        protobuf_bytes(pprof->pending, PROFILE_STRING, safe, strlen(safe));
    }
    return GPOINTER_TO_UINT(index);
}

static unsigned string_index_of(Pprof *pprof, Id string) {
    return string_index(pprof, experiment_text(pprof->experiment, string));
}

static void write_value_type(Pprof *pprof, unsigned field, const char *name, const char *unit) {
    g_autoptr(GString) type = g_string_new(nullptr);
    protobuf_number(type, VALUE_TYPE_NAME, string_index(pprof, name));
    protobuf_number(type, VALUE_TYPE_UNIT, string_index(pprof, unit));
    protobuf_nest(pprof->pending, field, type);
}

/* Gives the type's name. */
static const char *write_event_type(Pprof *pprof, unsigned field, unsigned index) {
    const Event *event = selection_event(pprof->selection, index);
    const char *name = (int)index == selection_clock_index(pprof->selection)
                           ? "cpu"
                           : experiment_text(pprof->experiment, event->name);
    write_value_type(pprof, field, name, event->type == EVENT_TIME ? "nanoseconds" : "count");
    return name;
}

static void write_header(Pprof *pprof) {
    const Selection *selection = pprof->selection;
    const Cost *all = selection->unfiltered;
    const Run *run = &pprof->experiment->runs.at[1];
    string_index(pprof, "");
    write_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
    for (unsigned i = 0; i <= selection->other_event_count; i++)
        write_event_type(pprof, PROFILE_SAMPLE_TYPE, i);
    unsigned ranking = string_index(pprof, write_event_type(pprof, PROFILE_PERIOD_TYPE, 0));
    protobuf_number(pprof->pending, PROFILE_DEFAULT_SAMPLE_TYPE, ranking);
    protobuf_number(pprof->pending, PROFILE_PERIOD, all->weight / MAX(all->samples, 1));
    protobuf_number(pprof->pending, PROFILE_TIME_NANOS, run->start_unix_ns);
    protobuf_number(pprof->pending, PROFILE_DURATION_NANOS,
                    selection_overlap_ns(selection, 0, NEVER_NS));
    protobuf_number(pprof->pending, PROFILE_COMMENT, string_index_of(pprof, run->command));
}

/* Addresses are each module's own, so every mapping starts at 0. pprof takes the first mapping for
 * the program. */
static void write_mappings(Pprof *pprof, bool programs) {
    g_autoptr(GString) mapping = g_string_new(nullptr);
    FOR_EACH_RECORD (module, pprof->experiment->modules) {
        if (module->program != programs)
            continue;
        protobuf_number(mapping, MAPPING_ID, ID_OF(module, pprof->experiment->modules));
        protobuf_number(mapping, MAPPING_LIMIT, UINT64_MAX);
        protobuf_number(mapping, MAPPING_FILE, string_index_of(pprof, module->path));
        protobuf_number(mapping, MAPPING_BUILD_ID, string_index_of(pprof, module->build_id));
        for (unsigned has = MAPPING_HAS_FUNCTIONS; has <= MAPPING_HAS_INLINE_FRAMES; has++)
            protobuf_number(mapping, has, true);
        protobuf_nest(pprof->pending, PROFILE_MAPPING, mapping);
    }
}

/* A line of pprof's has no file of its own, so a function is written once for each of its files. */
static unsigned function_id(Pprof *pprof, const Site *site) {
    unsigned known = g_hash_table_size(pprof->functions);
    unsigned id = numbering_of(pprof->functions, site->function, site->file) + 1;
    if (id <= known)
        return id;
    const char *name = profile_function_name(pprof->selection->profile, site->function);
    const Function *own = &pprof->experiment->functions.at[site->function];
    g_autoptr(GString) function = g_string_new(nullptr);
    protobuf_number(function, FUNCTION_ID, id);
    protobuf_number(function, FUNCTION_NAME, string_index(pprof, name));
    protobuf_number(function, FUNCTION_FILE, string_index_of(pprof, site->file));
    protobuf_number(function, FUNCTION_START_LINE, own->file == site->file ? own->line : 0);
    protobuf_nest(pprof->pending, PROFILE_FUNCTION, function);
    return id;
}

/* Of the stack's innermost location. */
static unsigned location_id(Pprof *pprof, Id stack) {
    const Profile *profile = pprof->selection->profile;
    const Stack *node = &pprof->experiment->stacks.at[stack];
    const Location *own = &pprof->experiment->locations.at[node->location];
    if (pprof->written[node->location])
        return node->location + 1;
    pprof->written[node->location] = true;
    g_autoptr(GString) location = g_string_new(nullptr), line = g_string_new(nullptr);
    protobuf_number(location, LOCATION_ID, node->location + 1);
    protobuf_number(location, LOCATION_MAPPING, own->module);
    protobuf_number(location, LOCATION_ADDRESS, own->address);
    FOR_EACH_FRAME (frame, profile, stack) {
        if (frame == profile_leaf(profile, node->caller))
            break;
        const Site *site = &pprof->experiment->sites.at[frame->site];
        protobuf_number(line, LINE_FUNCTION, function_id(pprof, site));
        protobuf_number(line, LINE_NUMBER, site->line);
        protobuf_nest(location, LOCATION_LINE, line);
    }
    protobuf_nest(pprof->pending, PROFILE_LOCATION, location);
    return node->location + 1;
}

static void write_samples(Pprof *pprof) {
    const Selection *selection = pprof->selection;
    g_autoptr(GString) sample = g_string_new(nullptr), numbers = g_string_new(nullptr);
    for (Id stack = 1; stack < pprof->experiment->stacks.count; stack++) {
        const Cost *cost = selection_stack_cost(selection, stack);
        if (cost_is_zero(selection, cost))
            continue;
        for (Id at = stack; at; at = pprof->experiment->stacks.at[at].caller)
            varint_append(numbers, location_id(pprof, at));
        protobuf_nest(sample, SAMPLE_LOCATIONS, numbers);
        varint_append(numbers, cost->samples);
        for (unsigned i = 0; i <= selection->other_event_count; i++)
            varint_append(numbers, cost_weight_at(cost, i));
        protobuf_nest(sample, SAMPLE_VALUES, numbers);
        protobuf_nest(pprof->pending, PROFILE_SAMPLE, sample);
        if (pprof->pending->len >= CHUNK_SIZE)
            compress_pending(pprof, Z_NO_FLUSH);
    }
}

void export_pprof(const Selection *selection, FILE *out) {
    g_autoptr(GString) pending = g_string_new(nullptr);
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Numbering) functions = numbering_new();
    g_autofree bool *written = g_new0(bool, selection->experiment->locations.count);
    Pprof pprof = {selection, selection->experiment, out, {}, pending, strings, functions, written};
    if (deflateInit2(&pprof.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory for compression");
    write_header(&pprof);
    write_mappings(&pprof, true);
    write_mappings(&pprof, false);
    write_samples(&pprof);
    compress_pending(&pprof, Z_FINISH);
    deflateEnd(&pprof.gzip);
}
