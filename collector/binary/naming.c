/* The last step of a recording: gives every Location its Site, and keeps the code that matters. */
#include "collector/binary/binaries.h"

#include "collector/binary/kept_code.h"
#include "collector/binary/pointees.h"
#include "collector/binary/site_map.h"
#include "collector/binary/source_files.h"
#include "collector/binary/symbol_name.h"
#include "collector/binary/text_symbols.h"
#include "collector/waits/omp_code.h"
#include "common/progress.h"

/* What kept code may add to the file, roughly and after compression. The user's own code and that
 * of the system's packages each have such a budget. */
enum {
    OWN_BUDGET_BYTES = 192 << 10,
    PACKAGED_BUDGET_BYTES = 8 << 10,
    BUDGET_BYTES_PER_SAMPLE = 10,
    LARGEST_KEPT_BYTES = 16 << 20,
};

typedef struct {
    uint64_t self, total;
} Heat;

typedef struct {
    Binaries *binaries;
    Experiment *experiment;
    Heat *heat; /* of each Location */
    uint64_t samples;
    Namer **namers; /* of each Module; NULL without a binary */
    Progress progress;
} Naming;

static void weigh_locations(Naming *naming, const uint64_t *stack_samples) {
    const Experiment *experiment = naming->experiment;
    g_autofree uint64_t *below = g_new0(uint64_t, experiment->stacks.count);
    naming->heat = g_new0(Heat, experiment->locations.count);
    for (Id id = experiment->stacks.count - 1; id; id--) {
        const Stack *stack = &experiment->stacks.at[id];
        below[id] += stack_samples[id];
        below[stack->caller] += below[id];
        naming->heat[stack->location].self += stack_samples[id];
        naming->heat[stack->location].total += below[id];
        naming->samples += stack_samples[id];
    }
}

/* Notes the reason why a module has no names. */
static Binary *usable_binary(Naming *naming, Id id, bool sampled) {
    Module module = naming->experiment->modules.at[id];
    Binary *binary = binaries_get(naming->binaries, id);
    bool overwritten = binary && !image_is_intact(binary_image(binary));
    bool missing = !binary && module.type != MODULE_KERNEL && module.type != MODULE_ANONYMOUS;
    if (id && sampled && (overwritten || missing))
        experiment_note(naming->experiment, "The code of %s is unnamed: %s.",
                        experiment_text(naming->experiment, module.path),
                        overwritten ? "the file was overwritten during the run"
                                    : "the file was missing, unreadable or of another build");
    return overwritten ? NULL : binary;
}

static void open_modules(Naming *naming) {
    Experiment *experiment = naming->experiment;
    g_autofree Heat *heat = g_new0(Heat, experiment->modules.count);
    g_autofree bool *needed = g_new0(bool, experiment->modules.count);
    FOR_EACH_RECORD (location, experiment->locations) {
        const Heat *own = &naming->heat[ID_OF(location, experiment->locations)];
        heat[location->module].self += own->self;
        heat[location->module].total += own->total;
        needed[location->module] = true;
    }
    FOR_EACH_RECORD (variable, experiment->variables)
        needed[variable->module] = true;
    naming->namers = g_new0(Namer *, experiment->modules.count);
    for (Id id = 1; id < experiment->modules.count; id++) {
        progress_update(&naming->progress, "reading binaries", id, experiment->modules.count);
        Binary *binary = needed[id] ? usable_binary(naming, id, heat[id].total) : NULL;
        if (binary)
            naming->namers[id] = namer_new(experiment, id, binary, heat[id].self);
    }
}

/* All the code of a module that nothing tells apart counts as one function, such as `[libz.so]`. */
static Id nameless_site(Experiment *experiment, Id module) {
    g_autofree char *file = g_path_get_basename(
        module ? experiment_text(experiment, experiment->modules.at[module].path) : "unknown");
    g_autofree char *name = g_strdup_printf(*file == '[' ? "%s" : "[%s]", file);
    Function function = {module, experiment_add_string(experiment, name),
                         .flags = FUNCTION_UNNAMED};
    return experiment_add_site(experiment,
                               (Site){.function = experiment_add_function(experiment, function)});
}

