#include "lang/writer.h"

void writer_line(Writer *writer, const char *format, ...) {
    fprintf(writer->file, "\n%*s", 4 * writer->indent, "");
    va_list values;
    va_start(values, format);
    vfprintf(writer->file, format, values);
    va_end(values);
}

void writer_open_braces(Writer *writer, const char *head) {
    writer_line(writer, "%s%s{", head, *head ? " " : "");
    writer->indent++;
}

void writer_close_braces(Writer *writer) {
    writer->indent--;
    writer_line(writer, "}");
}

Text writer_extent(const Writer *writer, int table, int axis) {
    const int known = signature_extent(&writer->types->signatures[table], axis);
    return known ? spell("%d", known) : spell("table%d_extent%d", table, axis);
}

Text writer_stride(const Writer *writer, int table, int axis) {
    const int known = signature_stride(&writer->types->signatures[table], axis);
    return known ? spell("%d", known) : spell("table%d_stride%d", table, axis);
}
