#include "common/flow/induction.h"

/* A variable may follow from another, as last turn's copy of a counter does; each pass over the
 * formulas settles one more link of such a chain. */
enum { PASSES = 3, MAX_EVALUATED = 64 };

typedef struct {
    Turn *turn;
    Formulas *formulas;
    FormulaId *steps; /* by formula, of those that the turn made */
    uint32_t count;
    GHashTable *stored; /* the addresses that the loop writes to */
} Stepper;

static FormulaId step_of_sum(const Stepper *stepper, FormulaId id) {
    if (id == FORMULA_UNKNOWN)
        return FORMULA_UNKNOWN;
    const Formula *sum = formula_at(stepper->formulas, id);
    FormulaId step = FORMULA_ZERO;
    for (uint32_t i = 0; i < sum->term_count; i++)
        step = formula_add(stepper->formulas, step, stepper->steps[sum->terms[i].symbol],
                           sum->terms[i].factor);
    return step;
}

static FormulaId step_of_place(const Stepper *stepper, FormulaId start, const Place *place) {
    if (!place->written)
        return FORMULA_ZERO;
    FormulaId gain = formula_add(stepper->formulas, place->end, start, -UINT64_C(1));
    if (step_of_sum(stepper, gain) == FORMULA_ZERO)
        return gain;
    return step_of_sum(stepper, place->end);
}

static FormulaId step_of(const Stepper *stepper, FormulaId id) {
    const Formula *formula = formula_at(stepper->formulas, id);
    const FormulaId *steps = stepper->steps;
    switch (formula->kind) {
    case FORMULA_START:
        return step_of_place(stepper, id, turn_place(stepper->turn, formula->left));
    case FORMULA_PRODUCT:
        if (steps[formula->left] == FORMULA_ZERO)
            return formula_multiply(stepper->formulas, formula->left, steps[formula->right]);
        return steps[formula->right] == FORMULA_ZERO
                   ? formula_multiply(stepper->formulas, formula->right, steps[formula->left])
                   : FORMULA_UNKNOWN;
    case FORMULA_LOAD:
    case FORMULA_OPAQUE: {
        bool may_change = formula->kind == FORMULA_LOAD &&
                          (stepper->turn->has_call ||
                           g_hash_table_contains(stepper->stored, GUINT_TO_POINTER(formula->left)));
        return steps[formula->left] == FORMULA_ZERO && !may_change ? FORMULA_ZERO : FORMULA_UNKNOWN;
    }
    default:
        return step_of_sum(stepper, id);
    }
}

static void find_streams(Induction *induction, const Stepper *stepper) {
    const Turn *turn = induction->turn;
    induction->streams = g_new(Stream, turn->accesses->len);
    induction->fixed_stores = g_new(TurnAccess, turn->accesses->len);
    for (guint i = 0; i < turn->accesses->len; i++) {
        const TurnAccess *access = &g_array_index(turn->accesses, TurnAccess, i);
        if (stepper->steps[access->address] > FORMULA_ZERO)
            induction->streams[induction->stream_count++] =
                (Stream){*access, stepper->steps[access->address]};
        else if (stepper->steps[access->address] == FORMULA_ZERO &&
                 (access->access.flags & (ACCESS_WRITE | ACCESS_SEGMENT)) == ACCESS_WRITE)
            induction->fixed_stores[induction->fixed_store_count++] = *access;
    }
    for (FormulaId id = FORMULA_ZERO; id < stepper->count; id++)
        if (formula_at(turn->formulas, id)->kind == FORMULA_START &&
            formula_is_constant(turn->formulas, stepper->steps[id]))
            induction->counter_step =
                common_divisor(induction->counter_step,
                               magnitude(formula_at(turn->formulas, stepper->steps[id])->constant));
}

Induction *induction_new(const FlowGraph *graph, const LoopNest *nest, uint32_t loop) {
    Turn *turn = turn_new(graph, nest, loop);
    if (!turn)
        return nullptr;
    uint32_t count = formulas_count(turn->formulas);
    g_autofree FormulaId *steps = g_new0(FormulaId, count);
    g_autoptr(GHashTable) stored = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < turn->accesses->len; i++) {
        const TurnAccess *access = &g_array_index(turn->accesses, TurnAccess, i);
        if (access->access.flags & ACCESS_WRITE)
            g_hash_table_add(stored, GUINT_TO_POINTER(access->address));
    }
    Stepper stepper = {turn, turn->formulas, steps, count, stored};
    for (int pass = 0; pass < PASSES; pass++)
        for (FormulaId id = FORMULA_ZERO; id < count; id++)
            if (steps[id] == FORMULA_UNKNOWN)
                steps[id] = step_of(&stepper, id);

    Induction *induction = g_new0(Induction, 1);
    induction->turn = turn;
    find_streams(induction, &stepper);
    return induction;
}

void induction_free(Induction *induction) {
    if (!induction)
        return;
    turn_free(induction->turn);
    g_free(induction->streams);
    g_free(induction->fixed_stores);
    g_free(induction);
}

typedef struct {
    const Turn *turn;
    const ThreadState *state;
    unsigned budget;
    bool failed;
} Evaluator;

static uint64_t evaluate(Evaluator *evaluator, FormulaId id);

/* The loop may use a place for other things in between; then its value comes from its source. */
static uint64_t evaluate_start(Evaluator *evaluator, const Formula *start) {
    const Place *place = turn_place(evaluator->turn, start->left);
    const ThreadState *state = evaluator->state;
    uint64_t value = 0;
    if (place->written)
        value = evaluate(evaluator, place->end);
    else if (start->left == REGISTER_PC)
        value = state->bias;
    else if (start->left >= REGISTER_COUNT)
        evaluator->failed |= !state->read(state->context, &place->slot, &value);
    else if (registers_has(state->registers, start->left))
        value = state->registers->value[start->left];
    else
        evaluator->failed = true;
    return start->right == 4 ? (uint64_t)(int32_t)value : value;
}

static uint64_t evaluate(Evaluator *evaluator, FormulaId id) {
    const Formula *formula = formula_at(evaluator->turn->formulas, id);
    evaluator->failed |= id == FORMULA_UNKNOWN || formula->kind == FORMULA_LOAD ||
                         formula->kind == FORMULA_OPAQUE || !evaluator->budget--;
    if (evaluator->failed)
        return 0;
    if (formula->kind == FORMULA_START)
        return evaluate_start(evaluator, formula);
    if (formula->kind == FORMULA_PRODUCT)
        return evaluate(evaluator, formula->left) * evaluate(evaluator, formula->right);
    uint64_t sum = formula->constant;
    for (uint32_t i = 0; i < formula->term_count; i++)
        sum += formula->terms[i].factor * evaluate(evaluator, formula->terms[i].symbol);
    return sum;
}

bool induction_evaluate(const Induction *induction, FormulaId formula, const ThreadState *state,
                        int64_t *value) {
    Evaluator evaluator = {induction->turn, state, .budget = MAX_EVALUATED};
    *value = (int64_t)evaluate(&evaluator, formula);
    return !evaluator.failed;
}
