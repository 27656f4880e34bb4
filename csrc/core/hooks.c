#include "core/hooks.h"

static struct {
    const char *name;
    PyObject *module_name, *module;
} hooks[HOOK_COUNT] = {
#define X(hook) {.name = #hook},
    HOOKS(X)
#undef X
};

bool hooks_install(PyObject *modules) {
    for (int hook = 0; hook < HOOK_COUNT; hook++) {
        PyObject *module_name = PyMapping_GetItemString(modules, hooks[hook].name);
        if (!module_name) return false;
        Py_XSETREF(hooks[hook].module_name, module_name);
    }
    return true;
}

// All the module's hooks get it at once, since nothing can be imported late in an exit.
static bool import_module(PyObject *name) {
    OWNED PyObject *module = PyImport_Import(name);
    for (int hook = 0; module && hook < HOOK_COUNT; hook++)
        if (PyUnicode_Compare(hooks[hook].module_name, name) == 0)
            Py_XSETREF(hooks[hook].module, Py_NewRef(module));
    return module;
}

PyObject *hook_function(Hook hook) {
    if (!hooks[hook].module && !import_module(hooks[hook].module_name)) return NULL;
    return PyObject_GetAttrString(hooks[hook].module, hooks[hook].name);
}

PyObject *hook_call(Hook hook, const char *format, ...) {
    va_list values;
    va_start(values, format);
    OWNED PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    OWNED PyObject *function = arguments ? hook_function(hook) : NULL;
    return function ? PyObject_CallObject(function, arguments) : NULL;
}
