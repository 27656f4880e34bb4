// A function is a list of statements, each of which makes or takes a whole fragment of values.
// Element-wise instructions go inside the lambda of the statement that needs them. One that several
// statements need is kept as a fragment of its own, like t2 in softmax:
//
//     const auto x0 = part.load(in0);
//     const auto t0 = part.reduce(Fold0{}, [&](At at) {
//         return x0[at];
//     });
//     const auto t2 = part.map([&](At at) {
//         const f32 t1 = x0[at] - t0[at];
//         const f32 t2 = op::exp(t1);
//         return t2;
//     });
//     const auto t3 = part.reduce(Fold1{}, ...
//
// A pass from the last instruction to the first finds which lambda owns each.
#include "jit/emit.h"

// An owner is the number of the value whose statement has the lambda, or one of these.
enum {
    UNUSED = -1,
    SECOND_LAMBDA = VALUE_COUNT,   // added to a fold's value, for the lambda of its indices
    FIRST_STORE = 2 * VALUE_COUNT, // added to the number of an output
};

typedef struct {
    FILE *text;
    const Spec *spec;
    Function function;
    int owners[VALUE_COUNT]; // a value that is kept owns itself
    bool loaded[MAX_OPERANDS];
    int lambda; // the owner whose lambda is being written
} Emitter;

bool emit_hands_over(const Spec *spec, const Instruction *instruction) {
    const bool folds_rows =
        instruction->kind == INSTRUCTION_REDUCE || instruction->kind == INSTRUCTION_SCAN;
    return folds_rows && !spec_has_stages(spec);
}

static int number_among_its_kind(const Spec *spec, int operand) {
    const bool is_output = spec->operands[operand].role == ROLE_OUTPUT;
    int number = 0;
    for (int k = 0; k < operand; k++)
        number += (spec->operands[k].role == ROLE_OUTPUT) == is_output;
    return number;
}

void emit_operand_name(FILE *text, const Spec *spec, int operand) {
    fprintf(text, "%s%d", spec->operands[operand].role == ROLE_OUTPUT ? "out" : "in",
            number_among_its_kind(spec, operand));
}

// Finding the owners

static bool is_statement(const Instruction *instruction) {
    return instruction->kind == INSTRUCTION_SPREAD ||
           (instruction_folds(instruction) && instruction->kind != INSTRUCTION_SHORT);
}

static bool stores(const Emitter *emitter, const OperandSpec *operand) {
    if (operand->role != ROLE_OUTPUT || operand->value == NO_VALUE) return false;
    const Family family = emitter->spec->geometry.family;
    const bool in_compute = family <= FAMILY_PASSES || (family == FAMILY_RAGGED && operand->varies);
    return in_compute == (emitter->function == FUNCTION_COMPUTE);
}

// Only rows on chip have fragments of two sizes in one function.
static bool is_per_row(const Emitter *emitter, bool varies) {
    return spec_has_stages(emitter->spec) && !varies;
}

static bool lambda_varies(const Spec *spec, int owner) {
    if (owner >= FIRST_STORE) return spec->operands[owner - FIRST_STORE].varies;
    const Instruction *instruction = spec_instruction(spec, owner % SECOND_LAMBDA);
    return instruction->varies || is_statement(instruction);
}

static void use(Emitter *emitter, int value, int owner) {
    if (value == NO_VALUE) return;
    const Spec *spec = emitter->spec;
    const Instruction *instruction = spec_instruction(spec, value);
    int *current = &emitter->owners[value];
    const bool serves_row = instruction && !instruction->in_short &&
                            is_per_row(emitter, instruction->varies) && lambda_varies(spec, owner);
    const bool kept = !instruction || is_statement(instruction) || serves_row ||
                      (*current != UNUSED && *current != owner);
    *current = kept ? value : owner;
}

static void use_operands(Emitter *emitter, int value) {
    const Instruction *instruction = spec_instruction(emitter->spec, value);
    if (instruction->kind == INSTRUCTION_SPREAD) return;
    if (emit_hands_over(emitter->spec, instruction) && emitter->function == FUNCTION_FINISH) return;
    const uint8_t *operands = NULL;
    const int count = spec_operands(emitter->spec, instruction, &operands);
    for (int k = 0; k < count; k++) {
        const bool is_index = k == 1 && is_statement(instruction);
        use(emitter, operands[k], emitter->owners[value] + (is_index ? SECOND_LAMBDA : 0));
    }
}

