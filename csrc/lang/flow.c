#include "lang/flow.h"

// Every operation is live, since it may fail. A PHI is live if something live uses it.
static bool find_live_uses(Code *code) {
    PY_FREED int *waiting = PyMem_Malloc((code->use_count + 1) * sizeof *waiting);
    if (!waiting) return PyErr_NoMemory();
    int count = 0;
    for (int use = 0; use < code->use_count; use++)
        if (code->instructions[code->uses[use].user].opcode != IR_JUMP) waiting[count++] = use;
    while (count) {
        Use *use = &code->uses[waiting[--count]];
        Instruction *used = &code->instructions[use->value];
        use->is_live = true;
        if (used->readers++ || used->opcode != IR_PHI) continue;
        EACH_JUMP(jump, code, used->link) waiting[count++] = ir_incoming(code, jump, use->value);
    }
    return true;
}

// A scan of a loop's body. For each value that is the PHI plus some terms, it finds their sum,
// which is the value's offset. Any other value's offset is empty.
typedef struct {
    const Code *code;
    int phi;
    Terms terms;
    Interval *offsets;
} Scan;

static const Interval SOME_TERM = {0, 1}; // which no other term cancels

static Interval term_at(const Scan *scan, int use) {
    return scan->terms.uses ? scan->terms.uses[use] : SOME_TERM;
}

static Interval total_at(const Scan *scan, int phi) {
    if (scan->terms.totals) return scan->terms.totals[phi];
    return scan->code->instructions[phi].change == CHANGE_SUM ? SOME_TERM : interval_at(0);
}

static Interval offset_of_use(const Scan *scan, int use) {
    const int value = scan->code->uses[use].value;
    return value < scan->phi ? INTERVAL_EMPTY : scan->offsets[value];
}

static Interval moved(Interval offset, Interval term) {
    return interval_is_empty(offset) || interval_is_empty(term) ? INTERVAL_EMPTY
                                                                : interval_sum(offset, term);
}

static Interval offset_of_operation(const Scan *scan, const Instruction *operation) {
    if (operation->op != OP_add && operation->op != OP_subtract) return INTERVAL_EMPTY;
    const int left = operation->first_use, right = left + 1;
    const Interval offset = offset_of_use(scan, left), term = term_at(scan, right);
    if (operation->op == OP_subtract) return moved(offset, interval_negated(term));
    if (!interval_is_empty(offset)) return moved(offset, term);
    return moved(offset_of_use(scan, right), term_at(scan, left));
}

// Over the jumps to a PHI that lie after `start`.
static Interval offset_of_paths(const Scan *scan, int phi, int start, Interval hull) {
    EACH_JUMP(jump, scan->code, scan->code->instructions[phi].link) {
        const int use = ir_incoming(scan->code, jump, phi);
        if (jump < start || interval_is_empty(term_at(scan, use))) continue;
        const Interval offset = offset_of_use(scan, use);
        if (interval_is_empty(offset)) return offset;
        hull = interval_hull(hull, offset);
    }
    return hull;
}

static Interval offset_of(const Scan *scan, int value) {
    const Instruction *instruction = &scan->code->instructions[value];
    if (instruction->opcode == IR_OPERATION) return offset_of_operation(scan, instruction);
    if (instruction->opcode != IR_PHI || !instruction->readers) return INTERVAL_EMPTY;
    const int target = instruction->link;
    if (scan->code->instructions[target].opcode == IR_JOIN)
        return offset_of_paths(scan, value, 0, INTERVAL_EMPTY);
    if (target < scan->phi || instruction->change == CHANGE_ANY) return INTERVAL_EMPTY;
    return moved(offset_of_use(scan, ir_incoming(scan->code, target - 1, value)),
                 total_at(scan, value));
}

bool flow_drift(const Code *code, int phi, Terms terms, Interval *offsets, Interval *drift) {
    const Scan scan = {code, phi, terms, offsets};
    const int loop = code->instructions[phi].link;
    offsets[phi] = interval_at(0);
    for (int value = phi + 1; value < code->instructions[loop].link; value++)
        offsets[value] = offset_of(&scan, value);
    *drift = offset_of_paths(&scan, phi, loop, interval_at(0));
    return !interval_is_empty(*drift);
}

Interval flow_step(const Code *code, int phi, Terms terms, Interval *offsets) {
    return offset_of_paths(&(Scan){code, phi, terms, offsets}, phi, code->instructions[phi].link,
                           INTERVAL_EMPTY);
}

// Inner loops come later in the list, so going backwards settles them first.
static bool find_sums(Code *code) {
    PY_FREED Interval *offsets = PyMem_Malloc(code->count * sizeof *offsets);
    if (!offsets) return PyErr_NoMemory();
    for (int loop = code->count - 1; loop >= 0; loop--) {
        if (code->instructions[loop].opcode != IR_LOOP) continue;
        EACH_PHI(phi, code, loop) {
            Interval drift;
            if (flow_drift(code, phi, (Terms){0}, offsets, &drift))
                code->instructions[phi].change =
                    interval_is_point(drift) ? CHANGE_NONE : CHANGE_SUM;
        }
    }
    return true;
}

bool flow_analyze(Code *code) {
    return find_live_uses(code) && (!code->has_loops || find_sums(code));
}
