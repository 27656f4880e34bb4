// The GPUArray type, and the functions behind its methods. Each file in this folder defines those
// under its name.
#ifndef PYGPURED_ARRAY_H
#define PYGPURED_ARRAY_H

#include "engine/engine.h"

// An array is allocated with room for its own dims only.
typedef struct {
    PyObject_VAR_HEAD PyObject *weak_references;
    View view;
} Array;

extern PyTypeObject ArrayType;

static inline bool is_array(PyObject *object) { return Py_IS_TYPE(object, &ArrayType); }
static inline View *view_of(PyObject *array) { return &((Array *)array)->view; }

// A function with keywords, as a table of methods holds it.
#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define KEYWORDS(function) AS_METHOD(function), METH_VARARGS | METH_KEYWORDS
#define PARSE(format, names, ...)                                                                  \
    PyArg_ParseTupleAndKeywords(args, keywords, format, (char **)(const char *[])names, __VA_ARGS__)
#define NAMES(...) {__VA_ARGS__, NULL}

// array.c. The new array holds the view's buffer.
PyObject *array_share(const View *view);
// The same for a result that the caller holds, and gives up. If `made` is false, it gives NULL.
PyObject *array_adopt(const View *result, bool made);

// arguments.c
bool read_axis(PyObject *object, int ndim, int *axis);
bool read_axes(PyObject *tuple, int ndim, int *axes, u64 *bits); // as a list, and one bit each
bool read_summed_axes(PyObject *object, int ndim, u64 *bits);    // None, an integer or a tuple
bool check_ndim(i64 ndim, PyObject *error);
int read_reducer(PyObject *name, Reducer *reducer); // a converter for PyArg_ParseTuple
bool read_strides(PyObject *object, View *view);    // one for each of its axes
bool read_extents(PyObject *object, View *view);    // an integer or a sequence; negatives stay
NPY_ORDER settle_order(NPY_ORDER order, const View *model); // turns 'A' into 'C' or 'F'
bool is_in_order(const View *view, NPY_ORDER order);
// Arranges `view` in C or Fortran order or, for the orders 'A' and 'K', after `model`.
bool arrange_in_order(View *view, NPY_ORDER order, const View *model);

