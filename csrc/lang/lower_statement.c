// An assignment emits nothing: it binds a name to a value. PHIs arise where paths meet.
#include "lang/lower.h"

#include "lang/flow.h"

struct Loop {
    int header;
    int carried_count;
    int *carried; // the variable behind each PHI of the header
    int *values;  // room for a jump's uses
    Join exit;
};

static bool lower_block(Scope *scope, PyObject *statements);

static bool bind_name(Scope *scope, PyObject *target, int value) {
    if (value == NONE) return false;
    if (!node_is(target, "Name"))
        return scope_refuse(
            scope, target,
            "only names can be assigned: return the values, and write them with out=");
    *scope_variable(scope, node_field(target, "id")) = (Binding){value, true};
    return true;
}

static bool bind_target(Scope *scope, PyObject *target, const Values *values) {
    PyObject *names = node_items(target);
    if (!names && values->is_tuple)
        return scope_refuse(scope, target,
                            "there are several values: assign them to as many names");
    if (!names) return bind_name(scope, target, values->items[0]);
    if (!values->is_tuple || values->count != PyList_GET_SIZE(names))
        return scope_refuse(scope, target, "%zd names cannot take %d value(s)",
                            PyList_GET_SIZE(names), values->count);
    for (int k = 0; k < values->count; k++)
        if (!bind_name(scope, PyList_GET_ITEM(names, k), values->items[k])) return false;
    return true;
}

static bool lower_assignment(Scope *scope, PyObject *node) {
    PyObject *targets = node_field(node, "targets");
    PyObject *names = node_items(PyList_GET_ITEM(targets, 0));
    Values values;
    if (!lower_values(scope, node_field(node, "value"), names ? (int)PyList_GET_SIZE(names) : 0,
                      &values))
        return false;
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(targets); k++)
        if (!bind_target(scope, PyList_GET_ITEM(targets, k), &values)) return false;
    return true;
}

static bool lower_update(Scope *scope, PyObject *node) {
    PyObject *target = node_field(node, "target"), *symbol = node_field(node, "op");
    const int left = lower_value(scope, target);
    const int right = left == NONE ? NONE : lower_value(scope, node_field(node, "value"));
    return bind_name(scope, target, lower_operator(scope, node, symbol, left, right));
}

static bool add_path(Scope *scope, PyObject *node, Join *join) {
    return join_add(scope, node, join, scope->bindings, scope->variable_count);
}

// A copy of the bindings, to be freed.
static Binding *save_bindings(const Scope *scope) {
    Binding *saved = PyMem_Malloc((scope->variable_count + 1) * sizeof *saved);
    if (!saved) return (Binding *)PyErr_NoMemory();
    return memcpy(saved, scope->bindings, scope->variable_count * sizeof *saved);
}

static void restore_bindings(Scope *scope, const Binding *saved) {
    memcpy(scope->bindings, saved, scope->variable_count * sizeof *saved);
}

static bool lower_branches(Scope *scope, PyObject *node) {
    scope->code->is_straight = false;
    const int condition = lower_condition(scope, node_field(node, "test"));
    SCOPED_JOIN Join join = {0};
    if (!join_open(scope, node, (Instruction){.opcode = IR_IF}, &condition, &join)) return false;
    PY_FREED Binding *before = save_bindings(scope);
    if (!before || !lower_block(scope, node_field(node, "body")) || !add_path(scope, node, &join) ||
        !join_else(scope, node, &join))
        return false;
    restore_bindings(scope, before);
    return lower_block(scope, node_field(node, "orelse")) && add_path(scope, node, &join) &&
           join_close(scope, node, &join, scope->bindings);
}

static bool aim_at_header(Scope *scope, const Loop *loop, int jump) {
    for (int k = 0; k < loop->carried_count; k++)
        loop->values[k] = scope->bindings[loop->carried[k]].value;
    return jump != NONE &&
           scope_aim_jump(scope->code, jump, loop->header, loop->values, loop->carried_count);
}

// A loop carries each variable that it assigns, if that has a value on the way in.
static bool find_carried(Scope *scope, PyObject *node, Loop *loop) {
    OWNED PyObject *names = PyObject_CallMethod(scope->source, "assigned_in", "O", node);
    if (!names) return false;
    loop->carried = PyMem_Malloc((2 * PyList_GET_SIZE(names) + 1) * sizeof(int));
    if (!loop->carried) return PyErr_NoMemory();
    loop->values = loop->carried + PyList_GET_SIZE(names);
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(names); k++) {
        const Binding *variable = scope_variable(scope, PyList_GET_ITEM(names, k));
        if (variable->value != NONE)
            loop->carried[loop->carried_count++] = (int)(variable - scope->bindings);
    }
    return true;
}

