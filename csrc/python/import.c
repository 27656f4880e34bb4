#include "python/import.h"

#include "core/hooks.h"
#include "device/device.h"
#include "device/streams.h"
#include "engine/foreign.h"
#include "engine/lock.h"
#include "python/array.h"
#include "python/create.h"
#include "python/dlpack.h"
#include "python/host.h"
#include "python/parse.h"
#include "python/protocols.h"

static bool open_device(void) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    return true;
}

// The view's strides are in bytes. Items that are not aligned are copied, as bytes.
static PyObject *import_memory(View *view, char *data, PyObject *owner, i64 stream, bool may_copy) {
    const DType dtype = view->dtype;
    const i64 bytes = (i64)data | view_stride_bits(view);
    const bool aligned = bytes % dtype_size(dtype) == 0 || !view_size(view);
    if (!aligned && (!may_copy || view->ndim == MAX_DIMS))
        return PyErr_Format(PyExc_BufferError,
                            "the items are not aligned to their %d bytes, so they cannot be shared",
                            dtype_size(dtype));
    if (!aligned) {
        view->dims[view->ndim++] = (Dim){dtype_size(dtype), 1};
        view->dtype = U8;
    }
    for (int axis = 0; axis < view->ndim; axis++)
        view->dims[axis].stride /= dtype_size(view->dtype);
    view->buffer = NULL;
    OWNED PyObject *array = array_adopt(view, foreign_import(view, data, owner, stream));
    return aligned || !array ? Py_XNewRef(array)
                             : hook_call(HOOK_from_bytes, "(OO)", array, dtype_descr(dtype));
}

static bool read_dtype(const Tensor *tensor, DType *dtype) {
    const char kind =
        tensor->code < strlen(DL_KINDS) && tensor->lanes == 1 ? DL_KINDS[tensor->code] : '-';
    for (*dtype = 0; *dtype < DTYPE_COUNT; ++*dtype)
        if (DTYPES[*dtype].kind == kind && 8 * dtype_size(*dtype) == tensor->bits) return true;
    return FAIL(PyExc_TypeError,
                "DLPack's dtype of code %d%s and %d bits is not supported: convert the array first",
                tensor->code, tensor->code == 4 ? " (bfloat)" : "", tensor->bits);
}

// Gives the view its strides in bytes.
static bool read_tensor(const Tensor *tensor, View *view) {
    if (!read_dtype(tensor, &view->dtype)) return false;
    if (!parse_check_ndim(tensor->ndim, PyExc_ValueError)) return false;
    view->ndim = tensor->ndim;
    for (int axis = 0; axis < view->ndim; axis++) view->dims[axis].extent = tensor->shape[axis];
    if (!view_arrange(view, NULL)) return false;
    for (int axis = 0; axis < view->ndim; axis++)
        view->dims[axis].stride =
            (tensor->strides ? tensor->strides[axis] : view->dims[axis].stride) *
            dtype_size(view->dtype);
    return true;
}

static void delete_legacy(PyObject *owner) {
    LegacyTensor *managed = PyCapsule_GetPointer(owner, NULL);
    if (managed->deleter) managed->deleter(managed);
}

static void delete_versioned(PyObject *owner) {
    VersionedTensor *managed = PyCapsule_GetPointer(owner, NULL);
    if (managed->deleter) managed->deleter(managed);
}

static bool is_ours(int type, int number) {
    return device.is_gpu ? (type == DL_CUDA || type == DL_CUDA_MANAGED) && number == device.ordinal
                         : type == DL_CPU || type == DL_CUDA_HOST;
}

static PyObject *refuse_device(int type, int number) {
    return PyErr_Format(
        PyExc_BufferError,
        "the array is on %s:%d, but pygpured runs on %s: move it, or see PYGPURED_DEVICE",
        type == DL_CUDA ? "cuda" : "a device", number, device.name);
}

