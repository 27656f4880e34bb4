#include "python/value.h"

#include "core/hooks.h"
#include "python/array.h"
#include "python/host.h"
#include "python/parse.h"

static PyObject *fetch_lone_element(PyObject *self) {
    if (view_size(view_of(self)) != 1)
        return PyErr_Format(PyExc_TypeError,
                            "only arrays of one element can be converted to Python scalars");
    return host_get(self, NULL);
}

static PyObject *convert(PyObject *self, unaryfunc conversion) {
    OWNED PyObject *host = fetch_lone_element(self);
    return host ? conversion(host) : NULL;
}

static PyObject *to_complex(PyObject *host) {
    return PyObject_CallOneArg((PyObject *)&PyComplex_Type, host);
}

PyObject *value_as_int(PyObject *self) { return convert(self, PyNumber_Long); }
PyObject *value_as_float(PyObject *self) { return convert(self, PyNumber_Float); }
PyObject *value_as_index(PyObject *self) { return convert(self, PyNumber_Index); }
PyObject *value_as_complex(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return convert(self, to_complex);
}

int value_as_bool(PyObject *self) {
    const i64 size = view_size(view_of(self));
    if (size != 1) {
        PyErr_Format(PyExc_ValueError,
                     "The truth value of an array with %lld elements is ambiguous", size);
        return -1;
    }
    OWNED PyObject *host = host_get(self, NULL);
    return host ? PyObject_IsTrue(host) : -1;
}

static PyObject *ask_host(PyObject *self, const char *method) {
    OWNED PyObject *host = host_get(self, NULL);
    return host ? PyObject_CallMethod(host, method, NULL) : NULL;
}

PyObject *value_tolist(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return ask_host(self, "tolist");
}

// Python hashes a NaN by its address, so a scalar that is not equal to itself does the same.
Py_hash_t value_hash(PyObject *self) {
    if (!is_scalar(self)) return PyObject_HashNotImplemented(self);
    OWNED PyObject *number = ask_host(self, "item");
    OWNED PyObject *is_nan = number ? PyObject_RichCompare(number, number, Py_NE) : NULL;
    if (!is_nan) return -1;
    return is_nan == Py_True ? PyBaseObject_Type.tp_hash(self) : PyObject_Hash(number);
}

PyObject *value_item(PyObject *self, PyObject *args) {
    PyObject *index = PyTuple_GET_SIZE(args) == 1 ? PyTuple_GET_ITEM(args, 0) : args;
    OWNED PyObject *indexed =
        PyTuple_Check(index) ? Py_NewRef(self) : PyObject_CallMethod(self, "ravel", NULL);
    OWNED PyObject *element =
        indexed && PyTuple_GET_SIZE(args) ? PyObject_GetItem(indexed, index) : Py_XNewRef(indexed);
    if (!element) return NULL;
    if (view_size(view_of(element)) != 1)
        return PyErr_Format(PyExc_ValueError,
                            "can only convert an array of size 1 to a Python scalar");
    return ask_host(element, "item");
}

PyObject *value_as_numpy(PyObject *self, PyObject *args, PyObject *keywords) {
    PyObject *type = Py_None, *copy = Py_None;
    if (!parse_arguments(args, keywords, "|OO:__array__", NAMES("dtype", "copy"), &type, &copy))
        return NULL;
    if (copy == Py_False)
        return PyErr_Format(PyExc_ValueError,
                            "copy=False, but a GPUArray reaches the host only as a copy");
    OWNED PyObject *host = host_get(self, NULL);
    return host && type != Py_None ? call_python("numpy", "asarray", "(OO)", host, type)
                                   : Py_XNewRef(host);
}

PyObject *value_format(PyObject *self, PyObject *specification) {
    if (view_of(self)->ndim)
        return PyObject_CallMethod((PyObject *)&PyBaseObject_Type, "__format__", "OO", self,
                                   specification);
    OWNED PyObject *host = host_get(self, NULL);
    return host ? PyObject_Format(host, specification) : NULL;
}

PyObject *value_round(PyObject *self, PyObject *args) {
    PyObject *digits = Py_None;
    if (!PyArg_ParseTuple(args, "|O:__round__", &digits)) return NULL;
    OWNED PyObject *host = fetch_lone_element(self);
    return host ? call_python("builtins", "round", "(NO)",
                              PyArray_Return((PyArrayObject *)Py_NewRef(host)), digits)
                : NULL;
}

// A pickle is a call of pygpured.to_gpu on a NumPy array. Later versions must keep reading that.
// A scalar is pickled as the element of a 0-d array.
PyObject *value_reduce(PyObject *self, PyObject *Py_UNUSED(unused)) {
    if (is_scalar(self))
        return Py_BuildValue("(N(N()))", import_name("operator", "getitem"),
                             array_share(view_of(self)));
    OWNED PyObject *host = host_get(self, NULL);
    return host ? Py_BuildValue("(N(O))", hook_function(HOOK_to_gpu), host) : NULL;
}

PyObject *value_repr(PyObject *self) { return hook_call(HOOK_represent, "(O)", self); }
PyObject *value_str(PyObject *self) { return hook_call(HOOK_show, "(O)", self); }