static void place(Experiment *experiment, Id id, Id code, Id site) {
    site = site ?: nameless_site(experiment, experiment->locations.at[id].module);
    Location *location = experiment_amend_location(experiment, id);
    location->code = code;
    location->site = site;
}

static TextSymbols text_symbols_of(const Experiment *experiment, const Module *module) {
    const Run *run = &experiment->runs.at[experiment->runs.count - 1];
    if (module->type == MODULE_ANONYMOUS)
        return text_symbols_of_process((pid_t)module->pid, run->start_unix_ns);
    g_autofree char *boot_id = module->type == MODULE_KERNEL ? kernel_boot_id() : NULL;
    return module->build_id && !g_strcmp0(boot_id, experiment_text(experiment, module->build_id))
               ? text_symbols_of_kernel()
               : (TextSymbols){0};
}

static void name_from_text(Experiment *experiment, Id module, const Id *ids, size_t count) {
    g_auto(TextSymbols) symbols = text_symbols_of(experiment, &experiment->modules.at[module]);
    for (size_t i = 0; i < count; i++) {
        AddressRange range;
        const char *name =
            text_symbols_find(&symbols, experiment->locations.at[ids[i]].address, &range);
        Id code = 0, site = 0;
        if (name) {
            g_autofree char *source = experiment->modules.at[module].type == MODULE_KERNEL
                                          ? symbol_source_name(name)
                                          : g_strdup(name);
            Id function = experiment_add_function(
                experiment, (Function){module, .name = experiment_add_string(experiment, source)});
            code = experiment_add_code(experiment, (Code){module, range.start,
                                                          MIN(range.end - range.start, UINT32_MAX),
                                                          .function = function});
            site = experiment_add_site(experiment, (Site){.function = function});
        }
        place(experiment, ids[i], code, site);
    }
}

static void name_from_binary(Naming *naming, Namer *namer, const Id *ids, size_t count) {
    Experiment *experiment = naming->experiment;
    g_autoptr(SiteMap) map = NULL;
    for (size_t i = 0, mapped = 0; i < count; i++) {
        progress_update(&naming->progress, "naming code", i, count);
        uint64_t address = experiment->locations.at[ids[i]].address, end;
        Id code = namer_code(namer, address, true);
        if (code && code != mapped) {
            site_map_free(map);
            map = site_map_new(namer, code);
            mapped = code;
        }
        place(experiment, ids[i], code, code ? site_map_find(map, address, &end) : 0);
    }
}

static int compare_locations(const void *a, const void *b, void *locations) {
    const Location *first = (Location *)locations + *(const Id *)a;
    const Location *second = (Location *)locations + *(const Id *)b;
    if (first->module != second->module)
        return first->module < second->module ? -1 : 1;
    return (first->address > second->address) - (first->address < second->address);
}

static void name_locations(Naming *naming) {
    Experiment *experiment = naming->experiment;
    size_t count = experiment->locations.count - 1;
    g_autofree Id *ids = g_new(Id, count + 1);
    for (size_t i = 0; i < count; i++)
        ids[i] = i + 1;
    qsort_r(ids, count, sizeof *ids, compare_locations, experiment->locations.at);
    for (size_t first = 0, end = 0; first < count; first = end) {
        Id module = experiment->locations.at[ids[first]].module;
        while (end < count && experiment->locations.at[ids[end]].module == module)
            end++;
        if (naming->namers[module])
            name_from_binary(naming, naming->namers[module], ids + first, end - first);
        else
            name_from_text(experiment, module, ids + first, end - first);
    }
}

typedef struct {
    Id code;
    Heat heat;
} Candidate;

/* A caller matters less than the code that took the time, but its loops hold that time too. */
static int compare_candidates(const void *a, const void *b) {
    const Candidate *first = a, *second = b;
    uint64_t first_worth = first->heat.self * 64 + first->heat.total;
    uint64_t second_worth = second->heat.self * 64 + second->heat.total;
    if (first_worth != second_worth)
        return first_worth > second_worth ? -1 : 1;
    return (first->code > second->code) - (first->code < second->code);
}

