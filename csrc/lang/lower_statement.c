// An assignment emits nothing: it binds a name to a value. PHIs arise where paths meet.
#include "lang/lower.h"

#include "lang/aliases.h"
#include "lang/flow.h"
#include "lang/local.h"
#include "lang/loop.h"

static bool lower_block(Scope *scope, PyObject *statements);

static bool bind_name(Scope *scope, PyObject *target, int value) {
    if (value == NONE) return false;
    if (!node_is(target, "Name"))
        return scope_refuse(scope, target,
                            "only names and the items of local arrays can be assigned: return the "
                            "values, and write them with out=");
    *scope_variable(scope, node_field(target, "id")) = (Binding){value, true};
    return true;
}

static bool lower_target_window(Scope *scope, PyObject *target, Compound *window) {
    return lower_window(scope, node_field(target, "value"), node_field(target, "slice"), window);
}

static bool bind_target(Scope *scope, PyObject *target, Values values) {
    PyObject *names = node_items(target);
    Compound window;
    if (!values.count) return scope_refuse(scope, target, "this is given no value");
    if (node_is(target, "Subscript")) {
        const int value =
            values.is_tuple ? local_stack(scope, target, &values, NONE) : values.items[0];
        return value != NONE && lower_target_window(scope, target, &window) &&
               local_assign(scope, target, &window, value, CASTING_ITEM);
    }
    if (!names && values.is_tuple)
        return scope_refuse(scope, target,
                            "there are several values: assign them to as many names, or make a "
                            "local array of them with np.array([...])");
    if (!names) return bind_name(scope, target, local_computed(scope, target, values.items[0]));
    if (!values.is_tuple && scope_array(scope, values.items[0]) &&
        !lower_rows(scope, target, values.items[0], &values))
        return false;
    if (!values.is_tuple || values.count != PyList_GET_SIZE(names))
        return ir_fail(scope_locate(scope, target),
                       values.is_measured ? PyExc_ValueError : PyExc_SyntaxError,
                       "%zd names cannot take %d value(s)", PyList_GET_SIZE(names), values.count);
    for (int k = 0; k < values.count; k++)
        if (!bind_target(scope, PyList_GET_ITEM(names, k), (Values){.count = 1, {values.items[k]}}))
            return false;
    return true;
}

static bool lower_assignment(Scope *scope, PyObject *node) {
    PyObject *targets = node_field(node, "targets");
    Values values;
    if (!lower_values(scope, node_field(node, "value"), &values)) return false;
    if (values.count && PyList_GET_SIZE(targets) > 1) {
        values.items[0] = local_computed(scope, node, values.items[0]);
        if (values.items[0] == NONE) return false;
    }
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(targets); k++)
        if (!bind_target(scope, PyList_GET_ITEM(targets, k), values)) return false;
    return true;
}

// An array is changed in place.
static bool lower_augmented(Scope *scope, PyObject *node) {
    PyObject *target = node_field(node, "target"), *symbol = node_field(node, "op");
    const bool is_item = node_is(target, "Subscript");
    Compound window;
    if (is_item && !lower_target_window(scope, target, &window)) return false;
    const int left = is_item ? local_read(scope, target, &window) : lower_value(scope, target);
    const int right = left == NONE ? NONE : lower_value(scope, node_field(node, "value"));
    const int value = lower_operator(scope, node, symbol, left, right);
    if (value == NONE) return false;
    const Compound *array = scope_array(scope, left);
    if (array) return local_assign(scope, node, array, value, CASTING_SAME_KIND);
    if (is_item) return local_assign(scope, node, &window, value, CASTING_ITEM);
    return bind_name(scope, target, local_computed(scope, node, value));
}

static bool lower_branches(Scope *scope, PyObject *node) {
    scope->code->is_straight = false;
    const int condition = lower_condition(scope, node_field(node, "test"));
    SCOPED_JOIN Join join = {0};
    if (!join_open(scope, node, (Instruction){.opcode = IR_IF}, &condition, &join) ||
        !loop_note_rebound(scope, node, &join))
        return false;
    PY_FREED Binding *before = scope_save_bindings(scope);
    if (!before || !lower_block(scope, node_field(node, "body")) ||
        !loop_add_path(scope, node, &join) || !join_else(scope, node, &join))
        return false;
    scope_restore_bindings(scope, before);
    return lower_block(scope, node_field(node, "orelse")) && loop_add_path(scope, node, &join) &&
           join_close(scope, node, &join, scope->bindings);
}

