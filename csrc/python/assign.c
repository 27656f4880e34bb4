#include "python/assign.h"

#include "core/typing.h"
#include "engine/foreign.h"
#include "python/array.h"
#include "python/create.h"
#include "python/host.h"
#include "python/import.h"
#include "python/parse.h"

bool assign_check_fit(const View *value, const View *target, bool assigns) {
    bool fits = assigns || value->ndim <= target->ndim;
    for (int back = 1; back <= value->ndim; back++) {
        const i64 extent = value->dims[value->ndim - back].extent;
        fits &= extent == 1 ||
                (back <= target->ndim && extent == target->dims[target->ndim - back].extent);
    }
    return fits || fail_with_shapes("could not broadcast input array from shape %R into shape %R",
                                    value, target);
}

static PyObject *read_host_value(PyArrayObject *host, const View *target, Argument *argument) {
    View layout;
    if (!host_view(host, &layout) || !assign_check_fit(&layout, target, true)) return NULL;
    if (PyArray_SIZE(host) == 1)
        return host_scalar(host, &argument->scalar) ? Py_NewRef(host) : NULL;
    PyObject *array = host_upload(host);
    if (array) argument->view = view_of(array);
    return array;
}

PyObject *assign_read_value(PyObject *value, const View *target, Argument *argument) {
    if (is_array(value)) {
        const View *view = argument->view = view_of(value);
        return assign_check_fit(view, target, true) &&
                       warn_if_discarding(view->dtype, target->dtype)
                   ? Py_NewRef(value)
                   : NULL;
    }
    OWNED PyArrayObject *host = host_array(value, &target->dtype);
    return host ? read_host_value(host, target, argument) : NULL;
}

// NumPy assigns one of its scalars as it does a Python number: a signed integer must be able to
// hold it. Our scalars are fetched for that check, unless their dtype always fits.
static PyObject *read_assigned(PyObject *given, DType dtype) {
    const bool is_numpy_scalar = PyArray_IsScalar(given, Number);
    if (DTYPES[dtype].kind != 'i' || !(is_numpy_scalar || is_scalar(given)))
        return import_if_shared(given);
    if (!is_numpy_scalar && promote(view_of(given)->dtype, dtype) == dtype) return Py_NewRef(given);
    OWNED PyObject *number =
        is_numpy_scalar ? Py_NewRef(given) : PyArray_Return((PyArrayObject *)host_get(given, NULL));
    return number ? PyNumber_Long(number) : NULL;
}

bool assign_into(View *target, PyObject *given) {
    OWNED PyObject *value = read_assigned(given, target->dtype);
    if (!value) return false;
    OWNED PyObject *converted =
        is_array(value) ? Py_NewRef(value) : (PyObject *)host_array(value, &target->dtype);
    if (!converted) return false;
    if (!is_array(converted)) {
        View layout;
        if (!host_view((PyArrayObject *)converted, &layout)) return false;
        if (view_same_layout(&layout, target) && view_is_dense(target))
            return engine_upload(target, PyArray_DATA((PyArrayObject *)converted));
    }
    Argument argument = {0};
    OWNED PyObject *holder = assign_read_value(converted, target, &argument);
    HELD View constant = {.dtype = target->dtype};
    if (!holder || (!argument.view && !engine_fill(&argument, &constant))) return false;
    return engine_write(argument.view ? argument.view : &constant, target, false);
}

PyObject *assign_set(PyObject *self, PyObject *value) {
    if (!array_check_mutable(self)) return NULL;
    return assign_into(view_of(self), value) ? Py_NewRef(Py_None) : NULL;
}

PyObject *assign_fill(PyObject *self, PyObject *given) {
    View one = {.dtype = view_of(self)->dtype};
    OWNED PyObject *value = read_assigned(given, one.dtype);
    OWNED PyObject *constant = value ? create_filled(&one, value) : NULL;
    return constant ? assign_set(self, constant) : NULL;
}

static bool check_delivery(const View *source, const View *target, const char *operation) {
    return (!operation || check_output_cast(operation, source->dtype, target->dtype)) &&
           assign_check_fit(source, target, false) && view_is_writable(target);
}

static bool hand_over(PyObject *result, PyObject *out) {
    const bool is_temporary = Py_REFCNT(result) == 1 && engine_has_one_holder(view_of(result));
    return engine_write(view_of(result), view_of(out), is_temporary);
}

PyObject *assign_deliver(PyObject *result, PyObject *out, const char *operation) {
    OWNED PyObject *owned = result;
    if (!result) return NULL;
    if (!out) return foreign_start(view_of(result)) ? array_as_scalar(Py_NewRef(result)) : NULL;
    return check_delivery(view_of(owned), view_of(out), operation) && hand_over(owned, out)
               ? Py_NewRef(out)
               : NULL;
}

PyObject *assign_deliver_several(PyObject *results, PyObject *outs) {
    const Py_ssize_t count = PyTuple_GET_SIZE(results);
    for (Py_ssize_t k = 0; k < count; k++) array_as_scalar(PyTuple_GET_ITEM(results, k));
    if (outs == Py_None) return Py_NewRef(results);
    if (!PyTuple_Check(outs) || PyTuple_GET_SIZE(outs) != count)
        return PyErr_Format(PyExc_TypeError,
                            "there are %zd results, so `out` must be a tuple of as many arrays",
                            count);
    PyObject *out = NULL;
    for (Py_ssize_t k = 0; k < count; k++)
        if (!parse_out(PyTuple_GET_ITEM(outs, k), &out) ||
            (out &&
             !check_delivery(view_of(PyTuple_GET_ITEM(results, k)), view_of(out), "elementwise")))
            return NULL;
    for (Py_ssize_t k = 0; k < count; k++) {
        parse_out(PyTuple_GET_ITEM(outs, k), &out);
        if (out && (!hand_over(PyTuple_GET_ITEM(results, k), out) ||
                    PyTuple_SetItem(results, k, Py_NewRef(out)) < 0))
            return NULL;
    }
    return Py_NewRef(results);
}
