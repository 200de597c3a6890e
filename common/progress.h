/* One line on a terminal that shows how far long work has come. It appears only when standard
 * error is a terminal and the work has taken a noticeable time. Start from `Progress p = {0}`. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t next_ns;
    bool shown;
} Progress;

/* `what` is ptu's own text, such as "naming code". Cheap enough to call for every item. */
void progress_update(Progress *progress, const char *what, uint64_t done, uint64_t total);
/* Removes the line. */
void progress_clear(Progress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_clear)