// Until it is renamed, the capsule frees the tensor itself.
static PyObject *import_capsule(PyObject *capsule, bool may_copy) {
    const bool versioned = PyCapsule_IsValid(capsule, "dltensor_versioned");
    if (!versioned && !PyCapsule_IsValid(capsule, "dltensor"))
        return PyErr_Format(PyExc_BufferError, "%R is not an unused DLPack capsule", capsule);
    void *managed = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    if (!managed) return NULL;
    const VersionedTensor *modern = versioned ? managed : NULL;
    if (modern && modern->major != 1)
        return PyErr_Format(PyExc_BufferError, "DLPack version %u is not supported", modern->major);
    const Tensor *tensor = modern ? &modern->tensor : &((const LegacyTensor *)managed)->tensor;
    if (!is_ours(tensor->device_type, tensor->device_number))
        return refuse_device(tensor->device_type, tensor->device_number);
    View view;
    OWNED PyObject *owner =
        read_tensor(tensor, &view)
            ? PyCapsule_New(managed, NULL, versioned ? delete_versioned : delete_legacy)
            : NULL;
    if (!owner) return NULL;
    PyCapsule_SetName(capsule, versioned ? "used_dltensor_versioned" : "used_dltensor");
    view.read_only = modern && modern->flags & DL_READ_ONLY;
    return import_memory(&view, (char *)((uintptr_t)tensor->data + tensor->byte_offset), owner,
                         OUR_STREAM, may_copy);
}

// A producer from before DLPack 1 refuses `max_version`, and is asked again without it.
static PyObject *ask_for_capsule(PyObject *source) {
    static PyObject *constants;
    if (!constants)
        constants = Py_BuildValue(
            "(N(NN)(N)N(ii))", PyUnicode_InternFromString("__dlpack__"),
            PyUnicode_InternFromString("stream"), PyUnicode_InternFromString("max_version"),
            PyUnicode_InternFromString("stream"),
            device.is_gpu ? PyLong_FromLong(OUR_STREAM) : Py_NewRef(Py_None), 1, 0);
    if (!constants) return NULL;
    enum { METHOD, KEYS, OLDER_KEYS, STREAM, VERSION };
    PyObject *const *constant = PySequence_Fast_ITEMS(constants);
    PyObject *arguments[] = {source, constant[STREAM], constant[VERSION]};
    PyObject *capsule = PyObject_VectorcallMethod(constant[METHOD], arguments, 1, constant[KEYS]);
    if (capsule || !PyErr_ExceptionMatches(PyExc_TypeError)) return capsule;
    PyErr_Clear();
    return PyObject_VectorcallMethod(constant[METHOD], arguments, 1, constant[OLDER_KEYS]);
}

// PyTorch negates and conjugates by setting a flag, which DLPack does not carry. Gives a tensor
// whose memory holds its values.
static PyObject *resolve_lazy_signs(PyObject *source, bool may_copy) {
    static const struct {
        Protocol protocol;
        const char *question, *remedy;
    } FLAGS[] = {{PROTOCOL_IS_NEG, "is_neg", "resolve_neg"},
                 {PROTOCOL_IS_CONJ, "is_conj", "resolve_conj"}};
    OWNED PyObject *tensor = Py_NewRef(source);
    for (size_t k = 0; k < Py_ARRAY_LENGTH(FLAGS); k++) {
        if (!protocols_find(Py_TYPE(tensor), FLAGS[k].protocol)) continue;
        OWNED PyObject *is_lazy = PyObject_CallMethod(tensor, FLAGS[k].question, NULL);
        if (!is_lazy) return NULL;
        if (is_lazy != Py_True) continue;
        if (!may_copy)
            return PyErr_Format(PyExc_BufferError,
                                "copy=False, but the tensor's %s() is true, so its memory does not "
                                "hold its values",
                                FLAGS[k].question);
        Py_SETREF(tensor, PyObject_CallMethod(tensor, FLAGS[k].remedy, NULL));
        if (!tensor) return NULL;
    }
    return Py_NewRef(tensor);
}

