// For the files that emit C++: indented lines, and the names of what a routine takes.
#ifndef PYGPURED_LANG_WRITER_H
#define PYGPURED_LANG_WRITER_H

#include "lang/spell.h"

typedef struct {
    const Call *call;
    const Code *code;
    const Types *types;
    const bool *is_unrolled; // see unroll.h
    FILE *file;
    int indent;
} Writer;

// Starts a new line.
void writer_line(Writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));

void writer_open_braces(Writer *writer, const char *head);
void writer_close_braces(Writer *writer);

static inline const char *writer_type(const Writer *writer, int value) {
    return spell_kind(writer->types->values[value].kind);
}

// A number where the signature gives it, and otherwise the name of a slot.
Text writer_extent(const Writer *writer, int table, int axis);
Text writer_stride(const Writer *writer, int table, int axis);

#endif
