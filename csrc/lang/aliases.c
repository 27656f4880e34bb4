// If nothing uses the source of a copy afterwards, the copy is a move, and all is well. That covers
// `w = w + 1` in a loop, and `old, new = new, old`. Otherwise two arrays stand for one, and neither
// may be written from then on. "Afterwards" is judged by position: it is whatever follows, and the
// whole of each loop that repeats the copy without making the source anew.
#include "lang/aliases.h"

typedef struct {
    int source, target; // arrays; the source may also be a table
    int position;       // of the jump, or the end of the copying
    int arrival;        // of the JOIN or the LOOP
} Copy;

typedef struct {
    int first, end;
} Span;

static bool is_loop_phi(const Code *code, int value) {
    const Instruction *phi = &code->instructions[value];
    return phi->opcode == IR_PHI && code->instructions[phi->link].opcode == IR_LOOP;
}

static Span afterwards(const Code *code, Copy copy) {
    const bool goes_back = copy.arrival < copy.position;
    Span span = {goes_back ? code->count : copy.arrival, code->count};
    for (int loop = copy.position - 1; loop > copy.source; loop--)
        if (code->instructions[loop].opcode == IR_LOOP &&
            code->instructions[loop].link > copy.position)
            span.first = loop;
    // A loop that runs out has been through its header again.
    if (is_loop_phi(code, copy.source))
        span.end = code->instructions[code->instructions[copy.source].link].link;
    return span;
}

static int phi_fed_by(const Code *code, int use) {
    const Instruction *jump = &code->instructions[code->uses[use].user];
    return jump->link + 1 + use - jump->first_use;
}

// The STORE by which this use leads to a write of its array, here or after further copies; or NONE.
static int write_through(const Code *code, const int *writes, int use) {
    const int user = code->uses[use].user;
    if (!code->uses[use].is_live) return NONE;
    if (code->instructions[user].opcode == IR_JUMP) return writes[phi_fed_by(code, use)];
    const Instruction *array = &code->instructions[code->uses[use].value];
    const bool fills_copy =
        array->opcode == IR_ARRAY && array->link != NONE && user < array->opener;
    return code->instructions[user].opcode == IR_STORE && !fills_copy ? user : NONE;
}

static bool uses_array(const Code *code, int use) {
    return code->uses[use].is_live && ir_is_array(&code->instructions[code->uses[use].value]);
}

static void find_writes(const Code *code, int *writes) {
    for (int index = 0; index < code->count; index++) writes[index] = NONE;
    for (bool found = true; found;) {
        found = false;
        for (int use = 0; use < code->use_count; use++) {
            int *write = &writes[code->uses[use].value];
            if (!uses_array(code, use) || *write != NONE) continue;
            *write = write_through(code, writes, use);
            found |= *write != NONE;
        }
    }
}

// `own` is the use that makes the copy, if it has one.
static bool check_copy(Code *code, const int *writes, Copy copy, int own) {
    const Span span = afterwards(code, copy);
    bool is_shared = !ir_is_array(&code->instructions[copy.source]);
    int write = writes[copy.target];
    for (int use = 0; use < code->use_count; use++) {
        const int user = code->uses[use].user;
        const bool is_twin = own != NONE && user == copy.position && use != own;
        if (code->uses[use].value != copy.source || !code->uses[use].is_live ||
            !(is_twin || (user >= span.first && user < span.end)))
            continue;
        is_shared = true;
        if (write == NONE) write = write_through(code, writes, use);
    }
    if (own != NONE) code->uses[own].moves = !is_shared;
    return !is_shared || write == NONE ||
           ir_fail(code->instructions[write].location, PyExc_SyntaxError,
                   "this writes an array that may have two names, after a branch, a loop or a cast "
                   "gave "
                   "it one of them: assign a .copy() there, or assign its items with `a[:] = b`");
}

bool aliases_check(Code *code) {
    PY_FREED int *writes = PyMem_Malloc(code->count * sizeof *writes);
    if (!writes) return PyErr_NoMemory();
    find_writes(code, writes);
    for (int use = 0; use < code->use_count; use++) {
        if (!uses_array(code, use)) continue;
        const int source = code->uses[use].value, index = code->uses[use].user;
        const Instruction *user = &code->instructions[index];
        code->instructions[source].is_read |= user->opcode != IR_STORE;
        if (user->opcode == IR_JUMP && source != phi_fed_by(code, use) &&
            !check_copy(code, writes, (Copy){source, phi_fed_by(code, use), index, user->link},
                        use))
            return false;
    }
    for (int index = 0; index < code->count; index++) {
        const Instruction *part = &code->instructions[index];
        if (part->opcode == IR_ARRAY && part->link != NONE &&
            (part->is_read || writes[index] != NONE) &&
            !check_copy(code, writes, (Copy){part->link, index, part->opener, part->opener}, NONE))
            return false;
    }
    return true;
}
