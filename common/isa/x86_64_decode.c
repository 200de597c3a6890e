#include "common/isa/x86_64_decode.h"

/* RAX, RDX, RCX, RSI, RDI and R8 to R11. */
enum { CALLER_SAVED = 0x0f37 };

static ZydisDecoder new_decoder(void) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

bool x86_64_decode(const uint8_t *bytes, size_t size, Decoded *decoded) {
    ZydisDecoder decoder = new_decoder();
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->is, decoded->operands));
}

static Flow flow_of(const ZydisDecodedInstruction *is) {
    bool direct = is->raw.imm[0].is_relative;
    switch (is->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSRET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_STOP;
    default:
        return direct ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static bool has_relative_operand(const ZydisDecodedInstruction *is) {
    return is->attributes & ZYDIS_ATTRIB_HAS_MODRM && is->raw.modrm.mod == 0 &&
           is->raw.modrm.rm == 5 && is->raw.disp.size == 32;
}

static Outline outline_of(const ZydisDecodedInstruction *is, uint64_t address) {
    Outline outline = {.address = address, .length = is->length, .flow = flow_of(is)};
    bool indirect = outline.flow == FLOW_INDIRECT_JUMP || outline.flow == FLOW_INDIRECT_CALL;
    if (is->raw.imm[0].is_relative)
        outline.target = outline_end(&outline) + is->raw.imm[0].value.u;
    else if (indirect && has_relative_operand(is))
        outline.target = outline_end(&outline) + (uint64_t)is->raw.disp.value;
    return outline;
}

static Outline invalid_outline(uint64_t address) {
    return (Outline){.address = address, .length = 1, .flow = FLOW_STOP};
}

bool x86_64_decode_outline(const uint8_t *bytes, size_t size, uint64_t address, Outline *outline) {
    ZydisDecoder decoder = new_decoder();
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    ZydisDecodedInstruction is;
    bool valid = ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes, size, &is));
    *outline = valid ? outline_of(&is, address) : invalid_outline(address);
    return valid;
}

uint8_t x86_64_register_number(ZydisRegister name) {
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15)
        return OPERAND_NONE;
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return dwarf_numbers[whole - ZYDIS_REGISTER_RAX];
}

static uint32_t register_bit(ZydisRegister name) {
    uint8_t number = x86_64_register_number(name);
    return number == OPERAND_NONE ? 0 : 1u << number;
}

Access x86_64_access(const Decoded *decoded, const ZydisDecodedOperand *operand, uint64_t end) {
    const ZydisDecodedOperandMem *memory = &operand->mem;
    Access access = {.displacement = memory->disp.value,
                     .size = operand->size / 8,
                     .base = x86_64_register_number(memory->base),
                     .index = x86_64_register_number(memory->index),
                     .scale = memory->scale,
                     .address_bytes = decoded->is.address_width / 8};
    if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP) {
        access.flags |= ACCESS_PC_RELATIVE;
        access.displacement = (int64_t)(end + (uint64_t)access.displacement);
    }
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        access.flags |= ACCESS_SEGMENT;
    if (memory->type == ZYDIS_MEMOP_TYPE_VSIB)
        access.flags |= ACCESS_GATHER;
    return access;
}

static uint16_t special_access_flags(const Decoded *decoded) {
    if (decoded->is.avx.mask.reg > ZYDIS_REGISTER_K0)
        return ACCESS_MASKED;
    switch (decoded->is.mnemonic) {
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        return ACCESS_MASKED;
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        return decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER ? ACCESS_DISPLACED : 0;
    case ZYDIS_MNEMONIC_XLAT:
    case ZYDIS_MNEMONIC_ENTER:
        return ACCESS_DISPLACED;
    default:
        return decoded->is.meta.category == ZYDIS_CATEGORY_STRINGOP ? ACCESS_STRING : 0;
    }
}

static bool touches_memory(const Decoded *decoded, const ZydisDecodedOperand *operand) {
    ZydisInstructionCategory category = decoded->is.meta.category;
    return (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) &&
           category != ZYDIS_CATEGORY_PREFETCH && category != ZYDIS_CATEGORY_PREFETCHWT1 &&
           category != ZYDIS_CATEGORY_CLDEMOTE;
}