static void find_owners(Emitter *emitter) {
    const Spec *spec = emitter->spec;
    for (int value = 0; value < VALUE_COUNT; value++) emitter->owners[value] = UNUSED;
    for (int k = 0; k < spec->operand_count; k++)
        if (stores(emitter, &spec->operands[k]))
            use(emitter, spec->operands[k].value, FIRST_STORE + k);
    for (int value = FIRST_RESULT + spec->instruction_count - 1; value >= FIRST_RESULT; value--) {
        if (emitter->function == FUNCTION_COMPUTE &&
            emit_hands_over(spec, spec_instruction(spec, value)))
            emitter->owners[value] = value;
        if (emitter->owners[value] != UNUSED) use_operands(emitter, value);
    }
}

// Expressions

static void write_value(const Emitter *emitter, int value) {
    if (value < FIRST_SCALAR)
        fprintf(emitter->text, "x%d[at]", number_among_its_kind(emitter->spec, value));
    else if (value < FIRST_RESULT) fprintf(emitter->text, "s%d", value - FIRST_SCALAR);
    else {
        const bool is_local = emitter->owners[value] == emitter->lambda &&
                              !is_statement(spec_instruction(emitter->spec, value));
        fprintf(emitter->text, is_local ? "t%d" : "t%d[at]", value - FIRST_RESULT);
    }
}

// The value in this dtype. A bool scalar is held as a byte.
static void write_cast(const Emitter *emitter, int value, DType dtype) {
    const bool is_byte = dtype == BOOL && value >= FIRST_SCALAR && value < FIRST_RESULT;
    const bool casts = is_byte || spec_dtype(emitter->spec, value) != dtype;
    if (casts) fprintf(emitter->text, "cast<%s>(", DTYPES[dtype].name);
    write_value(emitter, value);
    if (casts) fputc(')', emitter->text);
}

// Arithmetic on float16 is done in float32.
static void write_argument(const Emitter *emitter, const Step *step, int k) {
    const bool widens = step->types[k] == F16 && !(k == 0 && op_reads_table(step->op));
    if (widens) fputs("cast<f32>(", emitter->text);
    write_cast(emitter, step->operands[k], step->types[k]);
    if (widens) fputc(')', emitter->text);
}

// C++'s operator, where it means what NumPy's operation does; or NULL.
static const char *infix_operator(const Spec *spec, const Step *step) {
    static const char *const SYMBOLS[OP_COUNT] = {
        [OP_add] = "+",     [OP_subtract] = "-",       [OP_multiply] = "*", [OP_divide] = "/",
        [OP_equal] = "==",  [OP_not_equal] = "!=",     [OP_less] = "<",     [OP_less_equal] = "<=",
        [OP_greater] = ">", [OP_greater_equal] = ">=",
    };
    if (step->op == OP_divide && spec->geometry.calls_costly) return NULL;
    return DTYPES[step->types[0]].kind == 'f' ? SYMBOLS[step->op] : NULL;
}

// The result needs a cast unless it has the type of the operands. Even then, float16 and complex64
// may have been computed in a wider one.
static void write_step(const Emitter *emitter, const Step *step) {
    FILE *text = emitter->text;
    const DType natural = op_is_comparison(step->op) ? BOOL : step->types[op_arity(step->op) - 1];
    const bool casts = step->result != natural || natural == F16 || natural == C64;
    const char *symbol = infix_operator(emitter->spec, step);
    if (casts) fprintf(text, "cast<%s>(", DTYPES[step->result].name);
    if (step->op == OP_positive) {
        write_cast(emitter, step->operands[0], step->types[0]);
    } else if (symbol) {
        write_argument(emitter, step, 0);
        fprintf(text, " %s ", symbol);
        write_argument(emitter, step, 1);
    } else {
        fprintf(text, "op::%s(", OPS[step->op].name);
        for (int k = 0; k < op_arity(step->op); k++) {
            if (k) fputs(", ", text);
            write_argument(emitter, step, k);
        }
        fputc(')', text);
    }
    if (casts) fputc(')', text);
}

static void write_call(const Emitter *emitter, const Instruction *call) {
    const uint8_t *arguments = NULL;
    const int count = spec_operands(emitter->spec, call, &arguments);
    fprintf(emitter->text, "op::routine%d::run(0", call->which);
    for (int k = 0; k < count; k++) {
        fputs(", ", emitter->text);
        write_cast(emitter, arguments[k], spec_dtype(emitter->spec, arguments[k]));
    }
    fputc(')', emitter->text);
}

