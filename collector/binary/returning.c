#include "collector/binary/returning.h"

#include "common/known_names.h"

enum { MAX_WRAPPER_BYTES = 1024 };

/* A program may have an `err` of its own, so only the imported one counts. */
static bool name_never_returns(const char *name) {
    static const char *const patterns[] = {"std::__throw_*",
                                           "std::terminate(*",
                                           "std::rethrow_exception(*",
                                           "core::panicking::panic*",
                                           "__cxa_throw*",
                                           "__assert*",
                                           "_gfortran_runtime_error*",
                                           "_gfortran_os_error*",
                                           "_gfortran_stop_*",
                                           "_gfortran_error_stop_*",
                                           "err@*",
                                           "errx@*",
                                           nullptr};
    static const char *const names[] = {"abort",
                                        "exit",
                                        "_exit",
                                        "_Exit",
                                        "quick_exit",
                                        "pthread_exit",
                                        "longjmp",
                                        "_longjmp",
                                        "siglongjmp",
                                        "__longjmp_chk",
                                        "__stack_chk_fail",
                                        "__chk_fail",
                                        "__fortify_fail",
                                        "__cxa_rethrow",
                                        "__cxa_bad_cast",
                                        "__cxa_bad_typeid",
                                        "__cxa_call_unexpected",
                                        "__clang_call_terminate",
                                        "_Unwind_Resume",
                                        nullptr};
    g_autofree char *bare = g_strndup(name, strcspn(name, "@"));
    return name_matches(name, patterns) || name_matches(bare, names);
}

/* False if the small function that starts at `address` has no way out but through its calls, as a
 * wrapper of `exit` or `abort` has. */
static bool code_may_return(Binary *binary, uint64_t address) {
    CodePart part;
    if (!binary_code_part(binary, address, &part) || part.address != address ||
        part.size > MAX_WRAPPER_BYTES)
        return true;
    Outline outline = {};
    for (uint32_t at = 0; at < part.size; at += outline.length) {
        if (!outline_decode(part.bytes + at, part.size - at, address + at, &outline) ||
            outline.flow == FLOW_RETURN || outline.flow == FLOW_INDIRECT_JUMP ||
            ((outline.flow == FLOW_JUMP || outline.flow == FLOW_BRANCH) &&
             !code_part_holds(&part, outline.target)))
            return true;
    }
    return outline.flow == FLOW_NEXT || outline.flow == FLOW_BRANCH;
}

static bool callee_may_return(Namer *namer, const Outline *call) {
    const Experiment *experiment = namer->experiment;
    Id callee = namer_target(namer, call);
    Id name = experiment->functions.at[experiment->codes.at[callee].function].name;
    if (name_never_returns(experiment_text(experiment, name)) ||
        (call->flow == FLOW_CALL && !code_may_return(namer->binary, call->target)))
        return false;
    DebugInfo *info = namer->debug_info;
    Unit *unit = info && callee ? debug_info_unit(info, call->target, false) : nullptr;
    Dwarf_Die die;
    return !unit || !debug_info_function(info, unit, call->target, &die) ||
           !die_flag(&die, DW_AT_noreturn);
}

bool call_returns(Namer *namer, const Outline *call) {
    void *target = GSIZE_TO_POINTER(call->target), *returns;
    if (!g_hash_table_lookup_extended(namer->returning, target, nullptr, &returns)) {
        returns = GINT_TO_POINTER(callee_may_return(namer, call));
        g_hash_table_insert(namer->returning, target, returns);
    }
    return returns != nullptr;
}
