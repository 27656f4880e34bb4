// Passes over the terms widen each variable's kind until none changes, and a last pass writes them.
// Only our own names, and numbers, are written.
#include "lang/typed_stack.h"

#include "python/apply.h"

enum { INLINED_WEIGHT = 2000 };

static bool is_integer(int kind) { return dtype_is_integer(kind_dtype(kind)); }

static bool is_number(const Value *value, long number) {
    int beyond = 0;
    return value->constant && PyLong_CheckExact(value->constant) &&
           PyLong_AsLongAndOverflow(value->constant, &beyond) == number && !beyond;
}

static int weaken(DType dtype) {
    return dtype == BOOL             ? BOOL
           : dtype_is_complex(dtype) ? WEAK_COMPLEX
           : dtype_is_inexact(dtype) ? WEAK_FLOAT
                                     : WEAK_INT;
}

static bool fold(Pass *pass, const Term *term, const Value *values) {
    PyObject *constants[MAX_ARITY] = {0};
    for (int k = 0; k < term_arity(term); k++) constants[k] = values[k].constant;
    OWNED PyObject *result = operate_on_host(term, constants);
    return result && push_constant(pass, result);
}

// A Python int is compared exactly with integers of any range.
static void widen_for_comparison(Value *values) {
    for (int k = 0; k < 2; k++) {
        Value *value = &values[k];
        if (value->kind != WEAK_INT || !is_integer(values[1 - k].kind)) continue;
        int beyond = 0;
        if (value->constant) PyLong_AsLongLongAndOverflow(value->constant, &beyond);
        if (beyond) PyLong_AsUnsignedLongLong(value->constant);
        value->kind = !beyond ? I64 : PyErr_Occurred() ? F64 : U64;
        PyErr_Clear();
    }
}

static bool guard_exponent(Pass *pass, const Step *step, const Value *exponent) {
    if (DTYPES[step->result].kind != 'i' || DTYPES[kind_dtype(exponent->kind)].kind != 'i')
        return true;
    if (exponent->constant) return refuse_negative_exponent(exponent->constant);
    say(pass, "if (t%d < 0)", exponent->term);
    return add_failure(pass, 0, exponent);
}

static bool choose_step(Pass *pass, const Term *term, Value *values, Step *step) {
    if (term->kind == TERM_CAST)
        return *step = (Step){.op = OP_positive, .result = term->dtype, .types = {term->dtype}},
               true;
    const Op op = term->kind == TERM_OPERATOR && term->op == OP_power && is_number(&values[1], 2)
                      ? OP_square
                      : term->op;
    if (op_is_comparison(op)) widen_for_comparison(values);
    if (!type_step(op, (int[]){values[0].kind, values[1].kind, values[2].kind}, NULL, step))
        return false;
    if (swaps_operands(step)) values[2] = values[0], values[0] = values[1], values[1] = values[2];
    if (op != OP_power) return true;
    if (!guard_exponent(pass, step, &values[1])) return false;
    if (values[1].constant) step->op = power_shortcut(values[1].constant);
    return true;
}

static bool operate(Pass *pass, const Term *term, Value *values) {
    bool all_constant = true, all_weak = true;
    for (int k = 0; k < term_arity(term); k++) {
        if (values[k].kind == UNKNOWN) return false;
        // The condition of a choice does not decide its kind.
        all_constant &= values[k].constant != NULL,
            all_weak &= values[k].kind >= WEAK_INT || (term->op == OP_where && k == 0);
    }
    if (all_constant) return fold(pass, term, values);
    Step step;
    if (!choose_step(pass, term, values, &step)) return false;
    // A variable that is weak so far may yet get a dtype, and NumPy's functions would follow that.
    const bool stays_weak =
        all_weak && term->kind != TERM_CAST &&
        (term->kind != TERM_FUNCTION || term->manner != GIVES_NUMPY || pass->hopeful);
    const int kind = term->manner == GIVES_PYTHON_INT ? WEAK_INT
                     : stays_weak                     ? weaken(step.result)
                                                      : (int)step.result;
    push(pass, kind);
    add(pass, "cast<%s>(op::%s(", type_name(kind), OPS[step.op].name);
    for (int k = 0; k < OPS[step.op].arity; k++) {
        add(pass, "%s", k ? ", " : "");
        if (!add_value(pass, "argument", &values[k], step.types[k])) return false;
    }
    if (pass->text) pass->typed->routine.weight += OPS[step.op].weight;
    return add(pass, "));"), true;
}

