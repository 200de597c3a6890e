#include "collector/preload/inbox.h"

#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"

struct Inbox {
    Mailbox *mailbox;
    Mailbox layout; /* out of the program's reach */
    GArray *letters;
    size_t taken; /* letters before this place are gone */
};

static size_t lay_out(Mailbox *mailbox, const TrayShape shapes[TRAY_COUNT]) {
    size_t offset = sizeof *mailbox;
    for (int i = 0; i < TRAY_COUNT; i++) {
        mailbox->trays[i] = (Tray){.slot_bytes = shapes[i].slot_bytes,
                                   .slot_count = shapes[i].slot_count,
                                   .states_offset = offset,
                                   .slots_offset = offset + shapes[i].slot_count};
        offset += shapes[i].slot_count * (1 + shapes[i].slot_bytes);
    }
    return offset;
}

size_t inbox_room_bytes(const TrayShape shapes[TRAY_COUNT]) {
    Mailbox mailbox;
    return lay_out(&mailbox, shapes) - sizeof mailbox;
}

Inbox *inbox_new(Mailbox *mailbox, const TrayShape shapes[TRAY_COUNT]) {
    Inbox *inbox = g_aligned_alloc0(1, sizeof *inbox, alignof(Inbox));
    inbox->mailbox = mailbox;
    inbox->letters = g_array_new(false, false, sizeof(Letter));
    lay_out(mailbox, shapes);
    lay_out(&inbox->layout, shapes);
    return inbox;
}

void inbox_free(Inbox *inbox) {
    if (!inbox)
        return;
    g_array_unref(inbox->letters);
    g_aligned_free(inbox);
}

static void collect_tray(Inbox *inbox, const Tray *tray) {
    uint8_t *base = (uint8_t *)inbox->mailbox;
    uint8_t *states = base + tray->states_offset, *end = states + tray->slot_count;
    for (uint8_t *state = states; (state = memchr(state, SLOT_READY, end - state)); state++) {
        atomic_exchange((_Atomic uint8_t *)state, SLOT_BUSY);
        Letter letter = {.whole = base + tray->slots_offset + (state - states) * tray->slot_bytes};
        memcpy(&letter.header, letter.whole, sizeof letter.header);
        letter.header.size = MIN(letter.header.size, tray->slot_bytes);
        letter.header.state_offset = state - base;
        g_array_append_val(inbox->letters, letter);
    }
}

static int compare_times(const void *left, const void *right) {
    uint64_t a = ((const Letter *)left)->header.time_ns,
             b = ((const Letter *)right)->header.time_ns;
    return ORDER(a, b);
}

void inbox_collect(Inbox *inbox) {
    size_t count = inbox->letters->len;
    for (int i = 0; i < TRAY_COUNT; i++) {
        collect_tray(inbox, &inbox->layout.trays[i]);
        inbox->mailbox->trays[i].cursor = 0;
    }
    if (inbox->letters->len == count)
        return;
    g_array_remove_range(inbox->letters, 0, inbox->taken);
    inbox->taken = 0;
    g_array_sort(inbox->letters, compare_times);
}

const Letter *inbox_peek(const Inbox *inbox, size_t place) {
    place += inbox->taken;
    return place < inbox->letters->len ? &g_array_index(inbox->letters, Letter, place) : nullptr;
}

bool inbox_take(Inbox *inbox, uint64_t until_ns, Letter *letter) {
    const Letter *oldest = inbox_peek(inbox, 0);
    if (!oldest || oldest->header.time_ns > until_ns)
        return false;
    *letter = *oldest;
    inbox->taken++;
    return true;
}

void inbox_release(Inbox *inbox, const Letter *letter) {
    _Atomic uint8_t *state = (_Atomic uint8_t *)inbox->mailbox + letter->header.state_offset;
    atomic_store_explicit(state, SLOT_FREE, memory_order_release);
}
