/* Messages from any thread of any process to the collector, in an area of shared memory.
 *
 * Each message has a slot of its own. So sending takes no lock, is safe in a signal handler, and
 * never waits; and a sender that is stopped or killed halfway holds up nobody. The collector puts
 * the messages in order by their times. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { SLOT_FREE, SLOT_BUSY, SLOT_READY } SlotState;

/* Slots of one size. Offsets count from the start of the Mailbox. */
typedef struct {
    alignas(64) _Atomic uint64_t cursor; /* the collector rewinds it, so few pages are touched */
    uint64_t slot_bytes, slot_count;
    uint64_t states_offset, slots_offset;
} Tray;

enum { TRAY_COUNT = 3 };

/* The last member of its area. Trays come in order of rising slot size, and may be empty. */
typedef struct {
    Tray trays[TRAY_COUNT];
} Mailbox;

/* The start of every message. */
typedef struct {
    uint64_t time_ns;
    int32_t pid, tid;
    uint32_t kind;
    uint32_t size;         /* with this header */
    uint64_t state_offset; /* of its slot; for the sender */
} Message;

/* A message of `size` bytes from this thread at this time, to be filled in and sent; null if there
 * is no room. */
void *mailbox_claim(Mailbox *mailbox, uint32_t kind, size_t size);
void mailbox_send(Mailbox *mailbox, Message *message);
/* Whether half of the smallest slots are taken: what can be left unsaid should be. */
bool mailbox_is_crowded(Mailbox *mailbox);
