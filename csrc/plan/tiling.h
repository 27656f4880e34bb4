// The tiles that scans and segments share (kernels/folds/tile.cuh and look_back.cuh).
#ifndef PYGPURED_TILING_H
#define PYGPURED_TILING_H

#include "plan/launch.h"

// Chooses the kernel's geometry and the tiles' width and height, for stacks of `rows` rows with
// program->inner columns each. The pack divides `multiple`.
//
// The tiles decide the order of additions, so they must not depend on the pack, which depends on
// what is fused. They are laid out for the grain, which is the widest pack that any program could
// have, and which this returns.
int tiling_shape(Tiling *tiling, Program *program, const Layout *layout, i64 rows, i64 multiple);

// Lowers a scan's tiles so that each starts with a whole grain. If it can then hold whole scans of
// `length` rows and still be nearly full, it does, and needs nothing from earlier tiles.
void tiling_align(Tiling *tiling, int grain, i64 rows, i64 length);

// Settles the count of separate stacks and of tiles in each, and whether they look back at each
// other.
bool tiling_chain(Tiling *tiling, Program *program, i64 stacks, i64 tiles, bool looks_back);

// The one fold that the tiles share. Any others are short folds inside its terms.
Fold *tiling_fold(Spec *spec);

#endif
