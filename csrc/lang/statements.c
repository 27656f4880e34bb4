// From the syntax tree of statements to terms.
#include "lang/scope.h"

static bool lower_block(Scope *scope, PyObject *statements);

static bool store(Scope *scope, PyObject *target, PyObject *name) {
    PyObject *index = PyDict_GetItem(scope->variables, name);
    return EMIT(target, TERM_STORE, .index = (int)PyLong_AsLong(index)) &&
           PySet_Add(scope->set, name) == 0;
}

static bool store_target(Scope *scope, PyObject *target) {
    if (is_a(target, "Name")) return store(scope, target, field(target, "id"));
    return REFUSE(target,
                  "only names can be assigned: return the values, and write them with out=");
}

// The values are in the variables from `first` on. `count` is 0 for one that is no tuple.
static bool assign(Scope *scope, PyObject *target, int first, int count) {
    PyObject *names = items_of(target);
    const int wanted = names ? (int)PyList_GET_SIZE(names) : 0;
    if (!names && count)
        return REFUSE(target, "there are several values: assign them to as many names");
    if (names && (!count || count != wanted))
        return REFUSE(target, "%d names cannot take %d value(s)", wanted, count ? count : 1);
    for (int k = 0; k < greatest(count, 1); k++)
        if (!EMIT(target, TERM_LOAD, .index = first + k) ||
            !store_target(scope, names ? PyList_GET_ITEM(names, k) : target))
            return false;
    return true;
}

static bool store_all(Scope *scope, PyObject *node, int first, int count) {
    while (count--)
        if (!EMIT(node, TERM_STORE, .index = first + count)) return false;
    return true;
}

static bool lower_assignment(Scope *scope, PyObject *node) {
    PyObject *targets = field(node, "targets"), *names = items_of(PyList_GET_ITEM(targets, 0));
    int count = 0;
    if (!lower_several(scope, field(node, "value"), names ? (int)PyList_GET_SIZE(names) : 0,
                       &count))
        return false;
    if (!names && !count && PyList_GET_SIZE(targets) == 1)
        return store_target(scope, PyList_GET_ITEM(targets, 0));
    const int first = scope->code->variable_count;
    scope->code->variable_count += count ? count : 1;
    bool done = store_all(scope, node, first, count ? count : 1);
    for (Py_ssize_t k = 0; done && k < PyList_GET_SIZE(targets); k++)
        done = assign(scope, PyList_GET_ITEM(targets, k), first, count);
    return done;
}

static bool lower_update(Scope *scope, PyObject *node) {
    PyObject *target = field(node, "target");
    if (!is_a(target, "Name")) return store_target(scope, target);
    return lower(scope, target) && lower(scope, field(node, "value")) &&
           emit_operator(scope, TERM_OPERATOR, field(node, "op"), node) &&
           store_target(scope, target);
}

static bool lower_branches(Scope *scope, PyObject *node) {
    OWNED PyObject *before = PySet_New(scope->set);
    if (!before || !lower(scope, field(node, "test")) || !EMIT(node, TERM_IF) ||
        !lower_block(scope, field(node, "body")) || !EMIT(node, TERM_END))
        return false;
    OWNED PyObject *taken = scope->set;
    scope->set = Py_NewRef(before);
    if (!EMIT(node, TERM_UNLESS) || !lower_block(scope, field(node, "orelse")) ||
        !EMIT(node, TERM_END) || !EMIT(node, TERM_DROP))
        return false;
    if (!taken) return true;
    Py_XSETREF(scope->set, scope->set ? PyNumber_And(taken, scope->set) : Py_NewRef(taken));
    return scope->set;
}

