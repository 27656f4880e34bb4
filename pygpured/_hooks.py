"""The module that defines each function that C calls. csrc/core/hooks.h lists the same names."""

_FUNCTIONS = {
    "pygpured._core": ["to_gpu"],
    "pygpured._folds.reductions": ["sum"],
    "pygpured._folds.scans": ["cumsum"],
    "pygpured._folds.segmented": ["segmented_sum"],
    "pygpured._functions.containers": ["from_container"],
    "pygpured._functions.indexing": ["get_advanced", "nonzero", "set_advanced"],
    "pygpured._functions.products": ["matmul"],
    "pygpured._functions.ufunc_options": ["call_operation"],
    "pygpured._host_compiler": ["compile_for_host", "describe_host_compiler", "load_shared_object"],
    "pygpured._interop.dispatch": ["Flags", "call_ufunc"],
    "pygpured._interop.display": ["describe_ufunc", "represent", "show"],
    "pygpured._interop.exchange": ["from_bytes", "from_interface"],
    "pygpured._interop.turns": ["yield_ufunc"],
    "pygpured._language.functions": ["compute_on_host"],
    "pygpured._language.generator": ["Generator"],
    "pygpured._language.source": ["Source"],
    "pygpured._language.updates": ["Updater"],
    "pygpured._progress": ["report_wait"],
    "pygpured._toolchain": ["find_nvrtc", "kernel_headers", "make_cache_folder"],
}

MODULES = {name: module for module, names in _FUNCTIONS.items() for name in names}
