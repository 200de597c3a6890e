/* Records that place and name code. Addresses here are a module's own (ELF virtual addresses). */
#pragma once

#include "common/experiment/schema.h"

typedef enum {
    MODULE_FILE,
    MODULE_VDSO,
    MODULE_KERNEL,
    MODULE_ANONYMOUS, /* generated code, one module for each process; addresses are absolute */
    MODULE_UNREAD,    /* a file that was missing or had changed; addresses are file offsets */
    MODULE_TYPE_COUNT,
} ModuleType;

typedef struct {
    Id path;
    Id build_id; /* a string of hexadecimal digits */
    uint8_t type;
    uint64_t size, modified_ns; /* with the path, the identity of a file without a build-id */
    uint32_t pid;               /* of an anonymous module */
    bool program;               /* a process's executable, rather than a library */
} Module;

typedef enum {
    FUNCTION_UNNAMED = 1 << 0, /* no symbol: the name is made from its module and address */
    FUNCTION_PLT = 1 << 1,     /* named `target@plt` */
    FUNCTION_OUTLINED =
        1 << 2, /* an OpenMP body: `name` is its source function's, `line` its own */
} FunctionFlag;

/* A function of the source: its clones, parts and inlined copies within a module are all this. */
typedef struct {
    Id module, name, file;
    uint32_t line;
    uint8_t flags;
} Function;

/* A line of a function. If the function was inlined there, `inlined_at` is the calling line. */
typedef struct {
    Id function, file;
    uint32_t line;
    Id inlined_at;
} Site;

/* A contiguous piece of machine code: one symbol, or one unwind entry of stripped code. */
typedef struct {
    Id module;
    uint64_t address;
    uint32_t size;
    Id function;
    Id bytes; /* a string; 0 if they were not kept */
    Id main;  /* of a `.cold` part: the code that jumps into it */
} Code;

/* The instructions of `code` from `address` up to its next Line belong to `site`. */
typedef struct {
    Id code;
    uint64_t address;
    Id site;
} Line;

/* What the bytes of `code` do not tell: a target of the indirect jump at `from`, or, with `to` 0,
 * that the call at `from` does not return. */
typedef struct {
    Id code;
    uint64_t from, to;
} Jump;

/* A source file as it was at the end of the run. */
typedef struct {
    Id path;
    Id sha256;  /* a string of hexadecimal digits */
    bool newer; /* than its binary: it may have been edited since the build */
} SourceFile;

/* An address on a stack. A caller's lies within its call instruction (the return address less 1).
 * A leaf's is the instruction that took the time where that is certain, else the sampled one.
 * `site` and `code` are filled in when the run ends; every location then has a site. */
typedef struct {
    Id module; /* 0 for an address outside any known mapping */
    uint64_t address;
    Id site, code;
} Location;

/* A call stack: its innermost location, and the stack of its callers (0 at the thread's root).
 * A stack that did not reach the root hangs under the node whose location is 0. */
typedef struct {
    Id caller, location;
} Stack;

#define CODE_RECORDS(X)                      \
    X(Module, module, modules)               \
    X(Function, function, functions)         \
    X(Site, site, sites)                     \
    X(Code, code, codes)                     \
    X(Line, line, lines)                     \
    X(Jump, jump, jumps)                     \
    X(SourceFile, source_file, source_files) \
    X(Location, location, locations)         \
    X(Stack, stack, stacks)
