// For emit.c: values and operations as C++ expressions.
#ifndef PYGPURED_LANG_SPELL_H
#define PYGPURED_LANG_SPELL_H

#include "lang/state.h"

// An expression. It holds at most three operands, each a name or a number under a cast or two.
typedef struct {
    char chars[400];
} Text;

Text spell(const char *format, ...) __attribute__((format(printf, 1, 2)));

const char *spell_kind(int kind);

Text spell_scalar(const Scalar *scalar);

// The name of a value that the kernel computes.
Text spell_name(const Call *call, int value);

// A use's value as it comes, and then in the use's dtype.
Text spell_given(const Call *call, int use);
Text spell_use(const Call *call, int use);

// A use that is known to fit int32.
Text spell_narrow(const Call *call, int use);

// The operands of an operation, with commas between them.
Text spell_operands(const Call *call, int index);

// The value of an OPERATION or a CAST.
Text spell_operation(const Call *call, int index);

#endif