// create.c
bool read_layout(PyObject *shape, NPY_ORDER order, View *view); // and arranges it
PyObject *array_cast(const View *view, DType dtype, NPY_ORDER order);
PyObject *array_filled(View *result, PyObject *value); // `result` is arranged
PyObject *array_astype(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *array_copy(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *array_convert(PyObject *source, PyObject *type, PyObject *copy); // as asarray
PyObject *module_asarray(PyObject *module, PyObject *args, PyObject *keywords);
PyObject *module_to_gpu(PyObject *module, PyObject *source);
PyObject *module_empty(PyObject *module, PyObject *args, PyObject *keywords);
PyObject *module_full(PyObject *module, PyObject *args, PyObject *keywords);

// host.c. `dtype` is NULL to keep the data's own.
PyArrayObject *host_array(PyObject *source, const DType *dtype);
PyObject *array_from_host(PyArrayObject *host);
PyObject *array_from(PyObject *source); // an array, as it is, or anything that NumPy reads
bool view_of_host(PyArrayObject *host, View *view); // with no buffer
bool scalar_of_host(PyArrayObject *host, Scalar *scalar);
PyObject *array_get(PyObject *self, PyObject *unused);

// assign.c
// Whether a value broadcasts to the target. If it is assigned, it may also have extra leading axes.
bool check_fit(const View *value, const View *target, bool assigns);
// Reads a value that is to be broadcast and cast into `target`. The result keeps `argument` valid.
PyObject *read_value(PyObject *value, const View *target, Argument *argument);
bool array_assign(View *target, PyObject *value);
PyObject *array_set(PyObject *self, PyObject *value);
PyObject *array_fill(PyObject *self, PyObject *value);
// Reads an `out=` argument, which leaves *out NULL or borrowed.
bool read_out(PyObject *object, PyObject **out);
// Takes the reference to a result, which may be NULL. Returns it, or else `out` with its values.
// The cast must be of the same kind, unless `operation`, its name for errors, is NULL.
PyObject *deliver(PyObject *result, PyObject *out, const char *operation);
// The same for a tuple of results, which is not taken. `outs` is None, or a tuple as long.
PyObject *deliver_several(PyObject *results, PyObject *outs);

// apply.c. An operand is an array, a Python int, float or complex, or a 0-d NumPy array.
PyObject *operand_from(PyObject *object);
bool is_weak(PyObject *operand);
int kind_of(PyObject *operand); // see core/typing.h
// A Python number takes this dtype, and a NumPy scalar keeps its own.
bool scalar_of_operand(PyObject *number, DType dtype, Scalar *scalar);
bool refuse_negative_exponent(PyObject *exponent);
// A few scalar exponents are operations of their own, as they are in NumPy.
Op power_shortcut(PyObject *exponent);
// The widest argument that has every element of the result, or NULL.
const View *choose_model(const Argument *arguments, int count, const View *result);
PyObject *defer(const Step *step, const Argument *arguments, int count); // broadcasts them
PyObject *apply(Op op, PyObject *const *operands, const DType *wanted);
// The same for objects of any kind, and with the one difference between ** and power.
PyObject *apply_to_objects(Op op, PyObject *const *objects, const DType *wanted);
PyObject *apply_operator(Op op, PyObject *const *objects);

// import.c
// An array on the memory of another library's device array. Anything else is returned as it is.
PyObject *on_device_if_shared(PyObject *source);
bool is_plain_host(PyObject *source); // a number, a list, or NumPy's
PyObject *module_from_dlpack(PyObject *module, PyObject *args, PyObject *keywords);

// index.c
extern PyMappingMethods array_as_mapping;
extern PySequenceMethods array_as_sequence;

// operators.c
extern PyNumberMethods array_as_number;
PyObject *array_compare(PyObject *self, PyObject *other, int comparison);
int compares_anywhere(PyObject *left, PyObject *right, int comparison); // -1 on an error
bool is_foreign(PyObject *object);

// shape.c
PyObject *array_reshape(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *array_ravel(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *array_transpose(PyObject *self, PyObject *args);
PyObject *array_view(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *array_get_transposed(PyObject *self, void *unused);
PyObject *array_get_part(PyObject *self, void *imaginary);
int array_set_part(PyObject *self, PyObject *value, void *imaginary);

// The primitives that pygpured/_core.pyi describes.
// clang-format off
#define PRIMITIVES(X)                                                                              \
    /* axes.c */   X(squeeze) X(expand_dims) X(moveaxis) X(swapaxes) X(flip) X(broadcast_to)       \
    /* create.c */ X(like) X(join)                                                                 \
    /* export.c */ X(address) X(capsule)                                                           \
    /* import.c */ X(borrow)                                                                       \
    /* places.c */ X(numbered) X(pick) X(facts) X(step) X(select) X(scatter)                       \
    /* totals.c */ X(reduce) X(scan) X(segments)
// clang-format on
#define X(name) PyObject *module_##name(PyObject *module, PyObject *args);
PRIMITIVES(X)
#undef X

// ufunc.c
bool add_ufuncs(PyObject *module);
PyObject *array_ufunc(PyObject *self, PyObject *args, PyObject *keywords);
// Finds the operation behind one of NumPy's functions. It raises only if NumPy lacks one of ours.
bool find_operation(PyObject *function, Op *op);

// value.c: an array as a Python value.
PyObject *array_item(PyObject *self, PyObject *args);
PyObject *array_tolist(PyObject *self, PyObject *unused);
PyObject *array_as_numpy(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *array_as_int(PyObject *self);
PyObject *array_as_float(PyObject *self);
PyObject *array_as_index(PyObject *self);
PyObject *array_as_complex(PyObject *self, PyObject *unused);
int array_as_bool(PyObject *self);
PyObject *array_format(PyObject *self, PyObject *specification);
PyObject *array_round(PyObject *self, PyObject *args);
PyObject *array_reduce(PyObject *self, PyObject *unused);
PyObject *array_repr(PyObject *self);
PyObject *array_str(PyObject *self);

#endif
