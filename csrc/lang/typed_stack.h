// The state of one pass over lowered code, and how its values are written in a routine.
#ifndef PYGPURED_TYPED_STACK_H
#define PYGPURED_TYPED_STACK_H

#include "core/typing.h"
#include "lang/generate.h"

enum { UNKNOWN = -1 }; // a kind that an early pass could not tell

typedef struct {
    int kind;
    int term;           // whose temporary holds it
    int parameter;      // that it is, or -1
    PyObject *constant; // borrowed from `constants`, if it is one
} Value;

typedef struct {
    const Code *code;
    const Signature *parameters;
    Typed *typed;
    PyObject *constants;
    Value *stack;
    int top, term, indent;
    int *variables, *temporaries; // the kinds of each
    bool hopeful, changed;
    FILE *text; // NULL in all passes but the last
} Pass;

static inline const char *type_name(int kind) { return DTYPES[kind_dtype(kind)].name; }

// Both write only in the last pass. The first starts a line.
void say(Pass *pass, const char *format, ...) __attribute__((format(printf, 2, 3)));
void add(Pass *pass, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Writes a value as `wrapper<dtype>(value)`. A Python int that does not fit is an OverflowError.
bool add_value(Pass *pass, const char *wrapper, const Value *value, DType dtype);

// Pushes the current term's temporary, and starts the line that assigns it.
void push(Pass *pass, int kind);

bool push_constant(Pass *pass, PyObject *number);

// Ends a line that began with a condition: under it, the current term fails with this value.
bool add_failure(Pass *pass, int axis, const Value *value);

// The kind of a variable that takes values of both kinds.
int join(int a, int b);

#endif