// A counter gives the item's offset, and any other input gives a table to read it from.
static void write_item(const Emitter *emitter, const Step *step) {
    const bool counts = emitter->spec->operands[step->operands[0]].role == ROLE_COUNTER;
    fprintf(emitter->text, "cast<%s>(", DTYPES[step->result].name);
    write_value(emitter, step->operands[0]);
    fputs(counts ? " + k" : "[k", emitter->text);
    if (step->operands[1] != NO_VALUE)
        fprintf(emitter->text, " * s%d", step->operands[1] - FIRST_SCALAR);
    fputs(counts ? ")" : "])", emitter->text);
}

static void write_fold_object(const Emitter *emitter, const Instruction *fold) {
    fprintf(emitter->text, "Fold%d{", fold->which);
    if (fold->step.operands[2] != NO_VALUE) write_value(emitter, fold->step.operands[2]);
    fputc('}', emitter->text);
}

static void write_local(const Emitter *emitter, int value, int indent);

// The instructions of a short fold's terms are those since the one before it.
static void write_short_fold(const Emitter *emitter, int value, int indent) {
    const Instruction *fold = spec_instruction(emitter->spec, value);
    fprintf(emitter->text, "fold_short<%d>(", fold->length);
    write_fold_object(emitter, fold);
    fputs(", [&](int k) {\n", emitter->text);
    int first = value;
    while (first > FIRST_RESULT &&
           spec_instruction(emitter->spec, first - 1)->kind != INSTRUCTION_SHORT)
        first--;
    for (int inner = first; inner < value; inner++)
        if (spec_instruction(emitter->spec, inner)->in_short)
            write_local(emitter, inner, indent + 4);
    fprintf(emitter->text, "%*sreturn ", indent + 4, "");
    write_value(emitter, fold->step.operands[0]);
    fprintf(emitter->text, ";\n%*s})", indent, "");
}

static void write_local(const Emitter *emitter, int value, int indent) {
    const Instruction *instruction = spec_instruction(emitter->spec, value);
    const Step *step = &instruction->step;
    const char *type = instruction->kind == INSTRUCTION_CALL ? "auto" : DTYPES[step->result].name;
    fprintf(emitter->text, "%*sconst %s t%d = ", indent, "", type, value - FIRST_RESULT);
    switch (instruction->kind) {
    case INSTRUCTION_STEP: write_step(emitter, step); break;
    case INSTRUCTION_CALL: write_call(emitter, instruction); break;
    case INSTRUCTION_ITEM: write_item(emitter, step); break;
    case INSTRUCTION_SHORT: write_short_fold(emitter, value, indent); break;
    default: // a field; the other kinds are statements
        fprintf(emitter->text, "cast<%s>(", type);
        write_value(emitter, step->operands[0]);
        fprintf(emitter->text, instruction->which ? ".r%d)" : ")", instruction->which - 1);
    }
    fputs(";\n", emitter->text);
}

// Statements

static void write_lambda(Emitter *emitter, int owner, int result) {
    enum { INDENT = 12 };
    const Spec *spec = emitter->spec;
    emitter->lambda = owner;
    fputs("[&](At at) {\n", emitter->text);
    for (int value = FIRST_RESULT; value < FIRST_RESULT + spec->instruction_count; value++) {
        const Instruction *instruction = spec_instruction(spec, value);
        if (emitter->owners[value] == owner && !instruction->in_short && !is_statement(instruction))
            write_local(emitter, value, INDENT);
    }
    fprintf(emitter->text, "%*sreturn ", INDENT, "");
    write_cast(emitter, result, spec_dtype(spec, result));
    fputs(";\n        }", emitter->text);
}

static const char *fragment_name(const Emitter *emitter, bool varies) {
    return is_per_row(emitter, varies) ? "part.each_row" : "part";
}

static void write_load(Emitter *emitter, int operand) {
    if (emitter->loaded[operand]) return;
    emitter->loaded[operand] = true;
    const OperandSpec *input = &emitter->spec->operands[operand];
    const int number = number_among_its_kind(emitter->spec, operand);
    fprintf(emitter->text, "        %sauto x%d = %s.load(in%d);\n",
            input->role == ROLE_CROSSWISE ? "" : "const ", number,
            fragment_name(emitter, input->varies), number);
}

// Inputs that come from a cache are loaded only when a statement needs them, to spare registers.
static void write_loads_for(Emitter *emitter, int owner) {
    const Spec *spec = emitter->spec;
    for (int value = FIRST_RESULT; value < FIRST_RESULT + spec->instruction_count; value++) {
        if (emitter->owners[value] != owner && emitter->owners[value] != owner + SECOND_LAMBDA)
            continue;
        const uint8_t *operands = NULL;
        const int count = spec_operands(spec, spec_instruction(spec, value), &operands);
        for (int k = 0; k < count; k++)
            if (operands[k] < FIRST_SCALAR) write_load(emitter, operands[k]);
    }
}

