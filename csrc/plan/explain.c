#include "plan/explain.h"

#include "device/device.h"
#include "jit/emit.h"
#include "jit/source.h"

static void write_numbers(FILE *text, const i64 *numbers, int count) {
    fputc('(', text);
    for (int k = 0; k < count; k++) fprintf(text, k ? ", %lld" : "%lld", numbers[k]);
    fputc(')', text);
}

static void write_domain(FILE *text, const Program *program, const Grid *grid) {
    fprintf(text, "// %lld blocks of %lld threads run over the shape ", grid->blocks,
            grid->threads);
    write_numbers(text, program->shape, program->ndim);
    for (int axis = 0; axis < program->ndim; axis++)
        if (program->folded >> axis & 1) fprintf(text, ", fold axis %d", axis);
    fputs(".\n", text);
    for (int k = 0; k < program->spec.operand_count; k++) {
        fputs("//   ", text);
        emit_operand_name(text, &program->spec, k);
        fputs(" has strides ", text);
        write_numbers(text, program->operands[k].strides, program->ndim);
        fputc('\n', text);
    }
}

static bool write_scalars(FILE *text, const Program *program) {
    for (int k = 0; k < program->spec.scalar_count; k++) {
        Scalar scalar = program->scalars[k];
        OWNED PyObject *value = PyArray_Scalar(scalar.bytes, dtype_descr(scalar.dtype), NULL);
        OWNED PyObject *shown = value ? PyObject_Str(value) : NULL;
        const char *digits = shown ? PyUnicode_AsUTF8(shown) : NULL;
        if (!digits) return false;
        fprintf(text, "//   s%d is %s\n", k, digits);
    }
    return true;
}

bool explain_launch(const Program *program, const Grid *grid) {
    OWNED PyObject *source = source_of_kernel(&program->spec, program->routines, device.is_gpu);
    if (!source) return false;
    FREED char *bytes = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&bytes, &size);
    if (!text) return PyErr_NoMemory();
    write_domain(text, program, grid);
    const bool written = write_scalars(text, program);
    fprintf(text, "// The headers are in the package's folder `kernels`.\n\n%s",
            PyBytes_AS_STRING(source));
    if (fclose(text)) return PyErr_NoMemory();
    OWNED PyObject *whole = written ? PyUnicode_FromString(bytes) : NULL;
    return whole && PyList_Append(program->sources, whole) == 0;
}
