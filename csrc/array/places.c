// The primitives behind indexing: arrays as raw memory, and reads and writes at computed places.
// Places count elements. The callers, in Python, have checked what users gave them.
#include "array/array.h"

#include "expr/share.h"

enum { VIEWS_REMEMBERED = 16 };

PyObject *module_count(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *shape = NULL, *strides = NULL;
    i64 offset = 0;
    View places, result = {.dtype = I64};
    if (!PyArg_ParseTuple(args, "OOL", &shape, &strides, &offset) ||
        !read_layout(shape, NPY_CORDER, &result))
        return NULL;

    view_copy(&places, &result);
    places.offset = offset;
    expr_count(&places);
    return read_strides(strides, &places)
               ? array_adopt(&result, expr_fill(&(Argument){.view = &places}, &result))
               : NULL;
}

PyObject *module_flatten(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O!", &ArrayType, &array)) return NULL;
    View flat;
    expr_flatten(view_of(array), &flat);
    return Py_BuildValue("(NL)", array_share(&flat), view_of(array)->offset);
}

PyObject *module_restride(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL, *shape = NULL, *strides = NULL, *type = NULL;
    int read_only = false;
    View view = {0}, flat;
    if (!PyArg_ParseTuple(args, "O!OOOp", &ArrayType, &array, &shape, &strides, &type,
                          &read_only) ||
        !dtype_from_object(type, &view.dtype) || !read_layout(shape, NPY_CORDER, &view) ||
        !read_strides(strides, &view))
        return NULL;
    const View *from = view_of(array);
    const i64 size = dtype_size(view.dtype), start = from->offset * dtype_size(from->dtype);
    view.buffer = from->buffer, view.offset = start / size,
    view.read_only = read_only || from->read_only;
    i64 bytes = start, low = 0, high = 0;
    for (Dim *dim = view.dims; dim < view.dims + view.ndim; dim++) {
        bytes |= dim->extent > 1 ? dim->stride : 0;
        dim->stride /= size;
    }
    view_reach(&view, &low, &high);
    expr_flatten(&view, &flat);
    if (view_size(&view) &&
        (bytes % size || view.offset + low < 0 || view.offset + high >= view_size(&flat)))
        return PyErr_Format(
            PyExc_ValueError,
            "this view would not be aligned to its %lld-byte items: copy the array first", size);
    return array_share(&view);
}

PyObject *module_facts(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O!", &ArrayType, &array)) return NULL;
    const View *view = view_of(array);
    OWNED PyObject *key = Py_BuildValue("(Liy#)", view->offset, view->dtype, view->dims,
                                        (Py_ssize_t)(view->ndim * sizeof(Dim)));
    OWNED PyObject *fresh = key ? PyDict_New() : NULL;
    PyObject *views = fresh ? expr_facts(view) : NULL;
    if (views && PyDict_GET_SIZE(views) > VIEWS_REMEMBERED) PyDict_Clear(views);
    return views ? Py_XNewRef(PyDict_SetDefault(views, key, fresh)) : NULL;
}

static bool is_table(const View *view) {
    return (view->ndim == 1 && (view->dims[0].stride == 1 || view->dims[0].extent < 2)) ||
           FAIL(PyExc_ValueError, "a table is contiguous along one axis");
}

PyObject *module_step(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name = NULL;
    PyObject *type = NULL, *first = NULL, *second = NULL;
    Step step = {.op = (Op)PUBLIC_OP_COUNT};
    if (!PyArg_ParseTuple(args, "sOO!|O!", &name, &type, &ArrayType, &first, &ArrayType, &second) ||
        !dtype_from_object(type, &step.result))
        return NULL;
    while (step.op < OP_COUNT && strcmp(name, OPS[step.op].name) != 0) step.op++;
    if (step.op == OP_COUNT || (OPS[step.op].arity > 1) != (second != NULL))
        return PyErr_Format(PyExc_TypeError, "no such step: %s", name);
    Argument arguments[MAX_ARITY] = {{.view = view_of(first)},
                                     {.view = second ? view_of(second) : NULL}};
    if (op_reads_table(step.op)) {
        if (!is_table(view_of(first))) return NULL;
        const i64 length = view_size(view_of(first));
        arguments[2] = arguments[1], arguments[0].whole = true;
        arguments[1] =
            (Argument){.scalar = {.integer = length, .dtype = length > INT32_MAX ? I64 : I32}};
    }
    for (int k = 0; k < OPS[step.op].arity; k++)
        step.types[k] = arguments[k].view ? arguments[k].view->dtype : arguments[k].scalar.dtype;
    return defer(&step, arguments, OPS[step.op].arity);
}

PyObject *module_select(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *mask = NULL, *count = NULL;
    View result = {.dtype = I64};
    if (!PyArg_ParseTuple(args, "O!O!", &ArrayType, &mask, &PyLong_Type, &count) ||
        !read_layout(count, NPY_CORDER, &result))
        return NULL;
    return array_adopt(&result, expr_run(&(Job){.kind = JOB_SELECT}, view_of(mask), &result));
}

// A pending reader of the target is stored before the target is written.
static PyObject *apart_from(const View *target, PyObject *array) {
    const View *view = view_of(array);
    return share_may_alias(view, target) ? array_cast(view, view->dtype, NPY_KEEPORDER)
                                         : Py_NewRef(array);
}

PyObject *module_scatter(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *table = NULL, *given_places = NULL, *given_values = NULL;
    Job job = {.kind = JOB_SCATTER};
    if (!PyArg_ParseTuple(args, "O&O!O!O!", read_reducer, &job.reducer, &ArrayType, &table,
                          &ArrayType, &given_places, &ArrayType, &given_values) ||
        !is_table(view_of(table)))
        return NULL;
    OWNED PyObject *places = apart_from(view_of(table), given_places);
    OWNED PyObject *values = places ? apart_from(view_of(table), given_values) : NULL;
    if (!values) return NULL;
    View source;
    view_copy(&source, view_of(values));
    if (!view_broadcast_with(&source, job.places = view_of(places))) return NULL;
    for (int axis = 0; axis < source.ndim; axis++)
        source.dims[axis].stride = view_broadcast_stride(view_of(values), source.ndim, axis);
    return expr_run(&job, &source, view_of(table)) ? Py_NewRef(Py_None) : NULL;
}
