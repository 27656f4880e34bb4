// Abstract interpretation: the code is walked with an interval in place of each value.
//
// A loop is walked until the intervals of its PHIs hold whatever a turn brings back, and they are
// widened to get there in a few rounds. A sum needs no widening: it lies within its first value
// plus the number of turns times what one turn adds. Each walk marks the sites anew, and the last
// is made with intervals that hold for every turn. So a site with no mark cannot fail, and the
// kernel reads memory on the strength of that.
//
// The same walk counts the turns of loops. A call that may take long has its loops poll.
#include "lang/intervals.h"

#include "core/number.h"
#include "device/device.h"
#include "graph/facts.h"
#include "lang/flow.h"
#include "lang/host.h"
#include "lang/knowledge.h"
#include "lang/scratch.h"

// The rounds of nested loops multiply. After walking this many instructions, each further loop is
// walked once, knowing nothing of its PHIs.
enum { WALK_BUDGET = 1 << 15 };

// A call is long from these turns: of an element, and of all on a GPU and on the CPU.
static const Wide LONG_ELEMENT = 1 << 24, LONG_ON_GPU = 1LL << 38, LONG_ON_CPU = 1 << 30;

// No `while` lives to make more turns, so what it counts in small steps cannot overflow.
static const Wide ENDLESS = 1LL << 56;

enum { MOST_UNPOLLED = 1024, LONG_TURN = 16 };

// Values within this can be computed in int32, and so can a range's step beyond its stop.
static const Interval NARROW = {-(1 << 30), 1 << 30};

// The most turns of all loops in some code, and of those that do not poll.
typedef struct {
    Wide all, unpolled;
} Turns;

typedef struct {
    Knowledge known;
    Call *call;
    const Code *code;
    const Types *types;
    Interval *totals, *offsets; // see flow.h. Only code with loops has room for them
    Turns turns;
    int longest_loop; // or NONE
    Wide longest_turns;
    int budget;
    int depth;        // of branches and loops around this point
    int failing_site; // one that fails for every element that has not failed before, or NONE
} Walk;

static Interval limits_of(const Walk *walk, int value) {
    return interval_of_dtype(kind_dtype(walk->types->values[value].kind));
}

// Only what passes the check goes on.
static Interval check_within(Walk *walk, int site, Interval given, Interval allowed) {
    if (interval_within(given, allowed)) return given;
    walk->call->marks[site] |= MARK_CHECK;
    const Interval passing = interval_overlap(given, allowed);
    if (interval_is_empty(passing)) walk->known.is_reached = false;
    return passing;
}

static void fail_at_site(Walk *walk, int site) {
    walk->call->marks[site] = MARK_FAILS;
    walk->known.is_reached = false;
    if (!walk->depth) walk->failing_site = site;
}

static Interval apply_rule(Walk *walk, int use, Interval given) {
    const UseType *type = &walk->types->uses[use];
    uint8_t *mark = &walk->call->marks[use];
    Interval allowed = interval_of_dtype(type->dtype);
    if (rule_clamps_low(type->rule) && given.low < allowed.low) {
        *mark |= MARK_CLAMP;
        given = (Interval){allowed.low, wide_greatest(given.high, allowed.low)};
    }
    if (rule_clamps_high(type->rule) && given.high > allowed.high) {
        *mark |= MARK_CLAMP;
        given = (Interval){wide_least(given.low, allowed.high), allowed.high};
    }
    if (type->rule == RULE_COUNT) allowed.low = 0;
    if (type->rule == RULE_STEP && interval_within(interval_at(0), given)) *mark |= MARK_CHECK;
    if (type->rule == RULE_SUBSCRIPT) {
        const i64 extent = call_subscript_extent(walk->call, use);
        allowed = (Interval){-extent, extent - 1};
        if (given.low < 0) *mark |= MARK_FROM_END;
    }
    return check_within(walk, use, given, allowed);
}