// Gives None for host memory, when we run on a GPU.
static PyObject *import_dlpack(PyObject *source, bool may_copy) {
    if (!open_device()) return NULL;
    if (PyCapsule_CheckExact(source)) return import_capsule(source, may_copy);
    OWNED PyObject *where = PyObject_CallMethod(source, "__dlpack_device__", NULL);
    int type = 0, number = 0;
    if (!where || !PyArg_Parse(where, "(ii)", &type, &number)) return NULL;
    if (!is_ours(type, number))
        return type == DL_CPU || type == DL_CUDA_HOST ? Py_NewRef(Py_None)
                                                      : refuse_device(type, number);
    OWNED PyObject *capsule = ask_for_capsule(source);
    return capsule ? import_capsule(capsule, may_copy) : NULL;
}

PyObject *import_from_dlpack(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    PyObject *given = NULL, *copy = Py_None;
    if (!parse_arguments(args, keywords, "O|$O&O:from_dlpack", NAMES("", "device", "copy"), &given,
                         parse_device, NULL, &copy))
        return NULL;
    if (is_array(given)) return create_converted(given, Py_None, copy);
    OWNED PyObject *source = resolve_lazy_signs(given, copy != Py_False);
    if (!source) return NULL;
    if (!PyCapsule_CheckExact(source) && !PyObject_HasAttrString(source, "__dlpack__"))
        return PyErr_Format(PyExc_TypeError, "a %s has no __dlpack__: use asarray",
                            Py_TYPE(source)->tp_name);
    OWNED PyObject *array = import_dlpack(source, copy != Py_False);
    if (array != Py_None) return array ? create_converted(array, Py_None, copy) : NULL;
    if (copy == Py_False)
        return PyErr_Format(PyExc_BufferError,
                            "copy=False, but host memory reaches the GPU only as a copy");
    OWNED PyObject *host = call_python("numpy", "from_dlpack", "(O)", source);
    return host ? create_from(host) : NULL;
}

PyObject *import_borrow(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *owner = NULL, *shape = NULL, *strides = NULL, *type = NULL;
    u64 address = 0;
    i64 stream = 0;
    int read_only = false;
    View view = {0};
    if (!PyArg_ParseTuple(args, "OKOOOpL", &owner, &address, &shape, &strides, &type, &read_only,
                          &stream) ||
        !dtype_from_object(type, &view.dtype) || !parse_layout(shape, NPY_CORDER, &view) ||
        !open_device())
        return NULL;
    if (!device.is_gpu) return refuse_device(DL_CUDA, 0);
    for (int axis = 0; axis < view.ndim; axis++) view.dims[axis].stride *= dtype_size(view.dtype);
    view.read_only = read_only;
    if ((strides != Py_None && !parse_strides(strides, &view)) ||
        !streams_check_context(view_size(&view) ? (void *)address : NULL))
        return NULL;
    return import_memory(&view, (char *)address, owner, stream, true);
}

// Arrow's arrays are host containers, whose missing values DLPack cannot carry.
static bool offers_dlpack(PyObject *source) {
    return protocols_find(Py_TYPE(source), PROTOCOL_DLPACK) &&
           !protocols_find(Py_TYPE(source), PROTOCOL_NULL_COUNT);
}

PyObject *import_shared(PyObject *source, bool may_copy) {
    if (is_array(source) || host_is_plain(source)) return Py_NewRef(source);
    if (!offers_dlpack(source)) return hook_call(HOOK_from_interface, "(O)", source);
    OWNED PyObject *tensor = resolve_lazy_signs(source, may_copy);
    OWNED PyObject *array = tensor ? import_dlpack(tensor, may_copy) : NULL;
    return Py_XNewRef(array == Py_None ? tensor : array);
}
