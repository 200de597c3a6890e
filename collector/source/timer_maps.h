/* Keeps the recorder's mappings true without the kernel's records of them.
 *
 * Code stays mapped until dlclose, exec or exit, and before each of those the agent sends the
 * mappings if a sample has been taken. So a sample's code is in the next list that its process
 * sends; or, if it has sent none yet, in /proc now. */
#pragma once

#include "collector/preload/inbox.h"
#include "collector/recorder.h"

/* What is known of one process. Starts as zeros. */
typedef struct {
    uint64_t good_until_ns; /* the recorder's mappings serve samples up to this time */
    uint64_t size_pages;    /* of its address space when /proc was read; 0 if code may have gone */
    uint64_t rest_until_ns; /* reading /proc again before then would cost too much */
    uint64_t missed_ns;     /* when it was found to be gone */
} TimerMaps;

/* Hands the recorder the mappings that `sample` needs. May collect more letters. */
void timer_maps_update(TimerMaps *maps, Recorder *recorder, Inbox *inbox, const RawRecord *sample);
/* Hands it what is new in a TIMER_MAPS. */
void timer_maps_add(Recorder *recorder, const Letter *letter, uint64_t time_ns);

/* A copy of the text of a TextMessage. */
char *timer_message_text(const Letter *letter);
