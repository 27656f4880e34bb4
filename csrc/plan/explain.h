// What pg.explain shows of one launch.
#ifndef PYGPURED_EXPLAIN_H
#define PYGPURED_EXPLAIN_H

#include "plan/launch.h"

// Appends a str to program->sources: a comment on the launch's arguments, and the kernel's source.
bool explain_launch(const Program *program, const Grid *grid);

#endif
