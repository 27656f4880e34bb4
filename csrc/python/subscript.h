// Subscripts: integers, slices, None and the ellipsis. Arrays and masks are read in Python.
#ifndef PYGPURED_PYTHON_SUBSCRIPT_H
#define PYGPURED_PYTHON_SUBSCRIPT_H

#include "core/base.h"

extern PyMappingMethods subscript_as_mapping;
extern PySequenceMethods subscript_as_sequence;

#endif
