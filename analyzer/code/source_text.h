/* The text of the source files that an experiment names, as it is on this machine now. */
#pragma once

#include "analyzer/selection.h"

typedef struct SourceTexts SourceTexts;

/* Adds a note to `table` for each file asked for that is missing or has changed. */
SourceTexts *source_texts_new(const Selection *selection, Table *table);
void source_texts_free(SourceTexts *texts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceTexts, source_texts_free)

/* `file` is the string of its path. 0 lines if it was not found. */
uint32_t source_texts_line_count(SourceTexts *texts, Id file);
/* Where the file was found, or null. */
const char *source_texts_path(SourceTexts *texts, Id file);
/* Without its line end; null if there is no such line. */
const char *source_texts_line(SourceTexts *texts, Id file, uint32_t line);
