#include "python/order.h"

static bool has_layout(const View *view, NPY_ORDER order) {
    View dense;
    view_copy(&dense, view);
    return order_arrange(&dense, order, NULL) && view_same_layout(view, &dense);
}

NPY_ORDER order_settle(NPY_ORDER order, const View *model) {
    if (order != NPY_ANYORDER) return order;
    return has_layout(model, NPY_FORTRANORDER) && !has_layout(model, NPY_CORDER) ? NPY_FORTRANORDER
                                                                                 : NPY_CORDER;
}

bool order_matches(const View *view, NPY_ORDER order) {
    return order == NPY_KEEPORDER || has_layout(view, order_settle(order, view));
}

bool order_arrange(View *view, NPY_ORDER order, const View *model) {
    if (!model && (order == NPY_ANYORDER || order == NPY_KEEPORDER))
        return FAIL(PyExc_ValueError, "only 'C' or 'F' order is permitted");
    if (order_settle(order, model) != NPY_FORTRANORDER)
        return view_arrange(view, order == NPY_KEEPORDER ? model : NULL);
    view_reverse_axes(view);
    const bool arranged = view_arrange(view, NULL);
    view_reverse_axes(view);
    return arranged;
}