static bool lower_loop_body(Scope *scope, PyObject *node, Loop *loop) {
    Loop *outer = scope->loop;
    scope->loop = loop;
    const bool lowered = lower_block(scope, node_field(node, "body"));
    scope->loop = outer;
    return lowered && loop_end(scope, node, loop);
}

static bool lower_for(Scope *scope, PyObject *node) {
    PyObject *call = node_field(node, "iter"), *target = node_field(node, "target");
    PyObject *bounds =
        ir_keep(scope->code, PyObject_CallMethod(scope->source, "range_bounds", "O", call));
    Values range;
    SCOPED_LOOP loop = {0};
    return bounds && lower_values(scope, bounds, &range) &&
           loop_begin(scope, node, call, &range, &loop) &&
           bind_name(scope, target, loop_counter(scope, node, &loop)) &&
           lower_loop_body(scope, node, &loop);
}

// The Source has made its condition an `if` with a `break`.
static bool lower_while(Scope *scope, PyObject *node) {
    PyObject *endless =
        ir_keep(scope->code, PyObject_CallMethod(scope->source, "endless", "O", node));
    SCOPED_LOOP loop = {0};
    return endless && loop_begin(scope, node, node_field(node, "test"), NULL, &loop) &&
           lower_loop_body(scope, endless, &loop);
}

static bool leave_with(Scope *scope, PyObject *node, const Values *values) {
    const Values *earlier = &scope->results;
    if (scope->has_returned &&
        (values->count != earlier->count || values->is_tuple != earlier->is_tuple))
        return scope_refuse(scope, node,
                            "every `return` must give as many values as the first, which gives %d",
                            earlier->count);
    scope->results = *values;
    scope->has_returned = true;
    if (!scope->returns) return true;
    Binding results[MAX_DIMS];
    for (int k = 0; k < values->count; k++) {
        results[k] = (Binding){local_own(scope, node, values->items[k]), true};
        if (results[k].value == NONE) return false;
    }
    return join_add(scope, node, scope->returns, results, values->count);
}

static bool lower_return(Scope *scope, PyObject *node) {
    PyObject *returned = node_field(node, "value");
    Values values = {0};
    if ((returned != Py_None && !lower_values(scope, returned, &values)) ||
        !leave_with(scope, node, &values))
        return false;
    scope->is_reached = false;
    return true;
}

// A call may be made for what it does.
static bool lower_effect(Scope *scope, PyObject *node) {
    PyObject *call = node_field(node, "value");
    Values dropped;
    const int effects = scope->code->effect_count;
    if (node_is(call, "Call") && !lower_values(scope, call, &dropped)) return false;
    return (node_is(call, "Call") && (!dropped.count || scope->code->effect_count > effects)) ||
           scope_refuse(scope, node, "this value goes nowhere: assign it, or `return` it");
}

