/* Findings: what holds a program back, where, and what to do. docs/findings.md has the rules. */
#pragma once

#include "analyzer/cell_format.h"
#include "analyzer/findings/ledger.h"

typedef struct {
    const char *kind;
    uint64_t ns; /* at stake; in the ranking event's unit where that is not time */
    /* The time is that of threads with nothing to do, so it is not yet part of the active time. */
    bool idle;
    Target target;
    const char *evidence, *advice; /* static, or from SENTENCE() */
} Finding;

typedef struct {
    const Selection *selection;
    const Experiment *experiment;
    const Ledger *ledger;
    uint64_t active_ns;
    GArray *found;
    Table *table; /* holds the text, and takes notes */
} Findings;

#define SENTENCE(findings, ...) table_printf((findings)->table, __VA_ARGS__)

/* Whether `ns` is at least this share of the active time, and more than a few samples' worth. */
bool findings_notable(const Findings *findings, uint64_t ns, double percent);
void findings_add(Findings *findings, Finding finding);

/* The place of a Site, with the view that shows the evidence. */
Target findings_at_site(const Findings *findings, Id site, const char *view);

/* Each adds the findings of one family. */
void find_data_problems(Findings *findings);
void find_code_problems(Findings *findings);
void find_lock_contention(Findings *findings);
void find_region_problems(Findings *findings);
void find_team_problems(Findings *findings);
void find_slow_rank(Findings *findings);
void find_serial_code(Findings *findings);
void find_scheduling_problems(Findings *findings);

/* The part of a wait at barriers that is not explained by a partner having lost its CPU. */
uint64_t findings_discount_preemption(const Findings *findings, uint64_t barrier_ns);
