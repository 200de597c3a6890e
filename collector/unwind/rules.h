/* A cache of how to get from each code address to its caller, made from libdw's reading of
 * `.eh_frame` and `.debug_frame`, or else deduced from the code. Processes that map the same module
 * share its rules. */
#pragma once

#include "collector/address_space.h"
#include "collector/binary/plt.h"
#include "common/isa/registers.h"

typedef enum {
    RULE_NONE,    /* there is no unwind information, and the code proves no rule */
    RULE_ROOT,    /* the thread began here */
    RULE_SIMPLE,  /* `cfa` and `saved` say it all */
    RULE_COMPLEX, /* a DWARF expression, left to libunwind */
} RuleKind;

/* The canonical frame address (CFA), which is the caller's stack pointer, as a Term's base. */
enum { BASE_CFA = REGISTER_COUNT };

/* The value `base + offset` or, with `load`, the word at that address. */
typedef struct {
    int32_t offset;
    uint8_t base; /* a register of the callee, or BASE_CFA */
    bool load;
    uint8_t target; /* the caller's register that has this value */
} Term;

typedef struct {
    uint64_t address; /* in `module` */
    Id module;
    Id location;       /* 0 until rules_location() */
    uint64_t function; /* where the code around `address` begins */
    Binary *binary;    /* of `module`, or null */
    uint8_t kind;
    bool signal; /* the kernel made this frame: its caller was interrupted, and made no call */
    /* A return to the next address follows no call: it is into a signal's trampoline, or to the
     * first instruction of the function that ends a coroutine. */
    bool uncalled;
    uint8_t saved_count;
    Term cfa;
    Term saved[]; /* the return address first; registers that are not listed keep their values */
} Rule;

typedef struct Rules Rules;

/* Borrows `experiment`. */
Rules *rules_new(Experiment *experiment);
void rules_free(Rules *rules);

/* The rule for a process's `address` within the executable `mapping`. It lives as long as `rules`.
 */
Rule *rules_find(Rules *rules, const Mapping *mapping, uint64_t address);
/* The Location of the rule's address, which is added to the experiment only when asked for. */
Id rules_location(Rules *rules, Rule *rule);
/* Lives as long as `rules`. */
Plt *rules_plt(Rules *rules, Binary *binary);