static bool lower_loop(Scope *scope, PyObject *node) {
    PyObject *call = field(node, "iter");
    PyObject *bounds = keep(scope, PyObject_CallMethod(scope->source, "range_bounds", "O", call));
    if (!bounds) return false;
    if (PyList_GET_SIZE(field(node, "orelse")))
        return REFUSE(node, "a loop has no `else` here: set a flag before `break`");
    for (int k = 0; k < 3; k++)
        if (!lower(scope, PyList_GET_ITEM(bounds, k))) return false;
    OWNED PyObject *before = PySet_New(scope->set);
    scope->loops++;
    if (!before || !EMIT(call, TERM_RANGE) || !store_target(scope, field(node, "target")) ||
        !lower_block(scope, field(node, "body")))
        return false;
    scope->loops--;
    Py_XSETREF(scope->set, Py_NewRef(before));
    return EMIT(node, TERM_END);
}

static bool leave(Scope *scope, PyObject *node, Term term) {
    Py_CLEAR(scope->set);
    return emit(scope, node, term);
}

static bool lower_return(Scope *scope, PyObject *node) {
    int count = 0;
    if (field(node, "value") == Py_None) return REFUSE(node, "`return` needs a value");
    if (!lower_several(scope, field(node, "value"), 0, &count)) return false;
    const int results = count ? count : 1;
    if (!scope->results) {
        scope->results = results, scope->gives_tuple = count > 0,
        scope->first_result = scope->code->variable_count;
        scope->code->variable_count += results;
    }
    if (results != scope->results || (count > 0) != scope->gives_tuple)
        return REFUSE(node, "every `return` must give as many values as the first, which gives %d",
                      scope->results);
    return store_all(scope, node, scope->first_result, results) &&
           leave(scope, node, (Term){.kind = TERM_JUMP, .index = scope->label});
}

static bool lower_statement(Scope *scope, PyObject *node) {
    if (is_a(node, "Assign")) return lower_assignment(scope, node);
    if (is_a(node, "AugAssign")) return lower_update(scope, node);
    if (is_a(node, "If")) return lower_branches(scope, node);
    if (is_a(node, "For")) return lower_loop(scope, node);
    if (is_a(node, "Return")) return lower_return(scope, node);
    if (is_a(node, "Break") || is_a(node, "Continue"))
        return scope->loops
                   ? leave(scope, node,
                           (Term){.kind = is_a(node, "Break") ? TERM_BREAK : TERM_CONTINUE})
                   : REFUSE(node, "this is outside any loop");
    if (is_a(node, "While"))
        return REFUSE(node,
                      "`while` could run for ever: write `for _ in range(limit)` with a `break`");
    if (is_a(node, "Expr"))
        return REFUSE(node, "this value goes nowhere: assign it, or `return` it");
    return is_a(node, "Pass") || REFUSE(node,
                                        "%s is not part of the language: write assignments, `if`, "
                                        "`for ... in range(...)`, `break`, `continue` and `return`",
                                        class_of(node));
}

static bool lower_block(Scope *scope, PyObject *statements) {
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(statements); k++) {
        PyObject *node = PyList_GET_ITEM(statements, k);
        if (!scope->set) return REFUSE(node, "this can never run: remove it");
        if (!deepen(scope, node) || !lower_statement(scope, node)) return false;
        scope->depth--;
    }
    return true;
}

static void close_scope(Scope *scope) {
    Py_XDECREF(scope->variables);
    Py_XDECREF(scope->aliases);
    Py_XDECREF(scope->set);
    Py_XDECREF(scope->seeds);
}
#define SCOPED __attribute__((cleanup(close_scope)))

static bool add_variable(Scope *scope, PyObject *name) {
    OWNED PyObject *index = PyLong_FromLong(scope->code->variable_count++);
    return index && PyDict_SetItem(scope->variables, name, index) == 0;
}

static bool open_scope(Scope *scope) {
    scope->variables = PyDict_New(), scope->aliases = PyDict_New(), scope->set = PySet_New(NULL);
    scope->label = scope->code->variable_count++;
    PyObject *names = field(scope->source, "assigned");
    bool open = scope->variables && scope->aliases && scope->set && names;
    for (Py_ssize_t k = 0; open && k < PyList_GET_SIZE(names); k++)
        open = add_variable(scope, PyList_GET_ITEM(names, k));
    return open;
}

