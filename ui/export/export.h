/* Writes the kept samples in the formats of other tools. A failure to write shows in ferror(). */
#pragma once

#include "analyzer/selection.h"

#include <stdio.h>

typedef void Exporter(const Selection *selection, FILE *out);

/* A line `root;...;leaf SAMPLES` for each stack, as flame graph tools read. */
Exporter export_folded;
/* pprof's profile.proto, compressed with gzip. */
Exporter export_pprof;
/* Chrome's trace events, as Perfetto reads. */
Exporter export_trace;
/* One page that needs nothing else. */
Exporter export_html;
