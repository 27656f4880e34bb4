// Keeps a loop that makes ever new programs of small arrays from compiling for ever.
#ifndef PYGPURED_NOVELTY_H
#define PYGPURED_NOVELTY_H

#include "engine/lowering.h"

// Whether a ready program is worth a kernel of its own. If not, its steps should run one by one.
// This also sets the lowering's novelty, for its outputs to inherit.
bool novelty_admits(Lowering *lowering);

#endif