// Leaves the results on the stack.
static bool lower_body(Scope *scope) {
    PyObject *body = field(scope->source, "body"),
             *last = PyList_GET_ITEM(body, PyList_GET_SIZE(body) - 1);
    if (!lower_block(scope, body)) return false;
    if (scope->set)
        return REFUSE(last, "a path ends here with no result: add a `return` after this");
    bool done = EMIT(last, TERM_LABEL, .index = scope->label);
    for (int k = 0; done && k < scope->results; k++)
        done = EMIT(last, TERM_LOAD, .index = scope->first_result + k);
    return done;
}

// A name or a number stands in for a parameter that is never assigned, so a table can be passed on.
static bool pass_argument(Scope *scope, Scope *callee, PyObject *name, PyObject *node) {
    const bool is_assigned = PyDict_GetItem(callee->variables, name);
    if (!is_assigned && (is_a(node, "Name") || is_a(node, "Constant")))
        return PyDict_SetItem(callee->aliases, name, node) == 0;

    return (is_assigned || add_variable(callee, name)) && lower(scope, node) &&
           EMIT(node, TERM_STORE,
                .index = (int)PyLong_AsLong(PyDict_GetItem(callee->variables, name))) &&
           PySet_Add(callee->set, name) == 0;
}

bool lower_inlined(Scope *scope, PyObject *call, PyObject *source, PyObject *bound, int *count) {
    const Scope *outer = scope;
    while (outer->caller && outer->source != source) outer = outer->caller;
    if (outer->source == source)
        return REFUSE(call, "a function cannot call itself: write a `for` loop");
    SCOPED Scope callee = {
        .code = scope->code, .caller = scope, .source = source, .depth = scope->depth};
    if (!open_scope(&callee)) return false;
    PyObject *name = NULL, *node = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(bound, &at, &name, &node);)
        if (!pass_argument(scope, &callee, name, node)) return false;
    if (!lower_body(&callee)) return false;
    *count = callee.gives_tuple ? callee.results : 0;
    return true;
}

// A variable that may be read before it is assigned starts as the operand of its name. Which those
// are is known only after a first try.
static bool lower_seeded(Code *code, PyObject *source, PyObject *seeds) {
    SCOPED Scope top = {.code = code, .source = source, .seeds = Py_NewRef(seeds)};
    Scope *scope = &top;
    code->term_count = code->parameter_count = code->variable_count = 0;
    if (!open_scope(scope)) return false;
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(seeds); k++) {
        PyObject *node = PyList_GET_ITEM(seeds, k);
        if (!emit_parameter(scope, node, node, (Term){.kind = TERM_NAME}) ||
            !store_target(scope, node))
            return false;
    }
    PyObject *expression = field(source, "expression"),
             *first = PyList_GET_ITEM(field(source, "body"), 0);
    int count = 0;
    if (!(expression == Py_None ? lower_body(scope) : lower_several(scope, expression, 0, &count)))
        return false;
    code->results = (int)greatest(greatest(scope->results, count), 1),
    code->gives_tuple = scope->gives_tuple || count;
    code->needs_routine |= code->gives_tuple;
    return code->results <= MAX_RESULTS || REFUSE(first, "there are over %d results", MAX_RESULTS);
}

static void free_code(PyObject *capsule) {
    Code *code = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(code->kept);
    Py_XDECREF(code->routines);
    PyMem_Free(code->terms);
    PyMem_Free(code->parameters);
    PyMem_Free(code);
}

PyObject *lower_source(PyObject *source) {
    Code *code = PyMem_Calloc(1, sizeof *code);
    if (!code) return PyErr_NoMemory();
    OWNED PyObject *capsule = PyCapsule_New(code, NULL, free_code);
    if (!capsule) return PyMem_Free(code), NULL;
    OWNED PyObject *seeds = PyList_New(0);
    code->kept = Py_BuildValue("[O]", source), code->routines = PyDict_New();
    const bool lowered = seeds && code->kept && code->routines &&
                         lower_seeded(code, source, seeds) &&
                         (!PyList_GET_SIZE(seeds) || lower_seeded(code, source, seeds));
    return lowered ? Py_NewRef(capsule) : NULL;
}
