#include "python/updates.h"

#include "core/hooks.h"
#include "engine/foreign.h"
#include "python/array.h"

typedef struct {
    PyObject *updater, *scratch;
    Gathering gathering;
} Table;

// Each is a table if its parameter is updated.
typedef struct {
    Table *items;
    int count;
} Tables;

static void free_tables(Tables *tables) {
    for (int k = 0; tables->items && k < tables->count; k++) {
        Py_XDECREF(tables->items[k].updater);
        Py_XDECREF(tables->items[k].scratch);
    }
    PyMem_Free(tables->items);
}

// Python would let another name of the same memory see the updates so far.
static bool check_table(const Binding *binding, int k) {
    const Parameter *parameters = binding->code->parameters, *table = &parameters[k];
    const View *view = binding->operands[k].view;
    if (binding->operands[k].is_converted)
        return ir_fail(table->location, PyExc_TypeError,
                       "a table to update must be a GPUArray: make it with pg.zeros or pg.to_gpu");
    if (!view_is_writable(view)) return ir_locate_error(table->location);
    for (int other = 0; other < binding->code->parameter_count; other++) {
        const Parameter *own = &parameters[other];
        const bool conflicts =
            own->is_updated ? own->update != table->update : own->is_read || !own->is_table;
        const View *passed = binding->operands[other].view;
        if (conflicts && passed && passed->buffer == view->buffer &&
            foreign_spans_overlap(view, passed))
            return ir_fail(own->location, PyExc_ValueError,
                           "this shares memory with a table that the call updates: pass a copy");
    }
    return true;
}

static bool run_pass(Binding *binding, const Tables *tables, bool is_last, View *results) {
    for (int k = 0; k < tables->count; k++) {
        Table *table = &tables->items[k];
        PyObject *totals = NULL, *tops = NULL;
        if (!table->updater) continue;
        Py_CLEAR(table->scratch);
        table->scratch = PyObject_CallMethod(table->updater, "begin_pass", "i", is_last);
        if (!table->scratch || !PyArg_ParseTuple(table->scratch, "O!O!L", &ArrayType, &totals,
                                                 &ArrayType, &tops, &table->gathering.width))
            return false;
        table->gathering.totals = view_of(totals);
        table->gathering.tops = view_of(tops);
        binding->operands[k].gathering = &table->gathering;
    }
    for (int k = 0; k < ir_result(binding->code)->use_count; k++) {
        engine_release(&results[k]);
        results[k].buffer = NULL;
    }
    return lang_call(binding->code, binding->operands, &binding->shape, results);
}

bool updates_run(Binding *binding, View *results) {
    const Code *code = binding->code;
    __attribute__((cleanup(free_tables))) Tables tables = {
        PyMem_Calloc(code->parameter_count, sizeof(Table)), code->parameter_count};
    if (!tables.items) return PyErr_NoMemory();
    bool sums_floats = false;
    for (int k = 0; k < tables.count; k++) {
        const Parameter *parameter = &code->parameters[k];
        if (!parameter->is_updated) continue;
        if (!check_table(binding, k)) return false;
        sums_floats |=
            parameter->update == OP_add && dtype_is_inexact(binding->operands[k].view->dtype);
        tables.items[k].updater =
            hook_call(HOOK_Updater, "(OsL)", binding_object(binding, k),
                      OPS[parameter->update].name, view_size(&binding->shape));
        if (!tables.items[k].updater) return false;
    }
    if ((sums_floats && !run_pass(binding, &tables, false, results)) ||
        !run_pass(binding, &tables, true, results))
        return false;
    for (int k = 0; k < tables.count; k++) {
        if (!tables.items[k].updater) continue;
        OWNED PyObject *applied = PyObject_CallMethod(tables.items[k].updater, "apply", NULL);
        if (!applied) return false;
    }
    return true;
}