static void walk_use(Walk *walk, int use) {
    Knowledge *known = &walk->known;
    const UseType *type = &walk->types->uses[use];
    const int value = walk->code->uses[use].value;
    walk->call->marks[use] = 0;
    known->uses[use] = INTERVAL_EMPTY;
    if (!known->is_reached || !walk->code->uses[use].is_live) return;
    Interval given = known->values[value];
    if (walk->types->values[value].stage != STAGE_VARYING) {
        const Passed *passed = &walk->call->host.passed[use];
        if (!passed->is_valid) {
            fail_at_site(walk, use);
            return;
        }
        given = interval_of_scalar(&passed->scalar);
    }
    known->uses[use] =
        type->rule == RULE_WRAP ? interval_cast(given, type->dtype) : apply_rule(walk, use, given);
}

// A few exponents that the host knows are operations of their own.
static Op power_for(const Walk *walk, int index) {
    const Instruction *power = &walk->code->instructions[index];
    const ValueType *type = &walk->types->values[index];
    PyObject *exponent = walk->call->host.numbers[ir_operand(walk->code, power, 1)];
    const int kind = types_of_use(walk->types, power->first_use + 1)->kind;
    if (!exponent || dtype_is_complex(kind_dtype(kind))) return type->op;
    const Op op = op_for_exponent(PyFloat_AsDouble(exponent)); // it has been passed, so it fits
    if (op == OP_sqrt && power->manner != MANNER_NUMPY && !dtype_is_complex(kind_dtype(type->kind)))
        return OP_half_power;
    return op == OP_power ? type->op : op;
}

// Whether a power of Python's numbers may be complex.
static bool may_be_complex(const Walk *walk, const Instruction *power) {
    const int exponent = ir_operand(walk->code, power, 1);
    return walk->known.values[ir_operand(walk->code, power, 0)].low < 0 &&
           walk->types->values[exponent].kind == WEAK_FLOAT &&
           !interval_is_point(walk->known.values[exponent]);
}

static Interval compare_integers(Walk *walk, int index) {
    const Instruction *test = &walk->code->instructions[index];
    Interval sides[2];
    bool was_clamped = false;
    for (int k = 0; k < 2; k++) {
        const int use = test->first_use + k;
        sides[k] = walk->known.values[walk->code->uses[use].value];
        was_clamped |= !interval_within(sides[k], interval_of_dtype(walk->types->uses[use].dtype));
    }
    const Interval truth = interval_of_integers(test->op, sides[0], sides[1]);
    if (was_clamped)
        walk->call->marks[site_of_instruction(walk->code, index)] =
            truth.low ? MARK_TRUE : MARK_FALSE;
    return truth;
}

static Interval bound_operation(Walk *walk, int index) {
    const Instruction *operation = &walk->code->instructions[index];
    const ValueType *type = &walk->types->values[index];
    const int site = site_of_instruction(walk->code, index);
    if (operation->op == OP_power) {
        walk->call->ops[index] = power_for(walk, index);
        if (type->kind == WEAK_FLOAT && operation->manner == MANNER_PYTHON &&
            may_be_complex(walk, operation))
            walk->call->marks[site] = MARK_CHECK;
    }
    if (kind_is_inexact(type->kind)) return INTERVAL_ANY;
    if (types_compares_integers(walk->types, operation)) return compare_integers(walk, index);
    DType dtypes[MAX_ARITY] = {0};
    for (int k = 0; k < operation->use_count; k++)
        dtypes[k] = walk->types->uses[operation->first_use + k].dtype;
    const Interval exact =
        interval_of_operation(type->op, dtypes, &walk->known.uses[operation->first_use]);
    if (type->kind == WEAK_INT) return check_within(walk, site, exact, interval_of_dtype(I64));
    return interval_cast(exact, kind_dtype(type->kind));
}

static bool has_narrow_uses(const Walk *walk, const Instruction *instruction) {
    for (int use = instruction->first_use; use < instruction->first_use + instruction->use_count;
         use++)
        if (walk->types->uses[use].dtype != I64 || !interval_within(walk->known.uses[use], NARROW))
            return false;
    return instruction->use_count > 0;
}

static bool can_narrow(Op op) {
    return op == OP_add || op == OP_subtract || op == OP_multiply || op == OP_floor_divide ||
           op == OP_remainder || op == OP_minimum || op == OP_maximum || op_is_comparison(op);
}

