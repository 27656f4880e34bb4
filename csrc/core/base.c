#include "core/base.h"

PyObject *call_python(const char *module, const char *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    OWNED PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    OWNED PyObject *imported = arguments ? PyImport_ImportModule(module) : NULL;
    OWNED PyObject *callable = imported ? PyObject_GetAttrString(imported, function) : NULL;
    return callable ? PyObject_CallObject(callable, arguments) : NULL;
}

const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
