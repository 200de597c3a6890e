/* What the two forms of `annotate` share. */
#pragma once

#include "analyzer/code/source_text.h"
#include "analyzer/costs.h"

typedef struct {
    const Selection *selection;
    const bool *matches; /* by Function: whether it was asked for */
    CostLayout layout;
    Table *table;
    SourceTexts *texts;
    /* People read the rows in the order of the code, so rows that only guide the eye make sense. */
    bool is_listing;
    bool may_elide; /* and they did not ask for all of it */
} Annotation;

/* Each adds the columns and the rows. */
void annotate_source(const Annotation *annotation);
void annotate_assembly(const Annotation *annotation);

/* These are the last cells of a row. People see none where there is no cost. */
void annotation_put_costs(const Annotation *annotation, const Costs *costs, uint32_t key);