// A periodic boundary, as in `(i + 1) % n`, needs no division at all.
static int division_marks(const Walk *walk, const Instruction *operation, Op op) {
    const int first = operation->first_use;
    if (op != OP_remainder && op != OP_floor_divide) return 0;
    const DType dtype = walk->types->uses[first].dtype;
    const Wide divisor = walk->known.uses[first + 1].low;
    if ((dtype != I32 && dtype != I64) || divisor < 1) return 0;
    const bool is_near =
        op == OP_remainder &&
        interval_within(walk->known.uses[first], (Interval){-divisor, 2 * divisor - 1});
    return is_near ? MARK_POSITIVE | MARK_NEAR : MARK_POSITIVE;
}

// Straight code is bound by memory, so it is not worth a variant.
static Interval walk_operation(Walk *walk, int index) {
    const Instruction *operation = &walk->code->instructions[index];
    const Interval result = bound_operation(walk, index);
    if (walk->code->is_straight) return result;
    const Op op = walk->call->ops[index];
    uint8_t *mark = &walk->call->marks[site_of_instruction(walk->code, index)];
    if (can_narrow(op) && interval_within(result, NARROW) && has_narrow_uses(walk, operation))
        *mark |= MARK_NARROW;
    *mark |= division_marks(walk, operation, op);
    return result;
}

// What the jumps bring to a PHI.
static Interval incoming(const Walk *walk, int phi) {
    Interval hull = INTERVAL_EMPTY;
    EACH_JUMP(jump, walk->code, walk->code->instructions[phi].link) {
        const Interval brought = walk->known.uses[ir_incoming(walk->code, jump, phi)];
        if (!interval_is_empty(brought)) hull = interval_hull(hull, brought);
    }
    return hull;
}

// A jump's own interval says whether it is reached.
static void walk_join(Walk *walk, int join) {
    Knowledge *known = &walk->known;
    known->is_reached = false;
    EACH_JUMP(jump, walk->code, join) known->is_reached |= !interval_is_empty(known->values[jump]);
    EACH_PHI(phi, walk->code, join) known->values[phi] = incoming(walk, phi);
}

static void walk_span(Walk *walk, int start, int end);

static void walk_nested(Walk *walk, int start, int end) {
    walk->depth++;
    walk_span(walk, start, end);
    walk->depth--;
}

static bool falls_to(const Walk *walk, int jump, int join) {
    const Instruction *instruction = &walk->code->instructions[jump];
    return instruction->opcode == IR_JUMP && instruction->link == join &&
           !interval_is_empty(walk->known.values[jump]);
}

// If only one side leads to the JOIN, as after `if j >= n: return 0`, its condition still holds.
static int walk_branches(Walk *walk, int branch) {
    Knowledge *known = &walk->known;
    const Instruction *instruction = &walk->code->instructions[branch];
    const int other = instruction->link, join = walk->code->instructions[other].link;
    const int condition = ir_operand(walk->code, instruction, 0), count = known->narrowed_count;
    const Interval truth = known->is_reached ? known->uses[instruction->first_use] : INTERVAL_EMPTY;
    known->is_reached = truth.high == 1;
    knowledge_assume(known, condition, true);
    walk_nested(walk, branch + 1, other);
    knowledge_forget(known, count);
    known->is_reached = truth.low == 0;
    knowledge_assume(known, condition, false);
    walk_nested(walk, other + 1, join);
    const bool first_falls = falls_to(walk, other - 1, join);
    if (first_falls) knowledge_forget(known, count);
    walk_join(walk, join);
    if (first_falls && !falls_to(walk, join - 1, join)) knowledge_assume(known, condition, true);
    return join;
}

static int walk_block(Walk *walk, int block) {
    const int join = walk->code->instructions[block].link, count = walk->known.narrowed_count;
    walk_nested(walk, block + 1, join);
    knowledge_forget(&walk->known, count);
    walk_join(walk, join);
    return join;
}

typedef struct {
    int header;
    Wide turns; // at most
    Interval counter;
    Interval entries; // holds the first value of every integer that it carries
} Range;

// The turns of a range that counts up, with a step of at least `step`.
static Wide most_turns(Interval start, Interval stop, Wide step) {
    return stop.high > start.low ? (stop.high - start.low - 1) / step + 1 : 0;
}

