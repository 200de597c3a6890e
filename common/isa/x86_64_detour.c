#include "common/isa/detour.h"

#include <string.h>

enum {
    SHORT_BRANCH = 0x70, /* the low four bits are the condition */
    NEAR_BRANCH = 0x80,
    SHORT_JUMP = 0xeb,
    NEAR_JUMP = 0xe9,
    INDIRECT_TRANSFER = 0xff, /* the next byte says whether it is a call or a jump */
    TRANSFER_MASK = 0x38,
    TRANSFER_CALL = 0x10,
    TRANSFER_JUMP = 0x20,
    BREAKPOINT = 0xcc,
};

typedef struct {
    Detour *detour;
    const DetourRequest *request;
    bool failed;
} Encoder;

static void put(Encoder *encoder, const void *bytes, size_t size) {
    memcpy(encoder->detour->bytes + encoder->detour->size, bytes, size);
    encoder->detour->size += size;
}
#define PUT(encoder, ...) put(encoder, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static uint64_t here(const Encoder *encoder) {
    return encoder->request->to + encoder->detour->size;
}

static void write_distance(Encoder *encoder, uint8_t *field, uint64_t from, uint64_t to) {
    int32_t distance = (int32_t)(to - from);
    encoder->failed |= distance != (int64_t)(to - from);
    memcpy(field, &distance, sizeof distance);
}

/* Ends an instruction with the distance to `target`. */
static void put_distance(Encoder *encoder, uint64_t target) {
    uint8_t *field = encoder->detour->bytes + encoder->detour->size;
    encoder->detour->size += sizeof(int32_t);
    write_distance(encoder, field, here(encoder), target);
}

static void begin_step(Encoder *encoder, size_t origin, size_t stack_bytes) {
    Detour *detour = encoder->detour;
    detour->steps[detour->step_count++] = (DetourStep){detour->size, origin, stack_bytes};
}

/* What looks like a function may be part of one, jumped to with the red zone in use. */
static void put_count(Encoder *encoder) {
    begin_step(encoder, 0, 0);
    PUT(encoder, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp),%rsp */
    begin_step(encoder, 0, STACK_RED_ZONE_BYTES);
    PUT(encoder, 0x68); /* push $offset */
    put(encoder, &encoder->request->counter_offset, sizeof(uint32_t));
    begin_step(encoder, 0, STACK_RED_ZONE_BYTES + sizeof(uint64_t));
    PUT(encoder, 0xff, 0x15); /* call *slot(%rip) */
    put_distance(encoder, encoder->request->routine_slot);
    PUT(encoder, 0x48, 0x8d, 0xa4, 0x24, 0x88, 0, 0, 0); /* lea 136(%rsp),%rsp */
}

/* Gives where the copy begins. */
static uint8_t *put_copy(Encoder *encoder, const uint8_t *bytes, const Instruction *instruction) {
    uint8_t *copy = encoder->detour->bytes + encoder->detour->size;
    put(encoder, bytes, instruction->outline.length);
    if (instruction->relative_bytes == sizeof(int32_t)) {
        int32_t distance;
        memcpy(&distance, bytes + instruction->relative_offset, sizeof distance);
        write_distance(encoder, copy + instruction->relative_offset, here(encoder),
                       outline_end(&instruction->outline) + distance);
    } else {
        encoder->failed |= instruction->relative_bytes != 0;
    }
    return copy;
}

static void put_jump(Encoder *encoder, uint64_t target) {
    PUT(encoder, NEAR_JUMP);
    put_distance(encoder, target);
}

static void put_widened(Encoder *encoder, uint8_t opcode, uint64_t target) {
    if (opcode == SHORT_JUMP) {
        put_jump(encoder, target);
    } else if ((opcode & 0xf0) == SHORT_BRANCH) {
        PUT(encoder, 0x0f, NEAR_BRANCH | (opcode & 0x0f));
        put_distance(encoder, target);
    } else {
        encoder->failed = true; /* loop and jrcxz have no long form */
    }
}

/* The callee must find the original return address: exceptions are dispatched by it. */
static void put_call(Encoder *encoder, const uint8_t *bytes, const Instruction *call) {
    PUT(encoder, 0xff, 0x35, 0, 0, 0, 0); /* push literal(%rip) */
    uint8_t *field = encoder->detour->bytes + encoder->detour->size - sizeof(int32_t);
    uint64_t pushed = here(encoder), return_address = outline_end(&call->outline);
    begin_step(encoder, bytes - encoder->request->moved, sizeof return_address);
    if (call->outline.flow == FLOW_CALL) {
        put_jump(encoder, call->outline.target);
    } else {
        uint8_t *copy = put_copy(encoder, bytes, call);
        uint8_t *opcode = memchr(copy, INDIRECT_TRANSFER, call->outline.length - 1);
        encoder->failed |= !opcode || (opcode[1] & TRANSFER_MASK) != TRANSFER_CALL ||
                           (call->access_count > 1 && call->accesses[0].base == REGISTER_SP);
        if (opcode)
            opcode[1] ^= TRANSFER_CALL ^ TRANSFER_JUMP;
    }
    write_distance(encoder, field, pushed, here(encoder));
    put(encoder, &return_address, sizeof return_address);
}

bool detour_encode(const DetourRequest *request, Detour *detour) {
    Encoder encoder = {detour, request, false};
    detour->size = detour->step_count = 0;
    put_count(&encoder);
    Instruction next = {};
    for (size_t at = 0; at < request->moved_size; at += next.outline.length) {
        const uint8_t *bytes = request->moved + at;
        /* A system call is restarted, and a trap reported, by its address. */
        if (at >= DETOUR_JUMP_BYTES || outline_is_call(&next.outline) ||
            !instruction_decode(bytes, request->moved_size - at, request->from + at, &next) ||
            next.outline.flow == FLOW_STOP || next.flags & INSTRUCTION_SYSTEM_CALL)
            return false;
        begin_step(&encoder, at, 0);
        if (outline_is_call(&next.outline))
            put_call(&encoder, bytes, &next);
        else if (next.relative_bytes == 1)
            put_widened(&encoder, bytes[next.relative_offset - 1], next.outline.target);
        else
            put_copy(&encoder, bytes, &next);
    }
    if (next.outline.flow == FLOW_NEXT || next.outline.flow == FLOW_BRANCH) {
        begin_step(&encoder, request->moved_size, 0);
        put_jump(&encoder, request->from + request->moved_size);
    }
    detour->jump[0] = NEAR_JUMP;
    write_distance(&encoder, detour->jump + 1, request->from + DETOUR_JUMP_BYTES, request->to);
    return !encoder.failed;
}

bool detour_is_padding(const uint8_t *bytes, const Instruction *instruction) {
    return bytes[0] == BREAKPOINT ||
           (instruction->flags & (INSTRUCTION_NO_OP | INSTRUCTION_LANDING)) == INSTRUCTION_NO_OP;
}
