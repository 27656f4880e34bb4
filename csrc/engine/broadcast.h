// The shape and the layout of an element-wise result.
#ifndef PYGPURED_BROADCAST_H
#define PYGPURED_BROADCAST_H

#include "engine/engine.h"

// The widest argument that has every element of the result, or NULL.
const View *broadcast_model(const Argument *arguments, int count, const View *result);

// Arranges a result in the shape to which the arguments broadcast, with its axes in the model's
// order.
bool broadcast_layout(const Argument *arguments, int count, DType dtype, View *result);

#endif