static Interval counted_up(Interval start, Interval stop, Interval step, Wide *turns) {
    const Wide most = step.high > 0 ? most_turns(start, stop, wide_greatest(step.low, 1)) : 0;
    if (!most) return INTERVAL_EMPTY;
    *turns = wide_greatest(*turns, most);
    const bool is_regular = interval_is_point(start) && interval_is_point(step);
    return (Interval){start.low, is_regular ? start.low + (most - 1) * step.low : stop.high - 1};
}

static Range range_of(const Walk *walk, int header) {
    Range range = {.header = header, .entries = INTERVAL_EMPTY};
    if (!walk->known.is_reached) return range;
    if (!walk->code->instructions[header].use_count) {
        range.turns = ENDLESS;
        return range;
    }
    const Interval *bounds = &walk->known.uses[walk->code->instructions[header].first_use];
    const Interval up = counted_up(bounds[0], bounds[1], bounds[2], &range.turns);
    const Interval down = counted_up(interval_negated(bounds[0]), interval_negated(bounds[1]),
                                     interval_negated(bounds[2]), &range.turns);
    range.counter = interval_hull(up, interval_negated(down));
    return range;
}

static Interval entry_of(const Walk *walk, int phi) {
    return walk->known.uses[ir_incoming(walk->code, walk->code->instructions[phi].link - 1, phi)];
}

static void walk_turn(Walk *walk, const Range *range) {
    const Instruction *loop = &walk->code->instructions[range->header];
    const int counter = range->header + 1 + loop->phi_count, count = walk->known.narrowed_count;
    walk->known.is_reached = range->turns > 0;
    walk->turns = (Turns){0};
    if (loop->use_count) walk->known.values[counter] = range->counter;
    walk_span(walk, counter, loop->link);
    knowledge_forget(&walk->known, count);
}

// Holds a sum at the start of every turn, by the last walk. For any other PHI it is ANY.
static Interval bound_sum(Walk *walk, const Range *range, int phi) {
    const int kind = walk->types->values[phi].kind;
    const Terms terms = {walk->known.uses, walk->totals};
    Interval drift;
    walk->totals[phi] = INTERVAL_ANY;
    if (walk->code->instructions[phi].change == CHANGE_ANY || !kind_is_integer(kind) ||
        !flow_drift(walk->code, phi, terms, walk->offsets, &drift))
        return INTERVAL_ANY;
    walk->totals[phi] = interval_product(drift, interval_at(range->turns));
    const Interval sum =
        interval_sum(entry_of(walk, phi), interval_product(drift, interval_at(range->turns - 1)));
    if (kind == WEAK_INT) return interval_overlap(sum, limits_of(walk, phi)); // it never wraps
    return interval_within(sum, limits_of(walk, phi)) ? sum : INTERVAL_ANY;
}

// Bisection stays between the values that it starts with, so those are tried before the limits.
static Interval widened(Interval now, Interval needed, Interval toward) {
    if (needed.low < now.low) now.low = wide_least(needed.low, toward.low);
    if (needed.high > now.high) now.high = wide_greatest(needed.high, toward.high);
    return now;
}

// Says whether any PHI had to grow.
static bool widen_phis(Walk *walk, const Range *range, int round) {
    bool grew = false;
    EACH_PHI(phi, walk->code, range->header) {
        if (kind_is_inexact(walk->types->values[phi].kind)) continue;
        const Interval sum = bound_sum(walk, range, phi), limits = limits_of(walk, phi);
        const Interval needed = interval_overlap(incoming(walk, phi), sum);
        Interval *now = &walk->known.values[phi], toward = round < 2 ? needed : limits;
        if (interval_within(needed, *now)) continue;
        if (round < 2 && interval_within(sum, limits)) toward = sum;
        else if (round == 1) toward = interval_overlap(range->entries, limits);
        *now = widened(*now, needed, toward);
        grew = true;
    }
    return grew;
}

// A PHI that was widened to its limit may come back smaller, as in `j = (j + 1) % n`.
static bool narrow_phis(Walk *walk, const Range *range) {
    bool shrank = false;
    EACH_PHI(phi, walk->code, range->header) {
        const Interval needed = interval_overlap(incoming(walk, phi), bound_sum(walk, range, phi));
        shrank |= !interval_within(walk->known.values[phi], needed);
        walk->known.values[phi] = needed;
    }
    return shrank;
}

