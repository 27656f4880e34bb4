#define IMPORTS_NUMPY
#include "core/base.h"

bool import_numpy(void) { return PyArray_ImportNumPyAPI() == 0; }

PyObject *import_name(const char *module, const char *name) {
    OWNED PyObject *imported = PyImport_ImportModule(module);
    return imported ? PyObject_GetAttrString(imported, name) : NULL;
}

PyObject *call_python(const char *module, const char *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    OWNED PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    OWNED PyObject *callable = arguments ? import_name(module, function) : NULL;
    return callable ? PyObject_CallObject(callable, arguments) : NULL;
}

const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
