/* The `findings` view, and what its families share. */
#include "analyzer/findings/findings.h"

#include "analyzer/view.h"
#include "common/arithmetic.h"

enum { LEAST_SAMPLES = 100, LEAST_SAMPLES_A_FINDING = 8 };

bool findings_notable(const Findings *findings, uint64_t ns, double percent) {
    const Cost *total = findings->selection->total;
    return ns >= findings->active_ns * percent / 100 &&
           ns >= total->weight / total->samples * LEAST_SAMPLES_A_FINDING;
}

void findings_add(Findings *findings, Finding finding) {
    g_array_append_val(findings->found, finding);
}

Target findings_at_site(const Findings *findings, Id site, const char *view) {
    const Site *place = &findings->experiment->sites.at[site];
    return (Target){
        .function = place->function, .file = place->file, .line = place->line, .view = view};
}

uint64_t findings_discount_preemption(const Findings *findings, uint64_t barrier_ns) {
    uint64_t all_ns = ledger_reasons_ns(findings->ledger, reason_is_barrier),
             preempted_ns = findings->ledger->state_ns[STATE_PREEMPTED];
    return part_of(barrier_ns, all_ns - MIN(preempted_ns, all_ns), all_ns);
}

static void search(Findings *findings) {
    find_data_problems(findings);
    find_code_problems(findings);
    if (!findings->selection->is_time)
        return;
    find_lock_contention(findings);
    find_region_problems(findings);
    find_team_problems(findings);
    find_slow_rank(findings);
    find_serial_code(findings);
    find_scheduling_problems(findings);
}

static Cell sentence_cell(const Findings *findings, const char *text) {
    return cell_text(SENTENCE(findings, "%c%s", g_ascii_toupper(*text), text + 1));
}

static void add_rows(const Findings *findings) {
    const Finding *first = (const Finding *)(void *)findings->found->data;
    double whole_ns = findings->active_ns;
    for (unsigned i = 0; i < findings->found->len; i++)
        whole_ns += first[i].idle ? first[i].ns : 0;
    for (unsigned i = 0; i < findings->found->len; i++) {
        const Finding *finding = &first[i];
        const Target *target = &finding->target;
        table_add_row(findings->table)->target = *target;
        table_put(findings->table, cell_inked(cell_text(finding->kind), INK_WARNING),
                  cell_if(target->function, cell_name(profile_function_name(
                                                findings->selection->profile, target->function))),
                  cell_path(experiment_text(findings->experiment, target->file)),
                  cell_line(target->line), cell_share(MIN(finding->ns, whole_ns), whole_ns),
                  sentence_cell(findings, finding->evidence),
                  sentence_cell(findings, finding->advice));
    }
}

static Table *build_findings(const Selection *selection, GError **) {
    static const Column columns[] = {
        {"kind", "Kind", COLUMN_KEY},
        {"function", "Function", COLUMN_KEY},
        {"file", "Line", COLUMN_KEY},
        {"line", "", COLUMN_KEY | COLUMN_JOINED},
        {"percent", "At stake", COLUMN_LEADING},
        {"evidence", "Why", COLUMN_BELOW},
        {"advice", "Fix", COLUMN_BELOW},
    };
    Table *table = table_new();
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table->sort = "percent";
    table->empty = "No findings.";
    if (selection->total->samples < LEAST_SAMPLES) {
        table_note(table, "Findings need at least %d samples: run for longer, or raise -F.",
                   LEAST_SAMPLES);
        return table;
    }
    g_autoptr(Ledger) ledger = ledger_new(selection);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Finding));
    Findings findings = {selection, selection->experiment, ledger, ledger_active_ns(ledger), found,
                         table};
    search(&findings);
    add_rows(&findings);
    return table;
}

const View findings_view = {
    .name = "findings",
    .summary = "what holds the program back, where, and what to do about it",
    .build = build_findings,
};
