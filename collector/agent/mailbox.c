#include "collector/agent/mailbox.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "collector/agent/agent.h"

static _Atomic uint8_t *state_at(Mailbox *mailbox, uint64_t offset) {
    return (_Atomic uint8_t *)mailbox + offset;
}

static Message *claim_slot(Mailbox *mailbox, Tray *tray) {
    for (uint64_t slot; (slot = tray->cursor++) < tray->slot_count;) {
        uint8_t expected = SLOT_FREE;
        uint64_t state_offset = tray->states_offset + slot;
        if (atomic_compare_exchange_strong(state_at(mailbox, state_offset), &expected, SLOT_BUSY)) {
            Message *message =
                (void *)((char *)mailbox + tray->slots_offset + slot * tray->slot_bytes);
            message->state_offset = state_offset;
            return message;
        }
    }
    return nullptr;
}

void *mailbox_claim(Mailbox *mailbox, uint32_t kind, size_t size) {
    for (Tray *tray = mailbox->trays; tray < mailbox->trays + TRAY_COUNT; tray++) {
        Message *message = size <= tray->slot_bytes ? claim_slot(mailbox, tray) : nullptr;
        if (!message)
            continue;
        message->time_ns = clock_now_ns();
        message->pid = getpid();
        message->tid = (int32_t)syscall(SYS_gettid);
        message->kind = kind;
        message->size = size;
        return message;
    }
    return nullptr;
}

void mailbox_send(Mailbox *mailbox, Message *message) {
    *state_at(mailbox, message->state_offset) = SLOT_READY;
}

bool mailbox_is_crowded(Mailbox *mailbox) {
    return mailbox->trays[0].cursor > mailbox->trays[0].slot_count / 2;
}