static void write_first_loads(Emitter *emitter) {
    const Spec *spec = emitter->spec;
    const bool has_stages = spec_has_stages(spec);
    for (int k = 0; k < spec->operand_count; k++)
        if (emitter->owners[k] != UNUSED &&
            (!has_stages || spec->operands[k].streams || !spec->operands[k].varies))
            write_load(emitter, k);
    for (int k = 0; k < spec->operand_count; k++)
        if (spec->operands[k].role == ROLE_CROSSWISE)
            fprintf(emitter->text, "        part.transpose(x%d);\n",
                    number_among_its_kind(spec, k));
}

static void write_fold(Emitter *emitter, const char *method, int value) {
    const Instruction *fold = spec_instruction(emitter->spec, value);
    fprintf(emitter->text, "part.%s(", method);
    write_fold_object(emitter, fold);
    for (int k = 0; k < 2 && fold->step.operands[k] != NO_VALUE; k++) {
        fputs(", ", emitter->text);
        write_lambda(emitter, value + k * SECOND_LAMBDA, fold->step.operands[k]);
    }
}

static void write_kept(Emitter *emitter, int value) {
    FILE *text = emitter->text;
    const Instruction *instruction = spec_instruction(emitter->spec, value);
    const bool is_total = emit_hands_over(emitter->spec, instruction);
    if (!is_total && instruction->kind != INSTRUCTION_SPREAD) write_loads_for(emitter, value);
    fprintf(text, "        const auto t%d = ", value - FIRST_RESULT);
    if (is_total) {
        fputs("part.total(", text);
        write_fold_object(emitter, instruction);
    } else if (instruction->kind == INSTRUCTION_SPREAD) {
        fputs("part.spread(", text);
        emit_operand_name(text, emitter->spec, instruction->step.operands[0]);
    } else if (instruction->kind == INSTRUCTION_REDUCE) write_fold(emitter, "reduce", value);
    else if (instruction->kind == INSTRUCTION_SCAN) write_fold(emitter, "scan", value);
    else if (instruction->kind == INSTRUCTION_FOLD_SPREAD) write_fold(emitter, "spread", value);
    else {
        fprintf(text, "%s.map(", fragment_name(emitter, instruction->varies));
        write_lambda(emitter, value, value);
    }
    fputs(");\n", text);
}

// Every value is ready before the first store, since an output may be an input too.
static void write_stores(Emitter *emitter) {
    const Spec *spec = emitter->spec;
    for (int k = 0; k < spec->operand_count; k++) {
        const OperandSpec *output = &spec->operands[k];
        if (!stores(emitter, output)) continue;
        write_loads_for(emitter, FIRST_STORE + k);
        if (output->value < FIRST_SCALAR) write_load(emitter, output->value);
        fprintf(emitter->text, "        const auto y%d = %s.map(", number_among_its_kind(spec, k),
                fragment_name(emitter, output->varies));
        write_lambda(emitter, FIRST_STORE + k, output->value);
        fputs(");\n", emitter->text);
    }
    for (int k = 0; k < spec->operand_count; k++) {
        if (!stores(emitter, &spec->operands[k])) continue;
        const int number = number_among_its_kind(spec, k);
        fprintf(emitter->text, "        %s.store(out%d, y%d);\n",
                fragment_name(emitter, spec->operands[k].varies), number, number);
    }
}

void emit_function(FILE *text, const Spec *spec, Function function) {
    Emitter emitter = {.text = text, .spec = spec, .function = function};
    find_owners(&emitter);
    fprintf(text, "\n    template <class Fragment> INLINE void %s(Fragment &part) const {\n",
            function == FUNCTION_COMPUTE ? "compute" : "finish");
    write_first_loads(&emitter);
    const int end = FIRST_RESULT + spec->instruction_count;
    const bool computes = function == FUNCTION_COMPUTE;
    for (int value = FIRST_RESULT; value < end; value++) {
        const bool handed_over = computes && emit_hands_over(spec, spec_instruction(spec, value));
        if (emitter.owners[value] == value && !handed_over) write_kept(&emitter, value);
    }
    for (int value = FIRST_RESULT; computes && value < end; value++) {
        if (!emit_hands_over(spec, spec_instruction(spec, value))) continue;
        fputs("        ", text);
        write_fold(&emitter, "fold", value);
        fputs(");\n", text);
    }
    write_stores(&emitter);
    fputs("    }\n", text);
}