/* Estimates what has been added since `before`, a copy of the experiment's counts. */
static int64_t added_bytes(const Experiment *experiment, const Experiment *before) {
    int64_t string_bytes = 0;
    for (Id id = before->strings.count; id < experiment->strings.count; id++)
        string_bytes += experiment->strings.at[id].size;
    uint32_t records = 0;
    for (RecordKind kind = 0; kind < KIND_COUNT; kind++)
        records += experiment->kinds[kind].count - before->kinds[kind].count;
    return string_bytes * 2 / 5 + (int64_t)records * 3;
}

/* A 32-bit program, or one of an imported machine, has other instructions. */
static bool is_decodable(const Experiment *experiment, Binary *binary) {
    Id isa = experiment->runs.at[experiment->runs.count - 1].isa;
    return gelf_getclass(binary_elf(binary)) == ELFCLASS64 &&
           (!isa || g_str_equal(experiment_text(experiment, isa), ISA_NAME));
}

static void keep_hottest_code(Naming *naming) {
    Experiment *experiment = naming->experiment;
    size_t count = experiment->codes.count;
    g_autofree Candidate *candidates = g_new0(Candidate, count);
    FOR_EACH_RECORD (location, experiment->locations) {
        Candidate *candidate = &candidates[location->code];
        candidate->code = location->code;
        candidate->heat.self += naming->heat[ID_OF(location, experiment->locations)].self;
        candidate->heat.total += naming->heat[ID_OF(location, experiment->locations)].total;
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    int64_t allowance = (int64_t)MIN(naming->samples, UINT32_MAX) * BUDGET_BYTES_PER_SAMPLE;
    int64_t own = OWN_BUDGET_BYTES + allowance, packaged = PACKAGED_BUDGET_BYTES + allowance;
    for (size_t i = 0; i < count; i++) {
        progress_update(&naming->progress, "keeping code", i, count);
        Code code = experiment->codes.at[candidates[i].code];
        Namer *namer = naming->namers[code.module];
        if (!namer || !is_decodable(experiment, namer->binary) || code.bytes ||
            code.size > LARGEST_KEPT_BYTES)
            continue;
        int64_t *budget = binary_image(namer->binary)->packaged ? &packaged : &own;
        bool hotspot = candidates[i].heat.self >= MAX(10, naming->samples / 50);
        if (!hotspot && code.size / 2 >= *budget)
            continue;
        Experiment before = *experiment;
        keep_code(namer, candidates[i].code);
        *budget -= hotspot ? 0 : added_bytes(experiment, &before);
    }
}

static void name_data(Naming *naming) {
    Experiment *experiment = naming->experiment;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)variables_free);
    for (Id id = 0; id < experiment->modules.count; id++)
        g_ptr_array_add(all, naming->namers[id] ? variables_new(naming->namers[id]) : NULL);
    for (Id id = 1; id < experiment->variables.count; id++) {
        progress_update(&naming->progress, "naming variables", id, experiment->variables.count);
        Id module = experiment->variables.at[id].module;
        if (naming->namers[module])
            variables_name(all->pdata[module], id);
    }
    for (Id id = 1; id < experiment->pointees.count; id++) {
        progress_update(&naming->progress, "naming heap blocks", id, experiment->pointees.count);
        Id module = experiment->locations.at[experiment->pointees.at[id].location].module;
        if (naming->namers[module])
            pointee_name(naming->namers[module], all->pdata[module], id);
    }
}

void binaries_name_all(Binaries *binaries, const uint64_t *stack_samples) {
    Naming naming = {.binaries = binaries, .experiment = binaries_experiment(binaries)};
    Experiment *experiment = naming.experiment;
    weigh_locations(&naming, stack_samples);
    open_modules(&naming);
    name_locations(&naming);
    keep_hottest_code(&naming);
    omp_code_keep(experiment, naming.namers);
    name_data(&naming);
    add_source_files(binaries);
    progress_clear(&naming.progress);
    for (Id id = 1; id < experiment->runs.count; id++)
        experiment_amend_run(experiment, id)->named = true;
    for (Id id = 1; id < experiment->modules.count; id++)
        namer_free(naming.namers[id]);
    g_free(naming.namers);
    g_free(naming.heat);
}
