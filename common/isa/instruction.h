/* Decoded machine instructions, in terms that hold for any machine. Registers have the numbers of
 * registers.h. Nothing here allocates or keeps state. */
#pragma once

#include <stddef.h>

#include "common/isa/registers.h"

enum {
    MAX_INSTRUCTION_BYTES = 15,
    MAX_ACCESSES = 2,
    INSTRUCTION_TEXT_BYTES = 128,
};

/* Of the calling convention. */
enum {
    STACK_RED_ZONE_BYTES = 128, /* that a function may use below the stack pointer */
    FRAME_LINK_BYTES = 16,      /* the saved frame pointer and the return address */
    MAX_SAVED_BYTES = 56, /* all the registers that a function saves, and the return address */
};

/* What may stand where a register's number does. */
enum {
    OPERAND_MEMORY = 0xfe, /* in an Effect: the memory of `accesses[0]` */
    OPERAND_NONE = 0xff,
};

typedef enum : uint8_t {
    FLOW_NEXT,
    FLOW_BRANCH, /* to `target` or to the next instruction */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_STOP, /* a trap, or bytes that are no instruction */
} Flow;

/* As much of an instruction as is needed to follow control flow. */
typedef struct {
    uint64_t address;
    /* Where it goes; if it is indirect, the PC-relative slot that it goes through, or 0. */
    uint64_t target;
    uint8_t length;
    Flow flow;
} Outline;

typedef enum {
    ACCESS_READ = 1 << 0,
    ACCESS_WRITE = 1 << 1,
    ACCESS_PC_RELATIVE = 1 << 2, /* no base: `displacement` is the whole address, in the terms of
                                    the address that the instruction was decoded at */
    ACCESS_SEGMENT = 1 << 3,     /* from a base that samples do not hold: thread-local storage */
    ACCESS_GATHER = 1 << 4,      /* or scatter: the index is a vector, and `index` is none */
    ACCESS_STRING = 1 << 5,      /* moves its base register on, up or down, and may repeat */
    ACCESS_STACK = 1 << 6,       /* the unwritten operand of a push, pop, call or return */
    ACCESS_MASKED = 1 << 7,      /* touches only some of its bytes, or none */
    ACCESS_DISPLACED = 1 << 8,   /* lies off the stated address, as for a bit test by register */
} AccessFlag;

/* Memory at base + index * scale + displacement, by the registers before the instruction ran.
 * Taking an address, prefetching and no-ops are not accesses. */
typedef struct {
    int64_t displacement;
    uint16_t size; /* in bytes */
    uint16_t flags;
    uint8_t base, index; /* or OPERAND_NONE */
    uint8_t scale;
    uint8_t address_bytes; /* the sum is cut to this width */
} Access;

/* An operand that is OPERAND_NONE counts as 0. */
typedef enum : uint8_t {
    EFFECT_OTHER,   /* none of these */
    EFFECT_SUM,     /* to = first + second * scale + constant: also a copy, load, store or lea */
    EFFECT_PRODUCT, /* to = first * second */
    EFFECT_MASK,    /* to = first & constant */
    EFFECT_COMPARE, /* first is compared with second + constant; `to` is none */
} EffectKind;

/* The integer work of a simple instruction. It is done in `source_bytes`, widened to `bytes` with
 * zeros or the sign, and then fills the rest of a register with zeros: what leaves part of a
 * register as it was is EFFECT_OTHER. */
typedef struct {
    int64_t scale, constant;
    EffectKind kind;
    uint8_t to, first, second; /* registers, OPERAND_MEMORY or OPERAND_NONE */
    uint8_t source_bytes, bytes;
    bool sign_extends;
} Effect;

typedef enum {
    INSTRUCTION_LOCKED = 1 << 0,      /* an atomic read-modify-write */
    INSTRUCTION_FLOAT = 1 << 1,       /* floating-point arithmetic; not a move or bit operation */
    INSTRUCTION_VECTOR_WORK = 1 << 2, /* computes on several elements; not a move or shuffle */
    INSTRUCTION_DIVISION = 1 << 3,    /* or square root */
    INSTRUCTION_SPIN_HINT = 1 << 4,
    INSTRUCTION_SYSTEM_CALL = 1 << 5,
    INSTRUCTION_NO_OP = 1 << 6,
    INSTRUCTION_LANDING = 1 << 7,  /* marks a place that indirect jumps and calls may go to */
    INSTRUCTION_REPEATED = 1 << 8, /* a loop in itself: a sample at it may be in its midst */
    INSTRUCTION_IF_ABOVE = 1 << 9, /* a branch that tests for "greater, unsigned" or the opposite */
    INSTRUCTION_IF_BELOW = 1 << 10, /* likewise for "less, unsigned" */
    INSTRUCTION_REVERSES = 1 << 11, /* string instructions may run downwards after it */
} InstructionFlag;

typedef struct {
    Outline outline;
    Access accesses[MAX_ACCESSES]; /* a written-out operand comes before a stack access */
    uint8_t access_count;
    uint16_t flags;
    /* Bit n stands for register n, in whole or in part; the PC is left out. A call writes all
     * that its callee may. */
    uint32_t reads, writes;
    Effect effect;
    int16_t stack_change;  /* what a push, pop or return adds to the stack pointer */
    uint16_t vector_bits;  /* 0 unless it works on, or moves, several elements at once */
    uint8_t element_bytes; /* the narrowest that it computes on or resizes; 0 if unknown */
    /* Where among its bytes a distance from its own end is encoded, be it to a branch target or
     * to data, and in how many bytes; 0 if none is. */
    uint8_t relative_offset, relative_bytes;
} Instruction;

/* These decode the start of `bytes`, which lie at `address`. If that is no whole instruction they
 * give false, and one of a single byte with FLOW_STOP. An outline is several times cheaper. */
bool outline_decode(const uint8_t *bytes, size_t size, uint64_t address, Outline *outline);
bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        Instruction *instruction);
/* In the syntax that the machine's GNU tools print. */
void instruction_format(const uint8_t *bytes, size_t size, uint64_t address,
                        char text[INSTRUCTION_TEXT_BYTES]);

static inline uint64_t outline_end(const Outline *outline) {
    return outline->address + outline->length;
}

static inline bool outline_is_call(const Outline *outline) {
    return outline->flow == FLOW_CALL || outline->flow == FLOW_INDIRECT_CALL;
}

/* Whether the constant of its effect is a PC-relative address, which moves with the module. */
static inline bool instruction_takes_address(const Instruction *instruction) {
    return instruction->relative_bytes && !instruction->access_count;
}

static inline bool instruction_writes(const Instruction *instruction, unsigned number) {
    return number < REGISTER_COUNT && (instruction->writes >> number & 1);
}

/* The address of an access, given the registers before its instruction. False if one that it
 * needs is unknown, or if registers do not tell it. */
static inline bool access_address(const Access *access, const Registers *registers,
                                  uint64_t *address) {
    bool has_base = access->base != OPERAND_NONE, has_index = access->index != OPERAND_NONE;
    if (access->flags & (ACCESS_SEGMENT | ACCESS_GATHER | ACCESS_DISPLACED) ||
        (has_base && !registers_has(registers, access->base)) ||
        (has_index && !registers_has(registers, access->index)))
        return false;
    uint64_t sum = (uint64_t)access->displacement +
                   (has_base ? registers->value[access->base] : 0) +
                   (has_index ? registers->value[access->index] * access->scale : 0);
    *address = access->address_bytes == 4 ? (uint32_t)sum : sum;
    return true;
}
