// Writes the macros that fill kernels/entry.cuh. Only names from our own tables, and numbers, go
// in.
#include "jit/spec.h"

static const char *const FAMILY_FILES[] = {
    [FAMILY_MAP] = "map",
    [FAMILY_TRANSPOSE] = "transpose",
    [FAMILY_REDUCE] = "reduce",
    [FAMILY_SCAN] = "scan",
    [FAMILY_SCAN_SHORT] = "scan_short",
    [FAMILY_PARTITION] = "partition",
    [FAMILY_SEGMENTS] = "segments",
    [FAMILY_SCATTER] = "scatter",
};
static const char *const WALKS[] = {
    [WALK_FIXED] = "FIXED", [WALK_LINEAR] = "LINEAR", [WALK_GENERAL] = "GENERAL"};
static const char *const REACHES[] = {[REACH_PACKED] = "PACKED",
                                      [REACH_SPLAT] = "SPLAT",
                                      [REACH_STEPPED] = "STEPPED",
                                      [REACH_EACH] = "EACH"};

static const char *const ROLES[] = {[ROLE_PLAIN] = "PLAIN",
                                    [ROLE_CROSSWISE] = "CROSSWISE",
                                    [ROLE_COUNTER] = "COUNTER",
                                    [ROLE_TABLE] = "TABLE"};

static void write_settings(FILE *text, const Spec *spec) {
    const struct {
        const char *name;
        int value;
    } numbers[] =
        {
            {"THREADS", spec->threads},
            {"RESIDENT", spec->resident},
            {"PACK", spec->pack},
            {"BATCH", spec->batch},
            {"SPREAD", spec->spread},
            {"RUN", spec->run},
            {"RUNS", spec->runs},
            {"LEVELS", spec->levels},

            {"COLUMNS", spec->columns},
            {"EXCLUSIVE", spec->exclusive},
            {"RAGGED", spec->ragged},
            {"SELECTS", spec->selects},
            {"MAJOR_RANK", spec->major_rank},
            {"MINOR_RANK", spec->minor_rank},
            {"CALLS_COSTLY", spec->calls_costly},
        },
      types[] = {
          {"INDEX", spec->index}, {"VALUE", spec->value}, {"CELL", spec->cell},
          {"PART", spec->part},   {"TOTAL", spec->total}, {"OFFSET", spec->offset},
      };
    for (size_t k = 0; k < Py_ARRAY_LENGTH(numbers); k++)
        fprintf(text, "#define %s %d\n", numbers[k].name, numbers[k].value);
    for (size_t k = 0; k < Py_ARRAY_LENGTH(types); k++)
        fprintf(text, "#define %s_TYPE %s\n", types[k].name, DTYPES[types[k].value].name);
}

static void write_access(FILE *text, const Access *access) {
    fprintf(text, "%s, WALK_%s, WALK_%s, REACH_%s, ROLE_%s", DTYPES[access->dtype].name,
            WALKS[access->major_walk], WALKS[access->minor_walk], REACHES[access->reach],
            ROLES[access->role]);
}

static const RoutineCall *call_at(const Spec *spec, int k) {
    return spec->steps[k].op == OP_routine ? (const RoutineCall *)&spec->steps[k + 1] : NULL;
}

static int step_length(const Spec *spec, int k) {
    const RoutineCall *call = call_at(spec, k);
    return call ? call->steps : 1;
}

static void write_call(FILE *text, const Spec *spec, int k) {
    const Step *step = &spec->steps[k];
    const RoutineCall *call = call_at(spec, k);
    if (call) {
        fprintf(text, "routine%d::run, 0", FIRST_STEP + k);
        for (int a = 0; a < call->arity; a++) fprintf(text, ", v%d", call->operands[a]);
    } else {
        fputs(OPS[step->op].name, text);
        for (int a = 0; a < OPS[step->op].arity; a++)
            fprintf(text, ", ARG(%s, %d)", DTYPES[step->types[a]].name, step->operands[a]);
    }
    fputs(")", text);
}

static void write_routines(FILE *text, const Spec *spec, const Routine *const *routines) {
    for (int k = 0; k < spec->step_count; k += step_length(spec, k))
        if (call_at(spec, k))
            fprintf(text, "#include \"math/routine.cuh\"\nnamespace op::routine%d {\n%s}\n",
                    FIRST_STEP + k, PyBytes_AS_STRING((*routines++)->text));
}

static void write_program(FILE *text, const Spec *spec) {
    fputs("#define OUTPUT ", text);
    write_access(text, &spec->operands[0]);
    fputs("\n#define INPUTS(X)", text);
    for (int k = 0; k < spec->input_count; k++) {
        fprintf(text, " \\\n    X(%d, ", k);
        write_access(text, &spec->operands[1 + k]);
        fputs(")", text);
    }
    fputs("\n#define SCALARS(X)", text);
    for (int k = 0; k < spec->scalar_count; k++)
        fprintf(text, " \\\n    X(%d, %s)", FIRST_SCALAR + k, DTYPES[spec->scalars[k]].name);
    fputs("\n#define STEPS(X)", text);
    for (int k = 0; k < spec->step_count; k += step_length(spec, k)) {
        fprintf(text, " \\\n    X(%d, %s, ", FIRST_STEP + k, DTYPES[spec->steps[k].result].name);
        write_call(text, spec, k);
    }
    fprintf(text, "\n#define LAST v%d\n", spec->last);
    fprintf(text, spec->has_place ? "#define PLACE v%d\n" : "#define PLACE %d\n", spec->place);
}

PyObject *spec_source(const Spec *spec, const Routine *const *routines, bool for_gpu) {
    FREED char *bytes = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&bytes, &size);
    if (!text) return PyErr_NoMemory();
    fprintf(text, "#define PLATFORM \"platform/%s.cuh\"\n#define FAMILY \"families/%s.cuh\"\n",
            for_gpu ? "gpu" : "cpu", FAMILY_FILES[spec->family]);
    fprintf(text, "#define REDUCER %s\n", REDUCER_NAMES[spec->reducer]);
    write_settings(text, spec);
    write_program(text, spec);
    write_routines(text, spec, routines);
    fputs("#include \"entry.cuh\"\n", text);
    const bool failed = ferror(text);
    return fclose(text) || failed ? PyErr_NoMemory()
                                  : PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
}