static bool write_operation(Pass *pass, const Term *term) {
    Value values[MAX_ARITY] = {0};
    const int first = pass->top -= term_arity(term);
    memcpy(values, pass->stack + first, term_arity(term) * sizeof *values);
    const Value right = values[1];
    const bool done = operate(pass, term, values);
    if (!done) pass->stack[first] = (Value){.kind = UNKNOWN};
    pass->top = first + 1;
    if (term->kind == TERM_LINK) pass->stack[pass->top++] = right;
    return done;
}

static bool check_integers(const Value *values, int count, const char *what) {
    for (int k = 0; k < count; k++)
        if (values[k].kind != UNKNOWN && !is_integer(values[k].kind))
            return FAIL(PyExc_TypeError, "%s must be an integer, not %S: write int(...)", what,
                        dtype_descr(kind_dtype(values[k].kind)));
    return true;
}

// The compiler can often prove that a constant, or the variable of a loop, is in range.
static bool is_predictable(const Pass *pass, const Value *index) {
    const Term *load = &pass->code->terms[index->term], *term = load;
    if (load->kind != TERM_LOAD) return index->constant;
    while (term > pass->code->terms && (term->kind != TERM_STORE || term->index != load->index))
        term--;
    return term > pass->code->terms && term[-1].kind == TERM_RANGE;
}

static bool write_read(Pass *pass, const Term *term) {
    const Signature *table = &pass->parameters[term->index];
    const Value *indices = pass->stack + (pass->top -= term->count);
    bool done = check_integers(indices, term->count, "a subscript") &&
                (term->count == table->ndim ||
                 FAIL(PyExc_IndexError, "this array takes %d subscript(s), one for each axis",
                      table->ndim));
    say(pass, "at = 0;");
    for (int axis = 0; done && pass->text && axis < term->count; axis++) {
        say(pass, "if (!%s(at, as_index(",
            table->is_long || is_predictable(pass, &indices[axis]) ? "locate" : "locate_short");
        done = add_value(pass, "cast", &indices[axis], kind_dtype(indices[axis].kind));
        add(pass, "), extent%d_%d, ", term->index, axis);
        add(pass, table->unit_stride && axis + 1 == term->count ? "1))" : "stride%d_%d))",
            term->index, axis);
        done = done && add_failure(pass, axis, &indices[axis]);
    }
    push(pass, table->kind);
    return add(pass, "cast<%s>(p%d.items[at]);", type_name(table->kind), term->index), done;
}

static bool write_extent(Pass *pass, const Term *term) {
    const int ndim = pass->parameters[term->index].ndim,
              axis = term->count < 0 ? term->count + ndim : term->count;
    push(pass, WEAK_INT);
    add(pass, "extent%d_%d;", term->index, axis);
    const bool fits =
        axis >= 0 && axis < ndim && (!term->object || PyLong_AsLong(term->object) == ndim);
    return fits ||
           FAIL(term->object ? PyExc_ValueError : PyExc_IndexError, "this array has %d axes", ndim);
}

static bool write_range(Pass *pass) {
    const Value *bounds = pass->stack + (pass->top -= 3), *step = bounds + 2;
    const int at = pass->term;
    bool done = check_integers(bounds, 3, "a bound of range()");
    for (int k = 0; done && k < 3; k++) {
        say(pass, "%s const i64 %s%d = ", k ? " " : "{",
            (const char *[]){"start", "stop", "step"}[k], at);
        done = add_value(pass, "cast", &bounds[k], I64), add(pass, ";");
    }
    if (done && (!step->constant || PyObject_Not(step->constant)))
        say(pass, "if (step%d == 0)", at), done = add_failure(pass, 0, step);
    if (is_number(step, 1))
        say(pass, "for (i64 i%d = start%d; i%d < stop%d; i%d++) {", at, at, at, at, at);
    else
        say(pass,
            "for (u64 i%d = start%d, n = range_length(start%d, stop%d, step%d); n; n--, i%d += "
            "step%d) {",
            at, at, at, at, at, at, at);
    pass->indent++, pass->typed->routine.loops = true;
    push(pass, WEAK_INT);
    return add(pass, "i%d;", at), done;
}

