// A condition is followed back through `not`, `and`, `or` and comparisons to the integers in it,
// and from a sum to its terms. So `0 <= i + 1 < n` bounds `i`.
#include "lang/knowledge.h"

enum { MAX_DEPTH = 16 };

static void narrow(Knowledge *known, int value, Interval to, int depth);

static void narrow_terms(Knowledge *known, int value, int depth) {
    const Code *code = known->types->code;
    const Instruction *sum = &code->instructions[value];
    const ValueType *type = &known->types->values[value];
    if (sum->opcode != IR_OPERATION || (sum->op != OP_add && sum->op != OP_subtract) ||
        type->stage != STAGE_VARYING || !kind_is_integer(type->kind))
        return;
    const Interval left = known->uses[sum->first_use], total = known->values[value];
    Interval right = known->uses[sum->first_use + 1];
    if (sum->op == OP_subtract) right = interval_negated(right);
    if (!interval_within(interval_sum(left, right), interval_of_dtype(kind_dtype(type->kind))))
        return; // it may have wrapped
    narrow(known, ir_operand(code, sum, 0), interval_sum(total, interval_negated(right)), depth);
    const Interval rest = interval_sum(total, interval_negated(left));
    narrow(known, ir_operand(code, sum, 1), sum->op == OP_add ? rest : interval_negated(rest),
           depth);
}

static void narrow(Knowledge *known, int value, Interval to, int depth) {
    const Interval before = known->values[value], after = interval_overlap(before, to);
    if (interval_is_empty(after)) known->is_reached = false;
    if (!known->is_reached || interval_within(before, to) || known->narrowed_count == MAX_NARROWED)
        return;
    known->narrowed[known->narrowed_count].value = value;
    known->narrowed[known->narrowed_count++].before = before;
    known->values[value] = after;
    if (depth < MAX_DEPTH) narrow_terms(known, value, depth + 1);
}

// An interval can leave out a number only at one of its ends.
static Interval without(Interval all, Interval other) {
    if (!interval_is_point(other)) return all;
    return (Interval){all.low + (all.low == other.low), all.high - (all.high == other.low)};
}

static void assume_equality(Knowledge *known, int a, int b, bool truth, int depth) {
    const Interval first = known->values[a], second = known->values[b];
    narrow(known, a, truth ? second : without(first, second), depth);
    narrow(known, b, truth ? first : without(second, first), depth);
}

// That a + gap <= b.
static void assume_order(Knowledge *known, int a, int b, int gap, int depth) {
    narrow(known, a, (Interval){-WIDE_LIMIT, known->values[b].high - gap}, depth);
    narrow(known, b, (Interval){known->values[a].low + gap, WIDE_LIMIT}, depth);
}

static void assume_comparison(Knowledge *known, const Instruction *test, bool truth, int depth) {
    const Code *code = known->types->code;
    const int a = ir_operand(code, test, 0), b = ir_operand(code, test, 1);
    if (test->op == OP_equal || test->op == OP_not_equal) {
        assume_equality(known, a, b, truth == (test->op == OP_equal), depth);
        return;
    }
    const bool a_is_less = truth == (test->op == OP_less || test->op == OP_less_equal);
    const bool is_strict = truth == (test->op == OP_less || test->op == OP_greater);
    assume_order(known, a_is_less ? a : b, a_is_less ? b : a, is_strict, depth);
}

static void assume(Knowledge *known, int value, bool truth, int depth);

// Where only one side of a choice can have this truth, that side was taken.
static void assume_choice(Knowledge *known, int phi, bool truth, int depth) {
    const Code *code = known->types->code;
    const int join = code->instructions[phi].link;
    if (code->instructions[join].opcode != IR_JOIN) return;
    const Instruction *branch = &code->instructions[code->instructions[join].opener];
    if (branch->opcode != IR_IF) return;
    int taken = NONE;
    EACH_JUMP(jump, code, join) {
        const Interval side = known->uses[ir_incoming(code, jump, phi)];
        if (interval_is_empty(side) ||
            !interval_within(interval_at(truth), interval_cast(side, BOOL)))
            continue;
        if (taken != NONE) return;
        taken = jump;
    }
    if (taken == NONE) return;
    assume(known, ir_operand(code, branch, 0), taken < branch->link, depth);
    assume(known, code->uses[ir_incoming(code, taken, phi)].value, truth, depth);
}

static void assume(Knowledge *known, int value, bool truth, int depth) {
    const Code *code = known->types->code;
    const Instruction *instruction = &code->instructions[value];
    const ValueType *type = &known->types->values[value];
    if (kind_is_inexact(type->kind) || depth == MAX_DEPTH) return;
    const Interval before = known->values[value], zero = interval_at(0);
    narrow(known, value, truth ? without(before, zero) : zero, depth);
    if (!known->is_reached || interval_is_point(before) || type->stage != STAGE_VARYING) return;
    if (instruction->opcode == IR_PHI) assume_choice(known, value, truth, depth + 1);
    if ((instruction->opcode != IR_OPERATION && instruction->opcode != IR_CAST) ||
        kind_dtype(type->kind) != BOOL)
        return;
    const Op op = type->op;
    const bool holds_for_both = truth ? op == OP_bitwise_and || op == OP_logical_and
                                      : op == OP_bitwise_or || op == OP_logical_or;
    if (types_compares_integers(known->types, instruction))
        assume_comparison(known, instruction, truth, depth + 1);
    else if (op == OP_logical_not || op == OP_invert)
        assume(known, ir_operand(code, instruction, 0), !truth, depth + 1);
    else if (op == OP_positive || holds_for_both)
        for (int k = 0; k < instruction->use_count; k++)
            assume(known, ir_operand(code, instruction, k), truth, depth + 1);
}

void knowledge_assume(Knowledge *known, int value, bool truth) {
    if (known->is_reached) assume(known, value, truth, 0);
}

void knowledge_forget(Knowledge *known, int count) {
    while (known->narrowed_count > count) {
        known->narrowed_count--;
        known->values[known->narrowed[known->narrowed_count].value] =
            known->narrowed[known->narrowed_count].before;
    }
}
