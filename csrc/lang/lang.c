#include "lang/lang.h"

#include "core/number.h"
#include "lang/host.h"
#include "lang/intervals.h"
#include "lang/lower.h"
#include "lang/monoid.h"
#include "lang/precedent.h"
#include "lang/routine.h"
#include "lang/scratch.h"
#include "lang/slots.h"
#include "lang/steps.h"
#include "lang/storage.h"

enum { MOST_VARIANTS = 32 };
enum { SHORT_ROW = 8 }; // a loop over such a row is unrolled, and its subscripts are literals

static void free_typed(Typed *typed) {
    for (int index = 0; typed->constants.numbers && index < typed->types.code->count; index++)
        Py_XDECREF(typed->constants.numbers[index]);
    Py_XDECREF(typed->routines);
    Py_XDECREF(typed->precedents);
    PyMem_Free((void *)typed->constants.numbers);
    PyMem_Free(typed->constants.passed);
    PyMem_Free(typed->types.values);
    PyMem_Free(typed->types.uses);
    PyMem_Free(typed);
}

static void free_code(PyObject *capsule) {
    Code *code = PyCapsule_GetPointer(capsule, NULL);
    for (Typed *typed = code->typings, *next = NULL; typed; typed = next) {
        next = typed->next;
        free_typed(typed);
    }
    ir_free(code);
}

static PyObject *lower(PyObject *source, LangOperands given) {
    Code *code = PyMem_Calloc(1, sizeof *code);
    if (!code) return PyErr_NoMemory();
    OWNED PyObject *capsule = PyCapsule_New(code, NULL, free_code);
    if (!capsule) {
        PyMem_Free(code);
        return NULL;
    }
    code->given = given;
    const bool lowered = lower_source(code, source);
    code->given = (LangOperands){0};
    return lowered ? Py_NewRef(capsule) : NULL;
}

static bool serves(const Code *code, LangOperands given) {
    for (int k = 0; k < code->guard_count; k++)
        if (!operands_meet(given, &code->guards[k])) return false;
    return true;
}

PyObject *lang_select(PyObject *variants, LangOperands given) {
    for (Py_ssize_t k = 1; k < PyList_GET_SIZE(variants); k++)
        if (serves(PyCapsule_GetPointer(PyList_GET_ITEM(variants, k), NULL), given))
            return Py_NewRef(PyList_GET_ITEM(variants, k));
    OWNED PyObject *capsule = lower(PyList_GET_ITEM(variants, 0), given);
    const bool kept = capsule && PyList_Insert(variants, 1, capsule) == 0 &&
                      PyList_SetSlice(variants, 1 + MOST_VARIANTS, PY_SSIZE_T_MAX, NULL) == 0;
    return kept ? Py_NewRef(capsule) : NULL;
}

static void describe_table(const View *view, Signature *signature) {
    const Dim *last = &view->dims[view->ndim - 1];
    signature->ndim = view->ndim;
    signature->unit_stride = last->stride == 1;
    i64 low = 0, high = 0;
    view_reach(view, &low, &high);
    signature->is_long = high - low > INT32_MAX;
    for (const Dim *dim = view->dims; dim <= last; dim++) {
        signature->is_long |= dim->extent > INT32_MAX;
        signature->is_reversed |= dim->stride < 0;
    }
    if (view->ndim > 1 && signature->unit_stride && last->extent <= SHORT_ROW &&
        last[-1].stride == last->extent)
        signature->width = last->extent;
}

static bool describe(const Parameter *parameter, const LangOperand *operand, Signature *signature) {
    *signature = (Signature){.stage = STAGE_VARYING};
    if (parameter->is_generator != operand->is_generator)
        return ir_fail(parameter->location, PyExc_TypeError,
                       parameter->is_generator
                           ? "only a generator from pg.random.default_rng() can draw here"
                           : "a generator is no number: call a method of it");
    if (parameter->is_table) describe_table(operand->view, signature);
    if (operand->view) signature->kind = operand->view->dtype;
    if (!operand->number) return true;
    int kind = 0;
    if (!number_kind(operand->number, &kind)) return ir_locate_error(parameter->location);
    signature->kind = kind;
    const bool is_constant = parameter->is_fixed || operand->number == parameter->fallback;
    signature->stage = is_constant ? STAGE_CONSTANT : STAGE_UNIFORM;
    return true;
}

// Steps fuse best. But a long function is one kernel only as a routine.
static bool prefers_steps(const Typed *typed) {
    const Code *code = typed->types.code;
    if (!code->is_straight || ir_result(code)->use_count > 1 || typed->is_direct) return false;
    int steps = 0;
    for (int index = 0; index < code->count; index++) steps += steps_includes(&typed->types, index);
    return code->is_expression || steps <= MAX_STEPS || !slots_have_room(typed);
}

