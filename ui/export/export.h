/* Writes the kept samples in the formats of other tools. A failure to write shows in ferror(). */
#pragma once

#include "analyzer/selection.h"

#include <stdio.h>

typedef bool Exporter(const Selection *selection, FILE *out, GError **error);

/* A line `root;...;leaf SAMPLES` for each stack, as flame graph tools read. */
Exporter export_folded;
/* pprof's profile.proto, compressed with gzip. */
Exporter export_pprof __attribute__((weak));
/* Chrome's trace events, as Perfetto reads. */
Exporter export_trace __attribute__((weak));
/* One page that needs nothing else. */
Exporter export_html __attribute__((weak));