// Emits everything up to the header's PHIs. `where` is the node that gives the uses of the LOOP.
static bool begin_loop(Scope *scope, PyObject *node, PyObject *where, const Values *uses,
                       Loop *loop) {
    const Instruction block = {.opcode = IR_BLOCK, .is_loop = true};
    if (!find_carried(scope, node, loop) || !join_open(scope, node, block, NULL, &loop->exit))
        return false;
    const int entry = scope_jump(scope, node);
    if (entry == NONE) return false;
    const Instruction header = {.opcode = IR_LOOP, .phi_count = loop->carried_count};
    loop->header = scope_emit(scope, where, header, uses->items, uses->count);
    if (loop->header == NONE || !aim_at_header(scope, loop, entry)) return false;
    for (int k = 0; k < loop->carried_count; k++) {
        const Instruction phi = {.opcode = IR_PHI, .link = loop->header};
        Binding *variable = &scope->bindings[loop->carried[k]];
        variable->value = scope_emit(scope, node, phi, NULL, 0);
        if (variable->value == NONE) return false;
    }
    loop->exit.first_hidden = scope->code->count;
    scope->is_reached = scope->code->has_loops = true;
    scope->code->is_straight = false;
    return true;
}

// A loop that runs out leaves with the bindings that its header has.
static bool end_loop(Scope *scope, PyObject *node, Loop *loop, const Binding *at_header) {
    if (scope->is_reached && !aim_at_header(scope, loop, scope_jump(scope, node))) return false;
    const int end = scope_emit(scope, node, (Instruction){.opcode = IR_END}, NULL, 0);
    scope->code->instructions[loop->header].link = end;
    scope->is_reached = true;
    restore_bindings(scope, at_header);
    return end != NONE && add_path(scope, node, &loop->exit) &&
           join_close(scope, node, &loop->exit, scope->bindings);
}

static void free_loop(Loop *loop) {
    PyMem_Free(loop->carried);
    join_free(&loop->exit);
}

static bool lower_for(Scope *scope, PyObject *node) {
    PyObject *call = node_field(node, "iter"), *target = node_field(node, "target");
    PyObject *bounds =
        ir_keep(scope->code, PyObject_CallMethod(scope->source, "range_bounds", "O", call));
    if (!bounds) return false;
    if (PyList_GET_SIZE(node_field(node, "orelse")))
        return scope_refuse(scope, node, "a loop has no `else` here: set a flag before `break`");
    Values range;
    __attribute__((cleanup(free_loop))) Loop loop = {0};
    if (!lower_values(scope, bounds, 0, &range) || !begin_loop(scope, node, call, &range, &loop))
        return false;
    PY_FREED Binding *at_header = save_bindings(scope);
    const Instruction counter = {.opcode = IR_COUNTER, .link = loop.header};
    if (!at_header || !bind_name(scope, target, scope_emit(scope, node, counter, NULL, 0)))
        return false;
    Loop *outer = scope->loop;
    scope->loop = &loop;
    const bool lowered = lower_block(scope, node_field(node, "body"));
    scope->loop = outer;
    return lowered && end_loop(scope, node, &loop, at_header);
}

static bool lower_return(Scope *scope, PyObject *node) {
    PyObject *returned = node_field(node, "value");
    if (returned == Py_None) return scope_refuse(scope, node, "`return` needs a value");
    Values values;
    if (!lower_values(scope, returned, 0, &values)) return false;
    const Values *earlier = &scope->results;
    if (earlier->count && (values.count != earlier->count || values.is_tuple != earlier->is_tuple))
        return scope_refuse(scope, node,
                            "every `return` must give as many values as the first, which gives %d",
                            earlier->count);
    scope->results = values;
    if (!scope->returns) {
        scope->is_reached = false;
        return true;
    }
    Binding results[MAX_DIMS];
    for (int k = 0; k < values.count; k++) results[k] = (Binding){values.items[k], true};
    return join_add(scope, node, scope->returns, results, values.count);
}

static bool lower_statement(Scope *scope, PyObject *node) {
    if (node_is(node, "Assign")) return lower_assignment(scope, node);
    if (node_is(node, "AugAssign")) return lower_update(scope, node);
    if (node_is(node, "If")) return lower_branches(scope, node);
    if (node_is(node, "For")) return lower_for(scope, node);
    if (node_is(node, "Return")) return lower_return(scope, node);
    if (node_is(node, "Pass")) return true;
    if (node_is(node, "Break") || node_is(node, "Continue")) {
        if (!scope->loop) return scope_refuse(scope, node, "this is outside any loop");
        if (node_is(node, "Break")) return add_path(scope, node, &scope->loop->exit);
        return aim_at_header(scope, scope->loop, scope_jump(scope, node));
    }
    if (node_is(node, "While"))
        return scope_refuse(
            scope, node,
            "`while` could run for ever: write `for _ in range(limit)` with a `break`");
    if (node_is(node, "Expr"))
        return scope_refuse(scope, node, "this value goes nowhere: assign it, or `return` it");
    return scope_refuse(scope, node,
                        "%s is not part of the language: write assignments, `if`, "
                        "`for ... in range(...)`, `break`, `continue` and `return`",
                        node_class(node));
}

