#include "core/dtype.h"

const DTypeInfo DTYPES[TYPE_COUNT] = {
    [BOOL] = {"bool", 'b', 1, NPY_BOOL},        [I8] = {"i8", 'i', 1, NPY_INT8},
    [I16] = {"i16", 'i', 2, NPY_INT16},         [I32] = {"i32", 'i', 4, NPY_INT32},
    [I64] = {"i64", 'i', 8, NPY_INT64},         [U8] = {"u8", 'u', 1, NPY_UINT8},
    [U16] = {"u16", 'u', 2, NPY_UINT16},        [U32] = {"u32", 'u', 4, NPY_UINT32},
    [U64] = {"u64", 'u', 8, NPY_UINT64},        [F16] = {"f16", 'f', 2, NPY_FLOAT16},
    [F32] = {"f32", 'f', 4, NPY_FLOAT32},       [F64] = {"f64", 'f', 8, NPY_FLOAT64},
    [C64] = {"c64", 'c', 8, NPY_COMPLEX64},     [C128] = {"c128", 'c', 16, NPY_COMPLEX128},
    [RANK64] = {"Rank<1>", .size = 8},          [RANK128] = {"Rank<2>", .size = 16},
    [RANK256] = {"Rank<4>", .size = 32},        [MOMENTS32] = {"Moments<f32>", .size = 16},
    [MOMENTS64] = {"Moments<f64>", .size = 32}, [FLOAT_PAIR] = {"FloatPair", .size = 8},
    [RECORD4] = {"Record<4>", .size = 4},       [RECORD8] = {"Record<8>", .size = 8},
    [RECORD16] = {"Record<16>", .size = 16},    [RECORD32] = {"Record<32>", .size = 32},
    [RECORD64] = {"Record<64>", .size = 64},
};

PyArray_Descr *dtype_descr(DType dtype) {
    static PyArray_Descr *descrs[DTYPE_COUNT];
    if (!descrs[dtype]) descrs[dtype] = PyArray_DescrFromType(DTYPES[dtype].number);
    return descrs[dtype];
}

bool dtype_from_descr(PyArray_Descr *descr, DType *dtype) {
    for (int d = 0; d < DTYPE_COUNT; d++)
        if (descr->kind == DTYPES[d].kind && PyDataType_ELSIZE(descr) == DTYPES[d].size) {
            *dtype = d;
            return true;
        }
    return FAIL(PyExc_TypeError,
                "dtype %S (%s) is not supported: use bool, an integer type, float16 to float64, "
                "complex64 or complex128",
                descr, descr->typeobj->tp_name);
}

bool dtype_from_object(PyObject *object, DType *dtype) {
    if (object == Py_None) return true;
    OWNED PyArray_Descr *descr = NULL;
    return PyArray_DescrConverter(object, &descr) && dtype_from_descr(descr, dtype);
}
