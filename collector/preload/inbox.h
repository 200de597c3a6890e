/* The collector's end of a Mailbox: a queue of its messages, in order of time, read in place. */
#pragma once

#include <glib.h>

#include "collector/agent/mailbox.h"

typedef struct {
    uint64_t slot_bytes, slot_count; /* multiples of 64 */
} TrayShape;

typedef struct Inbox Inbox;

/* The room that a mailbox needs beyond its own struct. */
size_t inbox_room_bytes(const TrayShape shapes[TRAY_COUNT]);
/* Lays out `mailbox`, which is all zeros. */
Inbox *inbox_new(Mailbox *mailbox, const TrayShape shapes[TRAY_COUNT]);
void inbox_free(Inbox *inbox);

/* A queued message. `header` is a copy that the program cannot change, whose size fits the slot. */
typedef struct {
    Message header;
    const void *whole;
} Letter;

/* Queues what has been sent. */
void inbox_collect(Inbox *inbox);
/* The letter `place` steps behind the oldest, or null. Valid until the next inbox_collect(). */
const Letter *inbox_peek(const Inbox *inbox, size_t place);
/* Takes the oldest letter off the queue, unless it is later than `until_ns`. */
bool inbox_take(Inbox *inbox, uint64_t until_ns, Letter *letter);
/* Gives the slot of a letter that was taken back to the senders. */
void inbox_release(Inbox *inbox, const Letter *letter);
