/* The last step of a recording: names all that the samples refer to. */
#include "collector/binary/binaries.h"

#include "collector/binary/code_budget.h"
#include "collector/binary/pointees.h"
#include "collector/binary/site_map.h"
#include "collector/binary/source_files.h"
#include "collector/binary/symbol_name.h"
#include "collector/binary/text_symbols.h"
#include "collector/waits/omp_code.h"
#include "common/arithmetic.h"
#include "common/known_names.h"
#include "common/progress.h"

typedef struct {
    Binaries *binaries;
    Experiment *experiment;
    Heat *heat; /* of each Location */
    uint64_t samples;
    Namer **namers; /* of each Module; null without a binary */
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
    return overwritten ? nullptr : binary;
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
        Binary *binary = needed[id] ? usable_binary(naming, id, heat[id].total) : nullptr;
        if (binary)
            naming->namers[id] = namer_new(experiment, id, binary, heat[id].self);
    }
}

/* All the code of a module that nothing tells apart counts as one function, such as `[libz.so]`. */
static Id nameless_site(Experiment *experiment, Id module) {
    const char *file =
        module ? module_file_name(experiment, &experiment->modules.at[module]) : "unknown";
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
    g_autofree char *boot_id = module->type == MODULE_KERNEL ? kernel_boot_id() : nullptr;
    return module->build_id && !g_strcmp0(boot_id, experiment_text(experiment, module->build_id))
               ? text_symbols_of_kernel()
               : (TextSymbols){};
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
    g_autoptr(SiteMap) map = nullptr;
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
    return ORDER(first->module, second->module) ?: ORDER(first->address, second->address);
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

static void name_data(Naming *naming) {
    Experiment *experiment = naming->experiment;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)variables_free);
    for (Id id = 0; id < experiment->modules.count; id++)
        g_ptr_array_add(all, naming->namers[id] ? variables_new(naming->namers[id]) : nullptr);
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
    keep_hottest_code(experiment, naming.namers, naming.heat, naming.samples, &naming.progress);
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