static bool write_store(Pass *pass, const Term *term) {
    const Value *value = &pass->stack[--pass->top];
    int *kind = &pass->variables[term->index];
    const int joined = join(*kind, value->kind);
    pass->changed |= joined != *kind, *kind = joined;
    if (!pass->text) return true;
    say(pass, "v%d = ", term->index);
    return add_value(pass, "cast", value, kind_dtype(joined)) && (add(pass, ";"), true);
}

static bool write_name(Pass *pass, const Term *term) {
    const int kind = pass->parameters[term->index].kind;
    if (kind == KIND_CONSTANT) return push_constant(pass, term->object);
    push(pass, kind);
    pass->stack[pass->top - 1].parameter = term->index;
    return add(pass, "p%d;", term->index), true;
}

// Every block is written in two pairs of braces, because a loop needs them.
static bool write_condition(Pass *pass, const Term *term) {
    const Value *value = &pass->stack[pass->top - 1 - term->count];
    say(pass, "{ if (%s", term->kind == TERM_UNLESS ? "!" : "");
    const bool done = add_value(pass, "cast", value, BOOL);
    return add(pass, ") {"), pass->indent++, done;
}

static bool write_term(Pass *pass, const Term *term) {
    switch (term->kind) {
    case TERM_NUMBER: return push_constant(pass, term->object);
    case TERM_NAME: return write_name(pass, term);
    case TERM_IF:
    case TERM_UNLESS: return write_condition(pass, term);
    case TERM_END: return pass->indent--, say(pass, "} }"), true;
    case TERM_DROP: return pass->top--, true;
    case TERM_LOAD:
        return push(pass, pass->variables[term->index]), add(pass, "v%d;", term->index), true;
    case TERM_STORE: return write_store(pass, term);
    case TERM_READ: return write_read(pass, term);
    case TERM_EXTENT: return write_extent(pass, term);
    case TERM_RANGE: return write_range(pass);
    case TERM_BREAK: return say(pass, "break;"), true;
    case TERM_CONTINUE: return say(pass, "continue;"), true;
    case TERM_JUMP: return say(pass, "goto end%d;", term->index), true;
    case TERM_LABEL: return say(pass, "end%d:;", term->index), true;
    default: return write_operation(pass, term);
    }
}

// An error in an early pass may go away as kinds widen. One that stays is raised by the last pass.
static bool run_pass(Pass *pass, bool raises) {
    const Code *code = pass->code;
    pass->top = 0, pass->indent = 1, pass->changed = false;
    if (PyList_SetSlice(pass->constants, 0, PY_SSIZE_T_MAX, NULL) < 0) return false;
    for (pass->term = 0; pass->term < code->term_count; pass->term++) {
        const Term *term = &code->terms[pass->term];
        pass->temporaries[pass->term] = UNKNOWN;
        if (write_term(pass, term)) continue;
        if (PyErr_Occurred() && (raises || PyErr_ExceptionMatches(PyExc_MemoryError)))
            return point_at(term);
        PyErr_Clear();
    }
    return true;
}

static bool settle_kinds(Pass *pass) {
    for (int k = 0; k < pass->code->variable_count; k++) pass->variables[k] = UNKNOWN;
    for (int hopeful = 1; hopeful >= 0; hopeful--)
        for (pass->hopeful = hopeful, pass->changed = true; pass->changed;)
            if (!run_pass(pass, false)) return false;
    if (!run_pass(pass, true)) return false;
    for (int k = 0; k < pass->code->results; k++)
        pass->typed->results[k] = kind_dtype(pass->stack[k].kind);
    return true;
}