static void add_access(const Decoded *decoded, const ZydisDecodedOperand *operand,
                       Instruction *instruction) {
    Access access = x86_64_access(decoded, operand, outline_end(&instruction->outline));
    bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    access.flags |= special_access_flags(decoded) | (writes ? ACCESS_WRITE : 0) |
                    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? ACCESS_READ : 0);
    bool hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (hidden && operand->mem.segment == ZYDIS_REGISTER_SS) {
        access.flags |= ACCESS_STACK;
        access.address_bytes = 8;
        access.displacement = writes ? -access.size : 0;
        if (access.base == REGISTER_SP && !outline_is_call(&instruction->outline))
            instruction->stack_change = writes ? -access.size : access.size;
    } else if (decoded->is.mnemonic == ZYDIS_MNEMONIC_POP && access.base == REGISTER_SP) {
        access.flags |= ACCESS_DISPLACED; /* it uses the stack pointer as the pop leaves it */
    }
    instruction->accesses[instruction->access_count++] = access;
}

static void add_operand(const Decoded *decoded, const ZydisDecodedOperand *operand,
                        Instruction *instruction) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            instruction->reads |= register_bit(operand->reg.value);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            instruction->writes |= register_bit(operand->reg.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        instruction->reads |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
        if (touches_memory(decoded, operand) && instruction->access_count < MAX_ACCESSES)
            add_access(decoded, operand, instruction);
        /* Zydis leaves out that `cmps` and `scas` move their pointers. */
        if (decoded->is.meta.category == ZYDIS_CATEGORY_STRINGOP)
            instruction->writes |= register_bit(operand->mem.base);
    }
}

static uint16_t flags_of_mnemonic(const Decoded *decoded) {
    switch (decoded->is.mnemonic) {
    case ZYDIS_MNEMONIC_XCHG:
        return decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
                       decoded->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY
                   ? INSTRUCTION_LOCKED
                   : 0;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return INSTRUCTION_DIVISION;
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_TPAUSE:
    case ZYDIS_MNEMONIC_UMWAIT:
    case ZYDIS_MNEMONIC_MWAITX:
        return INSTRUCTION_SPIN_HINT;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
        return INSTRUCTION_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_STD:
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
        return INSTRUCTION_REVERSES;
    case ZYDIS_MNEMONIC_NOP:
        return INSTRUCTION_NO_OP;
    case ZYDIS_MNEMONIC_ENDBR64:
        return INSTRUCTION_NO_OP | INSTRUCTION_LANDING;
    case ZYDIS_MNEMONIC_JNBE:
    case ZYDIS_MNEMONIC_JBE:
        return INSTRUCTION_IF_ABOVE;
    case ZYDIS_MNEMONIC_JB:
    case ZYDIS_MNEMONIC_JNB:
        return INSTRUCTION_IF_BELOW;
    default:
        return 0;
    }
}

static uint16_t flags_of(const Decoded *decoded) {
    const ZydisInstructionAttributes repeats =
        ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    return flags_of_mnemonic(decoded) |
           (decoded->is.attributes & ZYDIS_ATTRIB_HAS_LOCK ? INSTRUCTION_LOCKED : 0) |
           (decoded->is.attributes & repeats ? INSTRUCTION_REPEATED : 0);
}

static void find_relative_field(const ZydisDecodedInstruction *is, Instruction *instruction) {
    if (is->raw.imm[0].is_relative) {
        instruction->relative_offset = is->raw.imm[0].offset;
        instruction->relative_bytes = is->raw.imm[0].size / 8;
    } else if (has_relative_operand(is)) {
        instruction->relative_offset = is->raw.disp.offset;
        instruction->relative_bytes = is->raw.disp.size / 8;
    }
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        Instruction *instruction) {
    *instruction = (Instruction){
        .outline = invalid_outline(address),
        .effect = {.to = OPERAND_NONE, .first = OPERAND_NONE, .second = OPERAND_NONE}};
    Decoded decoded;
    if (!x86_64_decode(bytes, size, &decoded))
        return false;
    instruction->outline = outline_of(&decoded.is, address);
    instruction->flags = flags_of(&decoded);
    find_relative_field(&decoded.is, instruction);
    if (instruction->flags & INSTRUCTION_NO_OP)
        return true;

    for (unsigned i = 0; i < decoded.is.operand_count; i++)
        add_operand(&decoded, &decoded.operands[i], instruction);
    if (outline_is_call(&instruction->outline))
        instruction->writes = CALLER_SAVED;
    if (instruction->flags & INSTRUCTION_SYSTEM_CALL)
        instruction->writes |= 1u << REGISTER_RESULT;
    instruction->effect = x86_64_effect(&decoded, outline_end(&instruction->outline));
    x86_64_classify_arithmetic(&decoded, instruction);
    return true;
}