static bool specialize(Typed *typed, const LangOperand *operands) {
    Types *types = &typed->types;
    const Code *code = types->code;
    types->values = PyMem_Calloc(code->count, sizeof *types->values);
    types->uses = PyMem_Calloc(code->use_count, sizeof *types->uses);
    typed->constants.numbers = (PyObject **)PyMem_Calloc(code->count, sizeof(PyObject *));
    typed->constants.passed = PyMem_Calloc(code->use_count, sizeof(Passed));
    typed->routines = PyDict_New();
    typed->precedents = PyDict_New();
    if (!types->values || !types->uses || !typed->constants.numbers || !typed->constants.passed ||
        !typed->routines || !typed->precedents)
        return PyErr_NoMemory();
    types->hoists = true;
    if (!infer_types(types) || !storage_measure(types, &typed->workspace_bytes)) return false;
    typed->is_direct = code->has_updates || typed->workspace_bytes;
    for (int k = 0; k < MAX_RESULTS; k++) typed->is_direct |= code->shapes[k] != NULL;
    slots_list(typed);
    typed->prefers_steps = prefers_steps(typed);
    if (!typed->prefers_steps && !slots_have_room(typed)) {
        types->hoists = false; // which passes each operand once, and not all that it gives
        if (!infer_types(types)) return false;
        slots_list(typed);
    }
    const Call call = {code, typed, types, operands, .host = typed->constants};
    return host_evaluate(&call, STAGE_CONSTANT);
}

// A typing lives as long as its code, so another thread's call cannot free it.
static const Typed *find_typed(Code *code, const LangOperand *operands) {
    const size_t size = code->parameter_count * sizeof(Signature);
    PY_FREED Signature *signatures = PyMem_Malloc(size);
    if (!signatures) return (Typed *)PyErr_NoMemory();
    for (int k = 0; k < code->parameter_count; k++)
        if (!describe(&code->parameters[k], &operands[k], &signatures[k])) return NULL;
    for (const Typed *typed = code->typings; typed; typed = typed->next)
        if (memcmp(typed->types.signatures, signatures, size) == 0) return typed;

    Typed *typed = PyMem_Calloc(1, sizeof *typed + size);
    if (!typed) return (Typed *)PyErr_NoMemory();
    typed->types = (Types){.code = code, .signatures = memcpy(typed + 1, signatures, size)};
    if (!specialize(typed, operands)) {
        free_typed(typed);
        return NULL;
    }
    typed->next = code->typings;
    code->typings = typed;
    return typed;
}

// Computes the host's values and the marks, in memory from `scratch`.
static bool examine(Call *call, Scratch *scratch) {
    const Code *code = call->code;
    const HostValues *constants = &call->typed->constants;
    const size_t results_size = ir_result(code)->use_count * sizeof(Interval);
    const size_t passed_size = code->use_count * sizeof(Passed);
    const size_t numbers_size = code->count * sizeof(PyObject *);
    char *memory =
        scratch_take(scratch, results_size + passed_size + numbers_size + variant_size(code));
    if (!memory) return false;
    call->results = (Interval *)memory;
    memory += results_size;
    call->host.passed = memcpy(memory, constants->passed, passed_size);
    memory += passed_size;
    call->host.numbers = (PyObject **)memcpy(memory, (void *)constants->numbers, numbers_size);
    call_place_variant(call, memset(memory + numbers_size, 0, variant_size(code)));

    const bool done = host_evaluate(call, STAGE_UNIFORM) && intervals_mark(call);
    for (int index = 0; index < code->count; index++)
        if (call->types->values[index].stage == STAGE_UNIFORM) Py_CLEAR(call->host.numbers[index]);
    return done;
}

static bool choose_routine(Call *call) {
    if (call->typed->prefers_steps && !(call->all_marks & ~(MARK_FALSE | MARK_TRUE))) return true;
    if (!slots_have_room(call->typed)) return fail_for_room();
    call->routine = routine_find(call);
    return call->routine;
}

static bool run(const Call *call, const View *shape, View *results) {
    return (call->routine ? routine_run : steps_defer)(call, shape, results);
}

bool lang_call(Code *code, const LangOperand *operands, const View *shape, View *results) {
    const Typed *typed = find_typed(code, operands);
    if (!typed) return false;
    Call call = {code, typed, &typed->types, operands, .size = view_size(shape)};
    OWNED PyObject *key = precedent_key(&call);
    if (!key) return false;
    OWNED PyObject *precedent = precedent_follow(&call, key);
    if (precedent) return run(&call, shape, results);
    SCRATCH scratch;
    return examine(&call, &scratch) && choose_routine(&call) && precedent_keep(&call, key) &&
           run(&call, shape, results);
}

PyObject *lang_monoid(Code *code, const LangOperand *operands, const LangMonoid *monoid) {
    if (code->has_updates) Py_RETURN_NONE;
    const Typed *typed = find_typed(code, operands);
    if (!typed) return NULL;
    Call call = {code, typed, &typed->types, operands, .monoid = monoid};
    SCRATCH scratch;
    if (!examine(&call, &scratch)) return NULL;
    return Py_XNewRef(monoid_can_fold(&call) ? routine_find(&call) : Py_None);
}
