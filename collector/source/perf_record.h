/* Decodes the kernel's perf_event records, from a ring or from a perf.data file. */
#pragma once

#include <linux/perf_event.h>

#include "collector/source/raw.h"

/* `bytes` is one whole record, 8-byte aligned, of the event that `attr` describes. Gives false for
 * a malformed record or a type that ptu has no use for. The caller sets `sample.event`. */
bool perf_record_decode(const struct perf_event_attr *attr, const void *bytes, size_t size,
                        RawRecord *record);

/* Only the record's time and event id (each 0 if it has none), at less cost. */
void perf_record_peek(const struct perf_event_attr *attr, const void *bytes, size_t size,
                      uint64_t *time_ns, uint64_t *id);
