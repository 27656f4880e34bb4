// NumPy's `order=`: 'C', 'F', 'A' and 'K'.
#ifndef PYGPURED_PYTHON_ORDER_H
#define PYGPURED_PYTHON_ORDER_H

#include "graph/view.h"

// Turns 'A' into 'C' or 'F', after the model. Other orders stay.
NPY_ORDER order_settle(NPY_ORDER order, const View *model);

// Whether the view is contiguous in this order. Every view matches 'K'.
bool order_matches(const View *view, NPY_ORDER order);

// Arranges `view` in C or Fortran order or, for the orders 'A' and 'K', after `model`.
bool order_arrange(View *view, NPY_ORDER order, const View *model);

#endif
