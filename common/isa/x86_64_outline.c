/* Outlines. Whole functions are scanned while the program runs, so the hundred or so opcodes that
 * make up nearly all compiled code are measured here, and only the rest by Zydis. */
#include "common/isa/x86_64_decode.h"

#include <string.h>

/* What follows each opcode:
 *   -  nothing      m  a ModRM byte      l  the same, which must name memory
 *   1  a byte       b  ModRM, a byte     B  the same, with register field 0
 *   4  four bytes   z  ModRM, four bytes Z  the same, with register field 0
 *   v  four or eight bytes               f  ModRM, whose register field must be 0, 1 or 6
 *   j  J  a branch of one byte, of four  g  G  a jump of one byte, of four
 *   c  a call       r  a return          x  a second opcode byte          .  ask Zydis */
static const char first_shapes[] = "mmmm14..mmmm14.x"
                                   "mmmm14..mmmm14.."
                                   "mmmm14..mmmm14.."
                                   "mmmm14..mmmm14.."
                                   "................"
                                   "----------------"
                                   "...m....4z1b...."
                                   "jjjjjjjjjjjjjjjj"
                                   "bz.bmmmmmmmm.l.."
                                   "----------......"
                                   "........14......"
                                   "11111111vvvvvvvv"
                                   "bb.r..BZ.-......"
                                   "mmmm............"
                                   "........cG.g...."
                                   "...............f";
static const char second_shapes[] = "................"
                                    "mm.............m"
                                    "........mm......"
                                    "................"
                                    "mmmmmmmmmmmmmmmm"
                                    ".......m........"
                                    "................"
                                    "................"
                                    "JJJJJJJJJJJJJJJJ"
                                    "mmmmmmmmmmmmmmmm"
                                    "...m...........m"
                                    "......mm......mm"
                                    "................"
                                    "................"
                                    "................"
                                    "................";

/* The ModRM byte at `bytes`, with its index byte and displacement. */
static unsigned operand_length(const uint8_t *bytes) {
    static const uint8_t displacement_bytes[] = {0, 1, 4, 0};
    unsigned mode = bytes[0] >> 6;
    bool indexed = mode != 3 && (bytes[0] & 7) == 4;
    bool baseless = mode == 0 && (bytes[indexed] & 7) == 5;
    return 1 + indexed + (baseless ? 4 : displacement_bytes[mode]);
}

/* Of what follows the opcode, or -1. */
static int tail_length(char shape, const uint8_t *tail, bool is_wide) {
    unsigned field = tail[0] >> 3 & 7;
    if (((shape == 'B' || shape == 'Z') && field) || (shape == 'l' && tail[0] >= 0xc0) ||
        (shape == 'f' && field > 1 && field != 6))
        return -1;
    switch (shape) {
    case '-':
    case 'r':
        return 0;
    case '1':
    case 'j':
    case 'g':
        return 1;
    case '4':
    case 'J':
    case 'G':
    case 'c':
        return 4;
    case 'v':
        return is_wide ? 8 : 4;
    case 'm':
    case 'l':
    case 'f':
        return operand_length(tail);
    case 'b':
    case 'B':
        return operand_length(tail) + 1;
    case 'z':
    case 'Z':
        return operand_length(tail) + 4;
    default:
        return -1;
    }
}

static Flow flow_of_shape(char shape) {
    return shape == 'j' || shape == 'J'   ? FLOW_BRANCH
           : shape == 'g' || shape == 'G' ? FLOW_JUMP
           : shape == 'c'                 ? FLOW_CALL
           : shape == 'r'                 ? FLOW_RETURN
                                          : FLOW_NEXT;
}

/* Reads no more than MAX_INSTRUCTION_BYTES. */
static bool decode_common(const uint8_t *bytes, uint64_t address, Outline *outline) {
    bool has_rex = (bytes[0] & 0xf0) == 0x40;
    const uint8_t *at = bytes + has_rex;
    char shape = first_shapes[*at++];
    if (shape == 'x')
        shape = second_shapes[*at++];
    int tail = tail_length(shape, at, has_rex && bytes[0] & 8);
    if (tail < 0)
        return false;
    *outline = (Outline){address, .length = at - bytes + tail, .flow = flow_of_shape(shape)};
    if (outline->flow != FLOW_NEXT && tail) {
        int32_t distance;
        memcpy(&distance, at, sizeof distance);
        outline->target = outline_end(outline) + (tail == 1 ? (int8_t)*at : distance);
    }
    return true;
}

bool outline_decode(const uint8_t *bytes, size_t size, uint64_t address, Outline *outline) {
    if (size >= MAX_INSTRUCTION_BYTES && decode_common(bytes, address, outline))
        return true;
    return x86_64_decode_outline(bytes, size, address, outline);
}