static Wide times_turns(Wide turns, Wide inner) {
    return interval_product(interval_at(turns), interval_at(1 + inner)).high;
}

// A `while` that moves an integer one way in every turn ends before that leaves its interval.
static Wide turns_of_while(const Walk *walk, const Range *range) {
    const Terms terms = {walk->known.uses, walk->totals};
    Wide turns = range->turns;
    EACH_PHI(phi, walk->code, range->header) {
        Interval drift;
        if (walk->code->instructions[phi].change != CHANGE_SUM ||
            !kind_is_integer(walk->types->values[phi].kind) ||
            !flow_drift(walk->code, phi, terms, walk->offsets, &drift))
            continue;
        const Interval all = walk->known.values[phi];
        const Interval step = flow_step(walk->code, phi, terms, walk->offsets);
        const bool may_wrap = !interval_within(interval_sum(all, drift), limits_of(walk, phi));
        if (!may_wrap && !interval_is_empty(all) && !interval_within(interval_at(0), step))
            turns = wide_least(turns, all.high - all.low + 1);
    }
    return turns;
}

// walk->turns comes with those of one turn's inner loops. Polls are taken back if the call is
// short.
static void count_turns(Walk *walk, const Range *range, Turns before) {
    const Turns inner = walk->turns;
    const bool is_while = !walk->code->instructions[range->header].use_count;
    const Wide proved = is_while ? turns_of_while(walk, range) : range->turns;
    // Any `while` makes the call long, but one that is proved short need not poll.
    Turns own = {times_turns(range->turns, inner.all), times_turns(proved, inner.unpolled)};
    if (own.unpolled > MOST_UNPOLLED) {
        walk->call->marks[site_of_instruction(walk->code, range->header)] |=
            MARK_POLL | (inner.unpolled >= LONG_TURN ? MARK_LONG_TURN : 0);
        own.unpolled = 0;
    }
    if (own.all > walk->longest_turns) {
        walk->longest_loop = range->header;
        walk->longest_turns = own.all;
    }
    walk->turns =
        (Turns){wide_least(before.all + own.all, WIDE_LIMIT), before.unpolled + own.unpolled};
}

static int walk_loop(Walk *walk, int header) {
    Knowledge *known = &walk->known;
    const bool is_reached = known->is_reached, is_hurried = walk->budget < 0;
    const Turns before = walk->turns;
    Range range = range_of(walk, header);
    if (has_narrow_uses(walk, &walk->code->instructions[header]))
        walk->call->marks[site_of_instruction(walk->code, header)] |= MARK_NARROW;
    EACH_PHI(phi, walk->code, header) {
        walk->totals[phi] = is_hurried ? INTERVAL_ANY : interval_at(0);
        known->values[phi] = is_hurried ? limits_of(walk, phi) : entry_of(walk, phi);
        if (kind_is_integer(walk->types->values[phi].kind))
            range.entries = interval_hull(range.entries, known->values[phi]);
    }
    walk_turn(walk, &range);
    if (range.turns && !is_hurried) {
        int round = 0;
        for (; widen_phis(walk, &range, round); round++) walk_turn(walk, &range);
        if (round > 2 && narrow_phis(walk, &range)) walk_turn(walk, &range);
    }
    EACH_PHI(phi, walk->code, header) known->values[phi] = incoming(walk, phi);
    count_turns(walk, &range, before);
    known->is_reached = is_reached;
    return walk->code->instructions[header].link;
}

