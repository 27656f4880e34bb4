#include "python/subscript.h"

#include "core/hooks.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/create.h"
#include "python/operators.h"
#include "python/parse.h"

typedef struct {
    const View *from;
    int axis; // the next of its axes
    View *view;
} Cursor;

static bool push(Cursor *cursor, Dim dim) {
    if (!parse_check_ndim(cursor->view->ndim + 1, PyExc_IndexError)) return false;
    cursor->view->dims[cursor->view->ndim++] = dim;
    return true;
}

static bool keep_axes(Cursor *cursor, int count) {
    while (count-- > 0)
        if (!push(cursor, cursor->from->dims[cursor->axis++])) return false;
    return true;
}

static bool take_slice(Cursor *cursor, PyObject *slice) {
    const Dim dim = cursor->from->dims[cursor->axis++];
    Py_ssize_t start = 0, stop = 0, step = 0;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0) return false;
    const i64 extent = PySlice_AdjustIndices(dim.extent, &start, &stop, step);
    if (extent) cursor->view->offset += start * dim.stride;
    return push(cursor, (Dim){extent, extent > 1 ? dim.stride * step : dim.stride});
}

static bool take_integer(Cursor *cursor, PyObject *item) {
    const i64 index = PyNumber_AsSsize_t(item, PyExc_IndexError);
    if (index == -1 && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_TypeError))
        return FAIL(PyExc_IndexError,
                    "only integers, slices (`:`), ellipsis (`...`), None and integer or boolean "
                    "arrays are valid indices, not %s",
                    Py_TYPE(item)->tp_name);
    if (index == -1 && PyErr_Occurred()) return false;
    const Dim dim = cursor->from->dims[cursor->axis];
    if (index < -dim.extent || index >= dim.extent)
        return FAIL(PyExc_IndexError, "index %lld is out of bounds for axis %d with size %lld",
                    index, cursor->axis, dim.extent);
    cursor->view->offset += (index < 0 ? index + dim.extent : index) * dim.stride;
    cursor->axis++;
    return true;
}

// Sets *is_element where the subscript is one integer for each axis.
static bool select_view(const View *from, PyObject *subscript, View *view, bool *is_element) {
    PyObject *const *items =
        PyTuple_Check(subscript) ? PySequence_Fast_ITEMS(subscript) : &subscript;
    const Py_ssize_t count = PyTuple_Check(subscript) ? PyTuple_GET_SIZE(subscript) : 1;
    Py_ssize_t used = 0, ellipses = 0;
    for (Py_ssize_t k = 0; k < count; k++) {
        ellipses += items[k] == Py_Ellipsis;
        used += items[k] != Py_Ellipsis && items[k] != Py_None;
    }
    if (ellipses > 1)
        return FAIL(PyExc_IndexError, "an index can only have a single ellipsis ('...')");
    if (used > from->ndim)
        return FAIL(PyExc_IndexError,
                    "too many indices for array: array is %d-dimensional, but %zd were indexed",
                    from->ndim, used);

    view->buffer = from->buffer;
    view->offset = from->offset;
    view->dtype = from->dtype;
    view->read_only = from->read_only;
    view->ndim = 0;
    Cursor cursor = {from, 0, view};
    for (Py_ssize_t k = 0; k < count; k++) {
        PyObject *item = items[k];
        if (!(item == Py_None       ? push(&cursor, (Dim){1, 0})
              : item == Py_Ellipsis ? keep_axes(&cursor, from->ndim - (int)used)
              : PySlice_Check(item) ? take_slice(&cursor, item)
                                    : take_integer(&cursor, item)))
            return false;
    }
    if (!keep_axes(&cursor, from->ndim - cursor.axis)) return false;
    *is_element = !view->ndim && !ellipses;
    return true;
}

static bool is_advanced_item(PyObject *item) {
    if (is_array(item)) return view_of(item)->ndim || view_of(item)->dtype == BOOL;
    if (PyArray_Check(item))
        return PyArray_NDIM((PyArrayObject *)item) || PyArray_ISBOOL((PyArrayObject *)item);
    if (PyLong_CheckExact(item) || PySlice_Check(item) || item == Py_None || item == Py_Ellipsis)
        return false;
    return PyBool_Check(item) || PyArray_IsScalar(item, Bool) ||
           PyObject_HasAttrString(item, "__len__");
}

static bool is_advanced(PyObject *subscript) {
    if (!PyTuple_Check(subscript)) return is_advanced_item(subscript);
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(subscript); k++)
        if (is_advanced_item(PyTuple_GET_ITEM(subscript, k))) return true;
    return false;
}

// An element is a copy, as NumPy's scalar is.
static PyObject *get_items(PyObject *self, PyObject *subscript) {
    if (is_advanced(subscript)) return hook_call(HOOK_get_advanced, "(OO)", self, subscript);
    View view;
    bool is_element = false;
    if (!select_view(view_of(self), subscript, &view, &is_element)) return NULL;
    if (!is_element && !is_scalar(self)) return array_share(&view);
    PyObject *copy = create_cast(&view, view.dtype, NPY_CORDER);
    return is_element ? array_as_scalar(copy) : copy;
}

static int set_items(PyObject *self, PyObject *subscript, PyObject *value) {
    if (!value) {
        PyErr_SetString(PyExc_ValueError, "cannot delete array elements");
        return -1;
    }
    if (!array_check_mutable(self)) return -1;
    if (is_advanced(subscript)) {
        OWNED PyObject *done = hook_call(HOOK_set_advanced, "(OOO)", self, subscript, value);
        return done ? 0 : -1;
    }
    View view;
    bool is_element = false;
    return select_view(view_of(self), subscript, &view, &is_element) && assign_into(&view, value)
               ? 0
               : -1;
}

static Py_ssize_t length(PyObject *self) {
    if (view_of(self)->ndim) return view_of(self)->dims[0].extent;
    PyErr_SetString(PyExc_TypeError, "len() of unsized object");
    return -1;
}

static PyObject *get_row(PyObject *self, Py_ssize_t row) {
    OWNED PyObject *index = PyLong_FromSsize_t(row);
    return index ? get_items(self, index) : NULL;
}

static int contains(PyObject *self, PyObject *value) {
    return operators_compare_any(self, value, Py_EQ);
}

PyMappingMethods subscript_as_mapping = {length, get_items, set_items};
PySequenceMethods subscript_as_sequence = {
    .sq_length = length, .sq_item = get_row, .sq_contains = contains};