static bool lower_block(Scope *scope, PyObject *statements) {
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(statements); k++) {
        PyObject *node = PyList_GET_ITEM(statements, k);
        if (!scope->is_reached) return scope_refuse(scope, node, "this can never run: remove it");
        if (!scope_deepen(scope, node) || !lower_statement(scope, node)) return false;
        scope->depth--;
    }
    return true;
}

static void close_scope(Scope *scope) {
    Py_XDECREF(scope->indices);
    PyMem_Free(scope->bindings);
}

// `names` is a list of the variables, which all start unset.
static bool open_scope(Scope *scope, PyObject *names) {
    scope->is_reached = true;
    scope->variable_count = (int)PyList_GET_SIZE(names);
    scope->bindings = PyMem_Malloc((scope->variable_count + 1) * sizeof(Binding));
    scope->indices = PyDict_New();
    if (!scope->bindings || !scope->indices) return PyErr_NoMemory();
    for (int k = 0; k < scope->variable_count; k++) {
        scope->bindings[k] = (Binding){.value = NONE};
        OWNED PyObject *index = PyLong_FromLong(k);
        if (!index || PyDict_SetItem(scope->indices, PyList_GET_ITEM(names, k), index) < 0)
            return false;
    }
    return true;
}

static PyObject *last_statement(const Scope *scope) {
    PyObject *body = node_field(scope->source, "body");
    return PyList_GET_ITEM(body, PyList_GET_SIZE(body) - 1);
}

// Leaves the function's results in scope->results.
static bool lower_body(Scope *scope) {
    PyObject *last = last_statement(scope);
    const bool returns_early = node_field(scope->source, "returns_early") == Py_True;
    SCOPED_JOIN Join returns = {0};
    if (returns_early && !join_open(scope, last, (Instruction){.opcode = IR_BLOCK}, NULL, &returns))
        return false;
    scope->returns = returns_early ? &returns : NULL;
    const bool lowered = lower_block(scope, node_field(scope->source, "body"));
    scope->returns = NULL;
    if (!lowered) return false;
    if (scope->is_reached)
        return scope_refuse(scope, last,
                            "a path ends here with no result: add a `return` after this");
    if (!returns_early) return true;
    Binding merged[MAX_DIMS] = {0};
    if (!join_close(scope, last, &returns, merged)) return false;
    for (int k = 0; k < scope->results.count; k++) scope->results.items[k] = merged[k].value;
    return true;
}

bool lower_inlined(Scope *scope, PyObject *call, PyObject *source, PyObject *bound,
                   Values *results) {
    const Scope *outer = scope;
    while (outer->caller && outer->source != source) outer = outer->caller;
    if (outer->source == source)
        return scope_refuse(scope, call, "a function cannot call itself: write a `for` loop");
    __attribute__((cleanup(close_scope))) Scope callee = {
        .code = scope->code, .caller = scope, .source = source, .depth = scope->depth};
    if (node_field(source, "is_built_in") == Py_True) callee.call = scope_locate(scope, call);
    if (!open_scope(&callee, node_field(source, "local_names"))) return false;
    PyObject *name = NULL, *argument = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(bound, &at, &name, &argument);) {
        const int value = lower_value(scope, argument);
        if (value == NONE) return false;
        *scope_variable(&callee, name) = (Binding){value, true};
    }
    if (!lower_body(&callee)) return false;
    *results = callee.results;
    return true;
}

static bool check_tables(const Code *code) {
    for (int use = 0; use < code->use_count; use++) {
        const Instruction *used = &code->instructions[code->uses[use].value];
        if (code->uses[use].is_live && used->opcode == IR_PARAMETER &&
            code->parameters[used->parameter].is_table)
            return ir_fail(code->instructions[code->uses[use].user].location, PyExc_SyntaxError,
                           "a table is used here element by element: pass it twice, under two "
                           "names");
    }
    return true;
}

bool lower_source(Code *code, PyObject *source) {
    code->kept = Py_BuildValue("[O]", source);
    code->parameter_indices = PyDict_New();
    code->called = PyDict_New();
    if (!code->kept || !code->parameter_indices || !code->called) return false;
    code->source = source;
    code->is_straight = true;
    code->is_expression = node_field(source, "is_expression") == Py_True;

    __attribute__((cleanup(close_scope))) Scope scope = {.code = code, .source = source};
    PyObject *names = node_field(source, "assigned"), *last = last_statement(&scope);
    if (!open_scope(&scope, names)) return false;
    for (int k = 0; k < scope.variable_count; k++) {
        scope.bindings[k].value = scope_parameter(&scope, last, PyList_GET_ITEM(names, k));
        if (scope.bindings[k].value == NONE) return false;
    }
    if (!lower_body(&scope)) return false;
    if (scope.results.count > MAX_RESULTS)
        return scope_refuse(&scope, last, "there are over %d results", MAX_RESULTS);
    code->gives_tuple = scope.results.is_tuple;
    return scope_emit(&scope, last, (Instruction){.opcode = IR_RESULT}, scope.results.items,
                      scope.results.count) != NONE &&
           flow_analyze(code) && check_tables(code);
}
