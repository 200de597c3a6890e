/* Finds the source loop that a machine loop came from. The branch that ends a turn usually has the
 * line of the `for` or `do`. Where it has not, the lines of the body and the loops within it tell
 * which of the source's loop statements is meant. */
#include "analyzer/code/routine.h"

typedef struct {
    Id site; /* 0 if no instruction of the loop has a line */
    uint32_t block;
    bool borrowed; /* an inner loop has the same, and the better right to it */
} Control;

typedef struct {
    Routine *routine;
    const LoopNest *nest;
    const Site *sites;
    const Statements *statements;
    Control *controls; /* by loop */
} Placer;

static bool leaves_loop(const Placer *placer, uint32_t block, uint32_t loop) {
    FOR_EACH_NEIGHBOUR (to, placer->routine->graph->successors, block)
        if (!loop_holds_block(placer->nest, loop, *to))
            return true;
    return false;
}

static bool ends_turn(const Placer *placer, uint32_t block, uint32_t loop) {
    FOR_EACH_NEIGHBOUR (to, placer->routine->graph->successors, block)
        if (*to == placer->nest->loops[loop].header)
            return true;
    return false;
}

/* A plain jump may have the line of where it goes, such as the start of an inner loop. */
static bool ends_in_test(const Placer *placer, uint32_t block) {
    return placer->routine->graph->blocks[block].flow == FLOW_BRANCH;
}

/* A direct inner loop that is placed at this very line, or 0. */
static uint32_t inner_loop_at(const Placer *placer, uint32_t loop, const Site *site) {
    FOR_EACH_INNER_LOOP (inner, placer->nest, loop) {
        const Site *other = &placer->routine->placements[inner].site;
        if (sites_share_frame(other, site) && other->line == site->line)
            return inner;
    }
    return 0;
}

static bool is_statement_line(const Placer *placer, const Site *site) {
    const Statement *statement = statement_at(placer->statements, site);
    return statement && statement->is.line == site->line;
}

static Id last_site_with_line(const Placer *placer, uint32_t block) {
    const Block *it = &placer->routine->graph->blocks[block];
    for (uint32_t i = it->end; i > it->first; i--)
        if (placer->sites[placer->routine->sites[i - 1]].line)
            return placer->routine->sites[i - 1];
    return 0;
}

/* Of equally good branches, one that is inlined less deeply, then the first in the source. */
static Control find_control(const Placer *placer, uint32_t loop) {
    Control best = {.block = placer->nest->loops[loop].header};
    int best_score = -1;
    FOR_EACH_OWN_BLOCK (block, placer->nest, loop) {
        Id id = last_site_with_line(placer, block);
        const Site *site = &placer->sites[id], *rival = &placer->sites[best.site];
        int score = 2 * leaves_loop(placer, block, loop) + ends_turn(placer, block, loop);
        if (score && ends_in_test(placer, block) && is_statement_line(placer, site))
            score += 4;
        bool earlier = sites_share_frame(site, rival)
                           ? site->line < rival->line
                           : site_in_frame(placer->routine->experiment, best.site, site) != 0;
        if (id && (score > best_score || (score == best_score && earlier))) {
            best = (Control){.site = id, .block = block};
            best_score = score;
        }
    }
    return best;
}

typedef struct {
    uint32_t first, last; /* lines */
    uint32_t inside, all; /* instructions */
} Spread;

static void spread_add(Spread *spread, uint32_t line) {
    spread->first = spread->inside++ ? MIN(spread->first, line) : line;
    spread->last = MAX(spread->last, line);
}

/* The loop's own instructions that lie in the frame of `like`, and in `statement` if given. */
static Spread own_spread(const Placer *placer, uint32_t loop, const Site *like,
                         const Statement *statement) {
    const Routine *routine = placer->routine;
    Spread spread = {};
    FOR_EACH_OWN_INSTRUCTION (i, routine, loop) {
        uint32_t line =
            placer->sites[site_in_frame(routine->experiment, routine->sites[i], like)].line;
        spread.all += line || placer->sites[routine->sites[i]].line;
        if (line &&
            (!statement || (line >= statement->is.first_line && line <= statement->is.last_line)))
            spread_add(&spread, line);
    }
    return spread;
}

/* The same of the loops directly within it. */
static Spread inner_spread(const Placer *placer, uint32_t loop, const Site *like) {
    Spread spread = {};
    FOR_EACH_INNER_LOOP (inner, placer->nest, loop) {
        const Site *site = &placer->routine->placements[inner].site;
        spread.all += site->line != 0;
        if (!sites_share_frame(site, like))
            site =
                &placer->sites[site_in_frame(placer->routine->experiment, site->inlined_at, like)];
        if (site->line)
            spread_add(&spread, site->line);
    }
    return spread;
}

static bool claimed_from_outside(const Placer *placer, uint32_t loop, const Site *site) {
    for (uint32_t outer = loop; (outer = placer->nest->loops[outer].parent);) {
        const Site *control = &placer->sites[placer->controls[outer].site];
        if (sites_share_frame(control, site) && control->line == site->line &&
            !placer->controls[outer].borrowed)
            return true;
    }
    return false;
}