static bool lower_statement(Scope *scope, PyObject *node) {
    if (node_is(node, "Assign")) return lower_assignment(scope, node);
    if (node_is(node, "AugAssign")) return lower_augmented(scope, node);
    if (node_is(node, "If")) return lower_branches(scope, node);
    if (node_is(node, "For")) return lower_for(scope, node);
    if (node_is(node, "Return")) return lower_return(scope, node);
    if (node_is(node, "Pass")) return true;
    if (node_is(node, "Break") || node_is(node, "Continue")) {
        if (!scope->loop) return scope_refuse(scope, node, "this is outside any loop");
        if (node_is(node, "Break")) return loop_add_path(scope, node, &scope->loop->exit);
        return loop_continue(scope, node, scope->loop);
    }
    if (node_is(node, "While")) return lower_while(scope, node);
    if (node_is(node, "Expr")) return lower_effect(scope, node);
    return scope_refuse(scope, node,
                        "%s is not part of the language: write assignments, `if`, `while`, "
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
    scope->calls_helpers = node_field(scope->source, "calls_helpers") == Py_True;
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

static bool refuse_no_result(Scope *scope) {
    return scope_refuse(scope, last_statement(scope),
                        "a path ends here with no result: add a `return` with a value");
}

// Leaves the function's results in scope->results.
static bool lower_body(Scope *scope) {
    PyObject *last = last_statement(scope);
    const bool returns_early = node_field(scope->source, "returns_early") == Py_True;
    SCOPED_JOIN Join returns = {0};
    if (returns_early && !join_open(scope, last, (Instruction){.opcode = IR_BLOCK}, NULL, &returns))
        return false;
    scope->returns = returns_early ? &returns : NULL;
    bool lowered = lower_block(scope, node_field(scope->source, "body"));
    if (lowered && scope->is_reached)
        lowered =
            scope->results.count ? refuse_no_result(scope) : leave_with(scope, last, &(Values){0});
    scope->returns = NULL;
    if (!lowered || !returns_early) return lowered;
    Binding merged[MAX_DIMS] = {0};
    if (!join_close(scope, last, &returns, merged)) return false;
    for (int k = 0; k < scope->results.count; k++) scope->results.items[k] = merged[k].value;
    return true;
}

// Arrays stay pending only for the language's own functions, which write none of their arguments.
bool lower_function(Scope *scope, PyObject *call, PyObject *source, PyObject *names,
                    const Values *arguments, Values *results) {
    const bool is_built_in = node_field(source, "is_built_in") == Py_True;
    for (const Scope *outer = scope; outer && !is_built_in; outer = outer->caller)
        if (outer->source == source)
            return scope_refuse(scope, call, "a function cannot call itself: write a loop");
    __attribute__((cleanup(close_scope))) Scope callee = {
        .code = scope->code, .caller = scope, .source = source, .depth = scope->depth};
    if (is_built_in) callee.call = scope_locate(scope, call);
    if (!open_scope(&callee, node_field(source, "local_names"))) return false;
    for (int k = 0; k < arguments->count; k++) {
        Binding *variable = scope_variable(&callee, PyList_GET_ITEM(names, k));
        if (variable) *variable = (Binding){arguments->items[k], true};
    }
    if (!lower_body(&callee)) return false;
    *results = callee.results;
    for (int k = 0; k < results->count && scope->calls_helpers; k++) {
        results->items[k] = local_computed(scope, call, results->items[k]);
        if (results->items[k] == NONE) return false;
    }
    return true;
}

bool lower_inlined(Scope *scope, PyObject *call, PyObject *source, PyObject *bound,
                   Values *results) {
    OWNED PyObject *names = PyDict_Keys(bound);
    if (!names) return false;
    if (PyList_GET_SIZE(names) > MAX_DIMS)
        return scope_refuse(scope, call, "there are over %d arguments here", MAX_DIMS);
    Values arguments = {.count = (int)PyList_GET_SIZE(names)};
    for (int k = 0; k < arguments.count; k++) {
        arguments.items[k] = lower_value(scope, PyDict_GetItem(bound, PyList_GET_ITEM(names, k)));
        if (arguments.items[k] == NONE) return false;
    }
    return lower_function(scope, call, source, names, &arguments, results);
}

static bool check_use(const Code *code, const Use *use) {
    const Instruction *used = &code->instructions[use->value];
    const Location location = code->instructions[use->user].location;
    if (used->opcode == IR_CLASH) return scope_refuse_clash(location);
    if (used->opcode != IR_PARAMETER) return true;
    const Parameter *parameter = &code->parameters[used->parameter];
    if (parameter->is_generator)
        return ir_fail(location, PyExc_TypeError, "a generator is no number: call a method of it");
    return !parameter->is_table ||
           ir_fail(location, PyExc_SyntaxError,
                   "a table is used here element by element: pass it twice, under two names, or "
                   "write t[:] for all of it");
}

static bool check_operands(const Code *code) {
    for (int use = 0; use < code->use_count; use++)
        if (code->uses[use].is_live && !check_use(code, &code->uses[use])) return false;
    for (const Instruction *read = code->instructions; read < ir_result(code); read++)
        if (read->opcode == IR_READ && code->parameters[read->parameter].is_updated)
            return ir_fail(
                read->location, PyExc_SyntaxError,
                "a call cannot read a table that it updates: read a copy, under another name");
    return true;
}

// An array's items are written out one by one, and its first stands for it in the RESULT.
static bool emit_results(Scope *scope, PyObject *node) {
    Code *code = scope->code;
    Values *results = &scope->results;
    if (!results->count && !code->has_updates) return refuse_no_result(scope);
    if (results->count > MAX_RESULTS)
        return scope_refuse(scope, node, "there are over %d results", MAX_RESULTS);
    code->gives_tuple = results->is_tuple;
    for (int k = 0; k < results->count; k++) {
        code->shapes[k] = scope_array(scope, results->items[k]);
        if (!code->shapes[k]) continue;
        const Compound places = compound_whole(code->shapes[k], NONE);
        const Instruction output = {.opcode = IR_OUTPUT, .axis = k};
        if (!local_each(scope, node, &places, results->items[k], output)) return false;
        results->items[k] = local_item(scope, node, results->items[k], NONE);
    }
    return scope_emit(scope, node, (Instruction){.opcode = IR_RESULT}, results->items,
                      results->count) != NONE;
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
    return lower_body(&scope) && emit_results(&scope, last) && flow_analyze(code) &&
           check_operands(code) && aliases_check(code);
}
