// For emit.c: the instructions that read or write memory, or that draw.
#ifndef PYGPURED_LANG_EMIT_MEMORY_H
#define PYGPURED_LANG_EMIT_MEMORY_H

#include "lang/writer.h"

// The local arrays, streams and updated tables, at the start of a routine.
void emit_declarations(Writer *writer);

// What the updated tables need at its end.
void emit_closings(Writer *writer);

// A READ, DRAW, LOAD, SUBSCRIPT, STORE, UPDATE or OUTPUT.
void emit_access(Writer *writer, int index);

// The extent that a subscript must lie within.
Text emit_subscript_extent(const Writer *writer, int use);

#endif