static void write_head(Pass *pass) {
    const Code *code = pass->code;
    const Typed *typed = pass->typed;
    add(pass, "static %s %s run(int", typed->routine.weight > INLINED_WEIGHT ? "OUTLINE" : "INLINE",
        type_name(typed->results[0]));
    for (int k = 0; k < code->parameter_count; k++) {
        const Signature *given = &pass->parameters[k];
        const Parameter *parameter = &code->parameters[k];
        if (given->kind == KIND_CONSTANT) continue;
        if (parameter->is_element || parameter->is_read)
            add(pass, parameter->is_read ? ", Table<%s> p%d" : ", %s p%d", type_name(given->kind),
                k);
        for (int axis = 0; parameter->is_read && axis < given->ndim; axis++)
            add(pass, ", i64 stride%d_%d", k, axis);
        for (int axis = 0; axis < given->ndim; axis++) add(pass, ", i64 extent%d_%d", k, axis);
    }
    for (int k = 1; k < code->results; k++)
        add(pass, ", Table<%s> results%d", type_name(typed->results[k]), k);
    add(pass, "%s%s) {", code->results > 1 ? ", i64 place" : "",
        typed->can_fail ? ", Table<i64> report" : "");
    say(pass, "i64 at = 0;");
    for (int k = 0; k < code->parameter_count; k++) {
        const Signature *given = &pass->parameters[k];
        if (given->width && code->parameters[k].is_read)
            say(pass, "extent%d_%d = stride%d_%d = %d;", k, given->ndim - 1, k, given->ndim - 2,
                given->width);
    }
    for (int k = 0; k < code->variable_count; k++)
        if (pass->variables[k] != UNKNOWN) say(pass, "%s v%d{};", type_name(pass->variables[k]), k);
    for (int k = 0; k < code->term_count; k++)
        if (pass->temporaries[k] != UNKNOWN)
            add(pass, " %s t%d{};", type_name(pass->temporaries[k]), k);
}

static bool write_body(Pass *pass) {
    if (!run_pass(pass, true)) return false;
    for (int k = pass->code->results - 1; k >= 0; k--) {
        say(pass, k ? "put(results%d, place, " : "return (", k);
        if (!add_value(pass, "cast", &pass->stack[k], pass->typed->results[k])) return false;
        add(pass, ");");
    }
    return add(pass, "\n}\n"), true;
}

// The head depends on what the body turns out to need.
static bool write_routine(Pass *pass) {
    FREED char *head = NULL;
    FREED char *body = NULL;
    size_t size = 0;
    if (!(pass->text = open_memstream(&body, &size))) return PyErr_NoMemory(), false;
    const bool written = write_body(pass);
    if (fclose(pass->text) || !written || !(pass->text = open_memstream(&head, &size)))
        return written && (PyErr_NoMemory(), false);
    write_head(pass);
    if (fclose(pass->text)) return PyErr_NoMemory(), false;
    return (pass->typed->routine.text = PyBytes_FromFormat("%s%s", head, body));
}

static void free_typed(PyObject *capsule) {
    Typed *typed = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(typed->routine.text);
    PyMem_Free(typed);
}

PyObject *generate(const Code *code, const Signature *parameters) {
    static u64 serials;
    Typed *typed = PyMem_Calloc(1, sizeof *typed + code->parameter_count * sizeof *typed->casts);
    if (!typed) return PyErr_NoMemory();
    OWNED PyObject *capsule = PyCapsule_New(typed, NULL, free_typed);
    if (!capsule) return PyMem_Free(typed), NULL;
    typed->routine.serial = ++serials;
    OWNED PyObject *constants = PyList_New(0);
    Value *stack = calloc(code->term_count + 1, sizeof *stack);
    int *kinds = calloc(code->variable_count + code->term_count, sizeof *kinds);
    Pass pass = {code,
                 parameters,
                 typed,
                 constants,
                 stack,
                 .variables = kinds,
                 .temporaries = kinds ? kinds + code->variable_count : NULL};
    const bool done = constants && stack && kinds ? settle_kinds(&pass) && write_routine(&pass)
                                                  : PyErr_NoMemory() != NULL;
    free(stack), free(kinds);
    return done ? Py_NewRef(capsule) : NULL;
}