/* The statement around `site` that this loop stands for, or null: a macro, an array expression or
 * a `goto` makes a loop too. */
static const Statement *find_statement(const Placer *placer, uint32_t loop, const Site *site) {
    Spread inner = inner_spread(placer, loop, site);
    const Statement *statement = statement_at(placer->statements, site), *outer;
    for (; statement; statement = outer) {
        outer = statement_around(placer->statements, site, statement);
        Site head = {site->function, site->file, statement->is.line, site->inlined_at};
        uint32_t rival = inner_loop_at(placer, loop, &head);
        if (rival ? statement->is.shared || leaves_loop(placer, placer->controls[rival].block, loop)
                  : head.line == site->line)
            return statement;
        if (rival ||
            (inner.inside && (inner.first < head.line || inner.last > statement->is.last_line)))
            continue;
        if (!statement->is.shared && claimed_from_outside(placer, loop, &head))
            return nullptr;
        if (inner.all)
            return statement;
        Spread own = own_spread(placer, loop, site, statement);
        if (outer && 4 * own.inside < 3 * own.all)
            continue;
        return own.first == own.last && statement->is.last_line - head.line > 2 ? nullptr
                                                                                : statement;
    }
    return nullptr;
}

/* A test such as `!queue.empty()` is inlined, and the loop belongs to the function that calls it.
 */
static bool belongs_further_out(const Placer *placer, uint32_t loop, const Site *site) {
    if (!site->inlined_at)
        return false;
    Spread inner = inner_spread(placer, loop, site);
    if (inner.inside < inner.all)
        return true;
    if (statement_at(placer->statements, site))
        return !find_statement(placer, loop, site) && inner_loop_at(placer, loop, site);
    const Site *caller = &placer->sites[site->inlined_at];
    if (is_statement_line(placer, caller) && !claimed_from_outside(placer, loop, caller))
        return true;
    Spread own = own_spread(placer, loop, site, nullptr);
    /* If the call is a loop's whole body, no instruction may be left to the caller. The file has no
     * loop at these lines, and a macro's would have only one. */
    const Statement *around = statement_at(placer->statements, caller);
    Site head = {caller->function, caller->file, around ? around->is.line : 0, caller->inlined_at};
    if (around && site->file == caller->file && own.first != own.last &&
        !claimed_from_outside(placer, loop, &head))
        return true;
    return 2 * own.inside < own.all;
}

static void place_loop(const Placer *placer, uint32_t loop) {
    const Experiment *experiment = placer->routine->experiment;
    Placement *placements = placer->routine->placements, *placement = &placements[loop];
    const Site *site = &placer->sites[placer->controls[loop].site];
    for (unsigned lifts = 0; lifts < MAX_LOOP_DEPTH && belongs_further_out(placer, loop, site);
         lifts++)
        site = &placer->sites[site->inlined_at];
    placement->site = *site;
    placement->statement = find_statement(placer, loop, site);
    if (placement->statement)
        placement->site.line = placement->statement->is.line;
    if (!site->line) {
        placement->site = (Site){.function = experiment->codes.at[placer->routine->code].function};
        return;
    }
    const Function *function = &experiment->functions.at[site->function];
    if (!placement->statement && function->flags & FUNCTION_OUTLINED && function->line &&
        !placer->nest->loops[loop].parent && inner_loop_at(placer, loop, site))
        placement->site.line = function->line;

    /* Compilers split a loop with a `continue` into two, and OpenMP adds one over the chunks. */
    FOR_EACH_INNER_LOOP (inner, placer->nest, loop)
        placements[inner].joined |= sites_share_frame(&placements[inner].site, site) &&
                                    placements[inner].site.line == placement->site.line &&
                                    ((placement->statement && placement->statement->is.shared) ||
                                     leaves_loop(placer, placer->controls[inner].block, loop));
}

void routine_place_loops(Routine *routine, const Statements *statements) {
    const LoopNest *nest = routine->nest;
    g_autofree Control *controls = g_new0(Control, nest->loop_count);
    Placer placer = {routine, nest, routine->experiment->sites.at, statements, controls};
    routine->placements = g_new0(Placement, nest->loop_count);
    for (uint32_t loop = 1; loop < nest->loop_count; loop++) {
        controls[loop] = find_control(&placer, loop);
        Control *outer = &controls[nest->loops[loop].parent];
        outer->borrowed |= outer->site == controls[loop].site;
        routine->placements[loop].counted_as =
            nest->loops[loop].depth > MAX_LOOP_DEPTH
                ? routine->placements[nest->loops[loop].parent].counted_as
                : loop;
    }
    for (uint32_t loop = nest->loop_count - 1; loop > 0; loop--)
        if (nest->loops[loop].depth > MAX_LOOP_DEPTH)
            routine->placements[loop].joined = true;
        else
            place_loop(&placer, loop);
}
