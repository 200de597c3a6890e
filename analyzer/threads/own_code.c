#include "analyzer/threads/own_code.h"

#include "common/known_names.h"

typedef enum { RANK_NONE, RANK_RUNTIME, RANK_INSTALLED, RANK_OWN } Rank;

typedef struct {
    Id site;
    uint8_t rank;
} Choice;

struct OwnCode {
    const Experiment *experiment;
    Choice *of_site, *of_stack;
    uint8_t *of_function;
};

/* For a runtime that is linked into the program or inlined from its headers. */
static const char *const runtime_functions[] = {
    "std::*",        "<std::*",          "core::*",  "<core::*",    "alloc::*",  "<alloc::*",
    "__gnu_cxx::*",  "__gthread*",       "__libc_*", "__pthread_*", "pthread_*", "_gfortran_*",
    "operator new*", "operator delete*", "malloc",   "calloc",      "realloc",   "free",
    "_int_*",        "[omp *",           "_start",   "__rust_*",    "__rdl_*",   nullptr,
};
static const char *const runtime_sources[] = {"*/include/c++/*", "*/lib/gcc/*", "*/lib/clang/*",
                                              "/rustc/*", nullptr};

/* When the program itself was installed with the system, so are the libraries that do its work. */
static bool all_programs_installed(const Experiment *experiment) {
    FOR_EACH_RECORD (module, experiment->modules)
        if (module->program && !is_installed_path(experiment_text(experiment, module->path)))
            return false;
    return true;
}

static Rank module_rank(const Experiment *experiment, const Module *module, Rank installed) {
    const char *name = module_file_name(experiment, module);
    if (module->type == MODULE_KERNEL || module->type == MODULE_VDSO || is_runtime_library(name))
        return RANK_RUNTIME;
    return is_installed_path(experiment_text(experiment, module->path)) ? installed : RANK_OWN;
}

static uint8_t *rank_functions(const Experiment *experiment) {
    Rank installed = all_programs_installed(experiment) ? RANK_OWN : RANK_INSTALLED;
    g_autofree uint8_t *module_ranks = g_malloc(experiment->modules.count);
    g_autofree bool *has_source = g_new0(bool, experiment->modules.count);
    module_ranks[0] = RANK_RUNTIME;
    FOR_EACH_RECORD (module, experiment->modules)
        module_ranks[ID_OF(module, experiment->modules)] =
            module_rank(experiment, module, installed);
    FOR_EACH_RECORD (function, experiment->functions)
        has_source[function->module] |= function->file != 0;

    uint8_t *ranks = g_malloc0(experiment->functions.count);
    FOR_EACH_RECORD (function, experiment->functions) {
        const char *name = experiment_text(experiment, function->name);
        const char *file = experiment_text(experiment, function->file);
        Rank rank = module_ranks[function->module];
        if (rank == RANK_RUNTIME || function->flags & FUNCTION_PLT ||
            name_matches(name, runtime_functions) || name_matches(file, runtime_sources) ||
            is_openmp_function(name) || is_mpi_function(name))
            rank = RANK_RUNTIME;
        /* Code without source among code that has it was linked in from a library. */
        else if (is_installed_path(file) || (!function->file && has_source[function->module]))
            rank = RANK_INSTALLED;
        ranks[ID_OF(function, experiment->functions)] = rank;
    }
    return ranks;
}

static Choice better(Choice inner, Choice outer) {
    return inner.rank >= outer.rank ? inner : outer;
}

static void *own_code_build(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
    uint8_t *ranks = rank_functions(experiment);
    Choice *of_site = g_new0(Choice, experiment->sites.count);
    FOR_EACH_RECORD (site, experiment->sites) {
        Id id = ID_OF(site, experiment->sites);
        of_site[id] = better((Choice){id, ranks[site->function]}, of_site[site->inlined_at]);
    }
    OwnCode *own = g_new(OwnCode, 1);
    *own = (OwnCode){experiment, .of_site = of_site, .of_function = ranks};
    own->of_stack = g_new0(Choice, experiment->stacks.count);
    FOR_EACH_RECORD (stack, experiment->stacks)
        own->of_stack[ID_OF(stack, experiment->stacks)] = better(
            of_site[experiment->locations.at[stack->location].site], own->of_stack[stack->caller]);
    return own;
}

static void own_code_free(void *data) {
    OwnCode *own = data;
    g_free(own->of_site);
    g_free(own->of_stack);
    g_free(own->of_function);
    g_free(own);
}

const OwnCode *own_code_of(const Profile *profile) {
    static const Derived derived = {own_code_build, own_code_free};
    return profile_derived(profile, &derived);
}

Id own_code_site(const OwnCode *own, Id stack) {
    return own->of_stack[stack].site;
}

Id own_code_location_site(const OwnCode *own, Id location) {
    return own->of_site[own->experiment->locations.at[location].site].site;
}

bool own_code_found(const OwnCode *own, Id stack) {
    return own->of_stack[stack].rank == RANK_OWN;
}

bool own_code_has_function(const OwnCode *own, Id function) {
    return own->of_function[function] == RANK_OWN;
}