// Returns the index of the last instruction that it has walked.
static int walk_instruction(Walk *walk, int index) {
    Knowledge *known = &walk->known;
    const Instruction *instruction = &walk->code->instructions[index];
    const int site = site_of_instruction(walk->code, index);
    walk->call->marks[site] = 0;
    if (walk->types->values[index].stage != STAGE_VARYING) {
        if (known->is_reached && !walk->call->host.numbers[index]) fail_at_site(walk, site);
        return index;
    }
    for (int k = 0; k < instruction->use_count; k++) walk_use(walk, instruction->first_use + k);
    switch (instruction->opcode) {
    case IR_OPERATION:
    case IR_CAST:
        walk->call->ops[index] = walk->types->values[index].op;
        known->values[index] = known->is_reached ? walk_operation(walk, index) : INTERVAL_EMPTY;
        return index;
    case IR_READ:
        known->values[index] = facts_bounds(walk->call->operands[instruction->parameter].view);
        return index;
    case IR_DRAW:
    case IR_LOAD: known->values[index] = limits_of(walk, index); return index;
    case IR_SUBSCRIPT:
        known->values[index] = known->uses[instruction->first_use];
        if (walk->call->marks[instruction->first_use] & MARK_FROM_END)
            known->values[index] = (Interval){0, instruction->size - 1};
        return index;
    case IR_REQUIRE:
        if (known->is_reached && known->uses[instruction->first_use].low == 0)
            walk->call->marks[site] = MARK_CHECK;
        knowledge_assume(known, ir_operand(walk->code, instruction, 0), true);
        return index;
    case IR_JUMP:
        known->values[index] = known->is_reached ? INTERVAL_ANY : INTERVAL_EMPTY;
        return index;
    case IR_IF: return walk_branches(walk, index);
    case IR_BLOCK: return walk_block(walk, index);
    case IR_LOOP: return walk_loop(walk, index);
    default: return index;
    }
}

static void walk_span(Walk *walk, int start, int end) {
    if (walk->budget >= 0) walk->budget -= end - start;
    for (int index = start; index < end; index++) index = walk_instruction(walk, index);
}

// What the host knows, and the operands, are the same wherever they are used.
static void start_values(Walk *walk) {
    const Call *call = walk->call;
    for (int index = 0; index < walk->code->count; index++) {
        const Instruction *instruction = &walk->code->instructions[index];
        Interval *value = &walk->known.values[index];
        if (call->host.numbers[index]) *value = number_bounds(call->host.numbers[index]);
        else if (instruction->opcode == IR_PARAMETER && call->operands[instruction->parameter].view)
            *value = facts_bounds(call->operands[instruction->parameter].view);
        else *value = INTERVAL_ANY;
    }
}

static void settle_polls(const Walk *walk) {
    Call *call = walk->call;
    const Wide in_all =
        interval_product(interval_at(walk->turns.all), interval_at(call->size)).high;
    if (walk->turns.all >= LONG_ELEMENT || in_all >= (device.is_gpu ? LONG_ON_GPU : LONG_ON_CPU)) {
        call->marks[site_of_instruction(call->code, walk->longest_loop)] |= MARK_POLL;
        return;
    }
    for (int index = 0; index < call->code->count; index++)
        if (call->code->instructions[index].opcode == IR_LOOP)
            call->marks[site_of_instruction(call->code, index)] &= ~(MARK_POLL | MARK_LONG_TURN);
}

bool intervals_mark(Call *call) {
    const Code *code = call->code;
    const size_t count = code->count;
    SCRATCH scratch;
    Interval *memory = scratch_take(
        &scratch, (code->use_count + (code->has_loops ? 3 : 1) * count) * sizeof *memory);
    if (!memory) return false;
    Walk walk; // its list of narrowed values is too long to fill with zeros
    walk.known.types = walk.types = call->types;
    walk.known.uses = memory;
    walk.known.values = memory + code->use_count;
    walk.known.is_reached = true;
    walk.known.narrowed_count = walk.depth = 0;
    walk.call = call;
    walk.code = code;
    walk.totals = walk.known.values + count;
    walk.offsets = walk.totals + (code->has_loops ? count : 0);
    walk.budget = WALK_BUDGET + 8 * code->count;
    walk.failing_site = walk.longest_loop = NONE;
    walk.turns = (Turns){0};
    walk.longest_turns = 0;
    start_values(&walk);
    walk_span(&walk, 0, code->count);
    if (code->has_loops) settle_polls(&walk);

    int failures = 0;
    for (int site = 0; site < site_count(code); site++) {
        call->all_marks |= call->marks[site];
        failures += (call->marks[site] & (MARK_CHECK | MARK_FAILS)) != 0;
    }
    if (walk.failing_site != NONE && failures == 1) return host_raise(call, walk.failing_site);
    const Instruction *result = ir_result(code);
    memcpy(call->results, &memory[result->first_use], result->use_count * sizeof *memory);
    return true;
}
