#include "engine/broadcast.h"

const View *broadcast_model(const Argument *arguments, int count, const View *result) {
    const View *model = NULL;
    for (int k = 0; result->ndim > 1 && k < count; k++) {
        const View *view = arguments[k].view;
        if (view && !arguments[k].whole && view_same_shape(view, result) &&
            (!model || dtype_size(view->dtype) > dtype_size(model->dtype)))
            model = view;
    }
    return model;
}

bool broadcast_layout(const Argument *arguments, int count, DType dtype, View *result) {
    result->dtype = dtype;
    result->ndim = 0;
    for (int k = 0; k < count; k++) {
        const View *view = arguments[k].view;
        if (view && !arguments[k].whole && !view_broadcast_with(result, view)) return false;
    }
    return view_arrange(result, broadcast_model(arguments, count, result));
}
