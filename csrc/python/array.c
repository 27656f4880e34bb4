// The type's life cycle, its attributes, and its table of methods.
#include "python/array.h"

#include "core/hooks.h"
#include "python/assign.h"
#include "python/create.h"
#include "python/elementwise.h"
#include "python/folds.h"
#include "python/host.h"
#include "python/operators.h"
#include "python/order.h"
#include "python/shape.h"
#include "python/subscript.h"
#include "python/ufunc.h"
#include "python/value.h"

PyObject *array_adopt(const View *result, bool made) {
    Array *array = made ? PyObject_NewVar(Array, &ArrayType, result->ndim) : NULL;
    if (!array) {
        engine_release(result);
        return NULL;
    }
    array->weak_references = NULL;
    array->is_scalar = false;
    view_copy(&array->view, result);
    return (PyObject *)array;
}

PyObject *array_share(const View *view) {
    engine_hold(view);
    return array_adopt(view, true);
}

PyObject *array_view(PyObject *source, const View *view) {
    if (!is_scalar(source)) return array_share(view);
    return array_as_scalar(create_cast(view, view->dtype, NPY_CORDER));
}

bool array_check_mutable(PyObject *array) {
    if (!is_scalar(array)) return true;
    return FAIL(PyExc_TypeError, "this GPUArray is a scalar, which cannot be written to: "
                                 "pg.asarray(scalar) gives a 0-d array that can");
}

static void array_free(PyObject *self) {
    if (((Array *)self)->weak_references) PyObject_ClearWeakRefs(self);
    engine_release(view_of(self));
    PyObject_Free(self);
}

#define GETTER(name, value)                                                                        \
    static PyObject *get_##name(PyObject *self, void *Py_UNUSED(closure)) {                        \
        const View *view = view_of(self);                                                          \
        return value;                                                                              \
    }

static PyObject *byte_strides(const View *view) {
    npy_intp strides[MAX_DIMS];
    for (int axis = 0; axis < view->ndim; axis++)
        strides[axis] = view->dims[axis].stride * dtype_size(view->dtype);
    return PyArray_IntTupleFromIntp(view->ndim, strides);
}

GETTER(shape, view_shape(view))
GETTER(strides, byte_strides(view))
GETTER(dtype, Py_NewRef(dtype_descr(view->dtype)))
GETTER(ndim, PyLong_FromLong(view->ndim))
GETTER(size, PyLong_FromLongLong(view_size(view)))
GETTER(itemsize, PyLong_FromLong(dtype_size(view->dtype)))
GETTER(nbytes, PyLong_FromLongLong(view_size(view) * dtype_size(view->dtype)))

GETTER(flags, hook_call(HOOK_Flags, "(NNN)",
                        PyBool_FromLong(!view_size(view) || order_matches(view, NPY_CORDER)),
                        PyBool_FromLong(!view_size(view) || order_matches(view, NPY_FORTRANORDER)),
                        PyBool_FromLong(!view->read_only && !is_scalar(self))))

