/* What the parts of the x86-64 decoder share. */
#pragma once

#include <Zydis/Zydis.h>

#include "common/isa/instruction.h"

typedef struct {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

bool x86_64_decode(const uint8_t *bytes, size_t size, Decoded *decoded);
bool x86_64_decode_outline(const uint8_t *bytes, size_t size, uint64_t address, Outline *outline);
/* The number of the integer register that `name` is or is part of, or OPERAND_NONE. */
uint8_t x86_64_register_number(ZydisRegister name);
/* A memory operand of the instruction that ends at `end`, without what is done to it. */
Access x86_64_access(const Decoded *decoded, const ZydisDecodedOperand *operand, uint64_t end);
Effect x86_64_effect(const Decoded *decoded, uint64_t end);
/* Sets the vector's shape, and the flags of floating-point and vector arithmetic. */
void x86_64_classify_arithmetic(const Decoded *decoded, Instruction *instruction);
