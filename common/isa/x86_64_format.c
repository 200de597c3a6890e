#include "common/isa/x86_64_decode.h"

#include <stdio.h>
#include <string.h>

/* Where Zydis, in AT&T syntax too, has another name than people know from compilers. */
static const char *const gnu_names[][2] = {
    {"jz", "je"},       {"jnz", "jne"},       {"jnle", "jg"},   {"jnl", "jge"},
    {"jnbe", "ja"},     {"jnb", "jae"},       {"setz", "sete"}, {"setnz", "setne"},
    {"cmovz", "cmove"}, {"cmovnz", "cmovne"}, {"cdqe", "cltq"}, {"cdq", "cltd"},
    {"cqo", "cqto"},    {"movsxd", "movslq"},
};

/* Also takes off the size letter that Zydis adds to vector instructions, as in `movsdq`. */
static void use_gnu_name(const Decoded *decoded, char *text) {
    const char *name = ZydisMnemonicGetString(decoded->is.mnemonic), *better = nullptr;
    if (strstr(text, "mm") && !strstr(name, "cvt"))
        better = name;
    for (size_t i = 0; i < sizeof gnu_names / sizeof *gnu_names; i++)
        better = strcmp(name, gnu_names[i][0]) == 0 ? gnu_names[i][1] : better;
    char *start = better ? strstr(text, name) : nullptr;
    if (!start)
        return;
    char rest[INSTRUCTION_TEXT_BYTES];
    snprintf(rest, sizeof rest, "%s", start + strcspn(start, " "));
    snprintf(start, INSTRUCTION_TEXT_BYTES - (start - text), "%s%s", better, rest);
}

void instruction_format(const uint8_t *bytes, size_t size, uint64_t address,
                        char text[INSTRUCTION_TEXT_BYTES]) {
    static const struct {
        ZydisFormatterProperty name;
        ZyanUPointer value;
    } style[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
    };
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    for (size_t i = 0; i < sizeof style / sizeof *style; i++)
        ZydisFormatterSetProperty(&formatter, style[i].name, style[i].value);
    Decoded decoded;
    if (x86_64_decode(bytes, size, &decoded) &&
        ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded.is, decoded.operands,
                                                     decoded.is.operand_count_visible, text,
                                                     INSTRUCTION_TEXT_BYTES, address, nullptr)))
        use_gnu_name(&decoded, text);
    else
        snprintf(text, INSTRUCTION_TEXT_BYTES, "(bad)");
}
