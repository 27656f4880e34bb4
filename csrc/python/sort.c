#include "python/sort.h"

#include "engine/sort.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/folds.h"

static bool check_operands(const View *keys, PyObject *payloads) {
    if (!keys->ndim || !view_size(keys) || dtype_is_complex(keys->dtype))
        return FAIL(PyExc_TypeError, "the keys must be real, and have an axis and elements");
    if (payloads == Py_None) return true;
    if (!is_array(payloads) || (view_of(payloads)->dtype != I32 && view_of(payloads)->dtype != I64))
        return FAIL(PyExc_TypeError, "the payloads must be int32 or int64");
    return assign_check_fit(view_of(payloads), keys, false);
}

static PyObject *array_or_none(const View *result) {
    return result->buffer ? array_share(result) : Py_NewRef(Py_None);
}

PyObject *sort_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL, *payloads = NULL, *bounds = NULL;
    int descends = false, gives_keys = false;
    i64 kept = LLONG_MAX, first_bit = 0;
    if (!PyArg_ParseTuple(args, "O!OOpp|LL", &ArrayType, &array, &payloads, &bounds, &descends,
                          &gives_keys, &kept, &first_bit) ||
        !check_operands(view_of(array), payloads))
        return NULL;
    OWNED PyObject *offsets = bounds == Py_None ? NULL : folds_parse_offsets(bounds);
    if (bounds != Py_None && !offsets) return NULL;
    const View *keys = view_of(array);
    Sorting sorting = {keys,
                       payloads == Py_None ? NULL : view_of(payloads),
                       offsets ? view_of(offsets) : NULL,
                       {.bad = -1},
                       descends,
                       gives_keys,
                       first_bit,
                       kept};
    HELD View sorted_keys = {0};
    HELD View sorted_payloads = {0};
    if (!engine_sort(&sorting, &sorted_keys, &sorted_payloads) ||
        !folds_check_facts(&sorting.facts, offsets, keys->dims[keys->ndim - 1].extent))
        return NULL;
    if (!sorted_keys.buffer && !sorted_payloads.buffer) Py_RETURN_NONE;
    return Py_BuildValue("(NN)", array_or_none(&sorted_keys), array_or_none(&sorted_payloads));
}

PyObject *sort_at_rank(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *keys = NULL, *ranks = NULL;
    if (!PyArg_ParseTuple(args, "O!O!", &ArrayType, &keys, &ArrayType, &ranks) ||
        !check_operands(view_of(keys), ranks))
        return NULL;
    View result = {0};
    return array_adopt(&result, engine_ranks(view_of(keys), view_of(ranks), &result));
}
