// The operands of one call of code in the language, as they are matched with its parameters.
#ifndef PYGPURED_BINDING_H
#define PYGPURED_BINDING_H

#include "lang/lang.h"

typedef struct {
    PyObject *variants; // see lang_select
    LangOperands given;
    PyObject **objects; // behind each of those

    // Once they are matched.
    PyObject *capsule;
    Code *code;
    LangOperand *operands; // for each parameter
    View shape;
} Binding;

// Makes room for `most` operands. Whether or not this fails, the binding must be ended.
bool binding_begin(Binding *binding, PyObject *variants, Py_ssize_t most);
void binding_end(Binding *binding);
#define SCOPED_BINDING __attribute__((cleanup(binding_end))) Binding

// The name stays borrowed.
bool binding_add(Binding *binding, PyObject *name, PyObject *given);

// Finds the code for the operands, and the shape to which they broadcast.
bool binding_match(Binding *binding);

// The object that a parameter was given, borrowed.
PyObject *binding_object(const Binding *binding, int parameter);

#endif