static PyGetSetDef attributes[] = {
    {"shape", get_shape, NULL, "The extent of each axis.", NULL},
    {"strides", get_strides, NULL, "The bytes from one element to the next along each axis.", NULL},
    {"dtype", get_dtype, NULL, "The NumPy dtype of the elements.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"itemsize", get_itemsize, NULL, "The bytes in one element.", NULL},
    {"nbytes", get_nbytes, NULL, "The bytes in all the elements.", NULL},
    {"flags", get_flags, NULL, "c_contiguous, f_contiguous and writeable.", NULL},
    {"T", shape_get_transposed, NULL, "A view with the axes reversed.", NULL},
    {"real", shape_get_part, shape_set_part, "A view of the real parts.", NULL},
    {"imag", shape_get_part, shape_set_part,
     "A view of the imaginary parts, or zeros for a real array.", &ArrayType},
    {NULL},
};

static PyObject *array_iterate(PyObject *self) {
    return view_of(self)->ndim ? PySeqIter_New(self)
                               : PyErr_Format(PyExc_TypeError, "iteration over a 0-d array");
}

static PyObject *array_duplicate(PyObject *self, PyObject *Py_UNUSED(memo)) {
    return array_as_source(create_cast(view_of(self), view_of(self)->dtype, NPY_KEEPORDER), self);
}

static PyMethodDef methods[] = {
    {"elementwise", AS_METHOD(elementwise_text), METH_FASTCALL | METH_KEYWORDS,
     "elementwise($self, expr, /, *, out=None, **operands)\n--\n\n"
     "Evaluate an expression in which this array is named x.\n\n"
     ">>> print(pg.to_gpu([1, 2]).elementwise('a * x + 1', a=10))\n[11 21]"},
    {"sum", AS_METHOD(folds_sum), METH_FASTCALL | METH_KEYWORDS,
     "sum($self, /, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True, "
     "**by)\n--\n\nSum over one axis, a tuple of axes, or all of them, as pg.sum does.\n\n"
     ">>> pg.to_gpu([[1, 2], [3, 4]]).sum(0)\nGPUArray([4, 6])"},
    {"cumsum", AS_METHOD(folds_cumsum), METH_FASTCALL | METH_KEYWORDS,
     "cumsum($self, /, axis=None, dtype=None, out=None, *, exclusive=False, reverse=False, "
     "**by)\n--\n\nRunning sums along an axis, or of the flattened array, as pg.cumsum gives.\n\n"
     ">>> pg.to_gpu([1, 2, 3]).cumsum()\nGPUArray([1, 3, 6])"},
    {"segmented_sum", AS_METHOD(folds_segmented_sum), METH_FASTCALL | METH_KEYWORDS,
     "segmented_sum($self, /, offsets, axis=0, dtype=None)\n--\n\n"
     "Entry k is the sum from offsets[k] up to offsets[k + 1] along the axis.\n\n"
     ">>> pg.to_gpu([5, 6, 7, 8]).segmented_sum([0, 2, 2, 4])\nGPUArray([11,  0, 15])"},
    {"get", host_get, METH_NOARGS,
     "get($self)\n--\n\nCopy to a new NumPy array.\n\n>>> pg.to_gpu([1, 2]).get()\narray([1, 2])"},
    {"to_numpy", host_get, METH_NOARGS,
     "to_numpy($self)\n--\n\nThe same as get(), by the name that matplotlib and xarray ask for.\n\n"
     ">>> pg.to_gpu([1, 2]).to_numpy()\narray([1, 2])"},
    {"set", assign_set, METH_O,
     "set($self, values, /)\n--\n\nOverwrite the elements, as x[...] = values does.\n\n"
     ">>> x = pg.empty(2); x.set([1, 2]); print(x)\n[1. 2.]"},
    {"fill", assign_fill, METH_O,
     "fill($self, value, /)\n--\n\nSet every element to one value.\n\n"
     ">>> x = pg.empty(2); x.fill(7); print(x)\n[7. 7.]"},
    {"item", value_item, METH_VARARGS,
     "item($self, *index)\n--\n\nOne element, as a Python number.\n\n>>> pg.to_gpu([1, "
     "2]).sum().item()\n3"},
    {"tolist", value_tolist, METH_NOARGS,
     "tolist($self)\n--\n\nThe elements, as nested lists.\n\n>>> pg.to_gpu([1, 2]).tolist()\n[1, "
     "2]"},
    {"astype", KEYWORDS(create_astype),
     "astype($self, dtype, order='K', casting='unsafe', subok=True, copy=True)\n--\n\n"
     "A copy in another dtype.\n\n>>> print(pg.to_gpu([1.5, 2.5]).astype(int))\n[1 2]"},
    {"copy", KEYWORDS(create_copy),
     "copy($self, order='C')\n--\n\nA copy.\n\n>>> pg.zeros((2, 3)).T.copy().strides\n(16, 8)"},
    {"reshape", KEYWORDS(shape_reshape),
     "reshape($self, *shape, order='C', copy=None)\n--\n\n"
     "The elements in another shape: a view where the strides allow, and else a copy.\n\n"
     ">>> pg.zeros(6).reshape(2, -1).shape\n(2, 3)"},
    {"ravel", KEYWORDS(shape_ravel),
     "ravel($self, order='C')\n--\n\n"
     "The elements along one axis: a view if they are contiguous, and else a copy.\n\n"
     ">>> pg.zeros((2, 3)).ravel().shape\n(6,)"},
    {"transpose", shape_transpose, METH_VARARGS,
     "transpose($self, *axes)\n--\n\nA view with the axes in the given order, or reversed.\n\n"
     ">>> pg.zeros((2, 3, 4)).transpose(1, 0, 2).shape\n(3, 2, 4)"},
    {"view", KEYWORDS(shape_view),
     "view($self, dtype=None)\n--\n\n"
     "The same bytes as another dtype. If its size differs, the last axis must be contiguous.\n\n"
     ">>> pg.ones(1, 'f4').view('u4')\nGPUArray([1065353216], dtype=uint32)"},
    {"__array__", KEYWORDS(value_as_numpy), NULL},
    {"__array_ufunc__", KEYWORDS(ufunc_dispatch), NULL},
    {"__complex__", value_as_complex, METH_NOARGS, NULL},
    {"__copy__", array_duplicate, METH_NOARGS, NULL},
    {"__deepcopy__", array_duplicate, METH_O, NULL},
    {"__format__", value_format, METH_O, NULL},
    {"__reduce__", value_reduce, METH_NOARGS, NULL},
    {"__round__", value_round, METH_VARARGS, NULL},
    {NULL},
};

PyTypeObject ArrayType = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "pygpured.GPUArray",
    .tp_doc = "A strided view of memory on the device. Make one with to_gpu, zeros or empty.\n\n"
              ">>> pg.to_gpu([1.5, 2.5])\nGPUArray([1.5, 2.5])",
    .tp_basicsize = offsetof(Array, view.dims),
    .tp_itemsize = sizeof(Dim),
    .tp_weaklistoffset = offsetof(Array, weak_references),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create_by_type,
    .tp_dealloc = array_free,
    .tp_repr = value_repr,
    .tp_str = value_str,
    .tp_hash = value_hash,
    .tp_richcompare = operators_compare,
    .tp_iter = array_iterate,
    .tp_as_number = &operators_as_number,
    .tp_as_sequence = &subscript_as_sequence,
    .tp_as_mapping = &subscript_as_mapping,
    .tp_methods = methods,
    .tp_getset = attributes,
};
