// A source is the geometry as constants, then the program, and then the family that runs it.
#include "jit/source.h"

#include "jit/emit.h"

static const char *const FAMILY_NAMES[] = {
    [FAMILY_MAP] = "map",
    [FAMILY_TRANSPOSE] = "transpose",
    [FAMILY_ROWS] = "rows",
    [FAMILY_REDUCE] = "reduce",
    [FAMILY_PASSES] = "passes",
    [FAMILY_SCAN] = "scan",
    [FAMILY_PARTITION] = "partition",
    [FAMILY_SEGMENTS] = "segments",
    [FAMILY_RAGGED] = "ragged",
    [FAMILY_SCATTER] = "scatter",
    [FAMILY_EACH] = "each",
    [FAMILY_WINDOWS] = "windows",
    [FAMILY_MERGE] = "merge",
    [FAMILY_DIGITS] = "digits",
    [FAMILY_RADIX] = "radix",
    [FAMILY_RANKS] = "ranks",
    [FAMILY_SIEVE] = "sieve",
    [FAMILY_BITONIC] = "bitonic",
    [FAMILY_SUMS] = "sums",
};
static const char *const WALK_NAMES[] = {[WALK_FIXED] = "FIXED",
                                         [WALK_UNIT] = "UNIT",
                                         [WALK_LINEAR] = "LINEAR",
                                         [WALK_GENERAL] = "GENERAL"};
static const char *const ACCESS_NAMES[] = {[ACCESS_PACKED] = "PACKED",
                                           [ACCESS_REVERSED] = "REVERSED",
                                           [ACCESS_SPLAT] = "SPLAT",
                                           [ACCESS_STEPPED] = "STEPPED",
                                           [ACCESS_EACH] = "EACH"};
static const char *const ROLE_NAMES[] = {[ROLE_PLAIN] = "PLAIN",
                                         [ROLE_CROSSWISE] = "CROSSWISE",
                                         [ROLE_COUNTER] = "COUNTER",
                                         [ROLE_TABLE] = "TABLE",
                                         [ROLE_OUTPUT] = "OUTPUT"};

// Sets of families.
enum {
    IN_ALL = -1,
    IN_ROWS = 1 << FAMILY_ROWS,
    IN_PASSES = 1 << FAMILY_PASSES,
    IN_REDUCE = 1 << FAMILY_REDUCE,
    IN_SCAN = 1 << FAMILY_SCAN,
    IN_RAGGED = 1 << FAMILY_RAGGED,
    IN_SCATTER = 1 << FAMILY_SCATTER,
    IN_SUMS = 1 << FAMILY_SUMS,
    IN_WINDOWS = 1 << FAMILY_WINDOWS,
    IN_TILE_SORTS = 1 << FAMILY_MERGE | 1 << FAMILY_BITONIC,
    IN_RADIX = 1 << FAMILY_RADIX,
    IN_RANKS = 1 << FAMILY_RANKS,
    IN_NARROWING = IN_RANKS | 1 << FAMILY_SIEVE,
    IN_TEAMS = IN_ROWS | IN_REDUCE,
    IN_TILES = IN_SCAN | 1 << FAMILY_SEGMENTS,
    IN_RUNS = IN_TILES | IN_WINDOWS | IN_TILE_SORTS,
    IN_SORTS = IN_TILE_SORTS | IN_RADIX | 1 << FAMILY_DIGITS,
};

static void write_constants(FILE *text, const Spec *spec) {
    const Geometry *geometry = &spec->geometry;
    const struct {
        const char *name;
        int value, families;
        const char *meaning;
    } constants[] = {
        {"int THREADS", geometry->threads, IN_ALL, "in a block, at most"},
        {"int RESIDENT", geometry->resident, IN_ALL, "blocks that must fit a multiprocessor"},
        {"int PACK", geometry->pack, IN_ALL, "neighbouring elements that move at once"},
        {"int BATCH", geometry->batch, IN_ALL, "packs that a thread loads before it computes"},
        {"int SPREAD", geometry->spread, IN_TEAMS, "rows that a thread works on side by side"},
        {"int LANES", geometry->lanes, IN_TEAMS, "threads of one warp that share a row"},
        {"int INSIDE", geometry->inside, IN_ROWS | IN_RANKS,
         "packs of each thread that need no mask"},
        {"int LEVELS", geometry->levels, IN_REDUCE | IN_TILES, "of the tree of partial totals"},
        {"int PASSES", geometry->levels, IN_PASSES, "over each row, before the one that stores"},
        {"int GATHER", geometry->gather, IN_TEAMS, "other blocks' totals that a thread takes"},
        {"int RUN", geometry->run, IN_RUNS | IN_RAGGED, "rows that a thread combines in turn"},
        {"int RUN", geometry->run, IN_NARROWING, "buckets that a thread looks after"},
        {"int RUNS", geometry->runs, IN_RUNS, "in a tile"},
        {"int SLOTS", geometry->runs, IN_SCATTER, "in shared memory"},
        {"int PAGE", geometry->runs, IN_SUMS, "entries in shared memory"},
        {"int LIMBS", geometry->run, IN_SUMS, "of each"},
        {"int FOLD_COUNT", spec->fold_count, IN_TEAMS | IN_PASSES, "in the program"},
        {"int STATE_BYTES", spec_state_size(spec), IN_TEAMS | IN_PASSES, "of the widest fold"},
        {"int MAJOR_RANK", geometry->major_rank, IN_ALL, "axes behind the major index"},
        {"int MINOR_RANK", geometry->minor_rank, IN_ALL, "and behind the minor one"},
        {"bool COLUMNS", geometry->columns, IN_TEAMS | IN_TILES | IN_WINDOWS,
         "packs run across the folds"},
        {"bool DEEP", geometry->deep, IN_TEAMS, "several ranks of a block share a row"},
        {"bool SPLIT", geometry->split, IN_TEAMS, "several blocks share a row"},
        {"bool HAS_EDGE", geometry->has_edge, IN_REDUCE, "some chunk passes the end of its row"},
        {"bool PARTIAL", geometry->partial, IN_REDUCE, "some pack does"},
        {"bool WHOLE_SEGMENTS", geometry->ragged, IN_RAGGED, "tiles are cut between segments"},
        {"bool SPREADS", geometry->spreads, IN_RAGGED, "elements read their segment's value"},
        {"bool RAGGED", geometry->ragged, IN_SCAN | IN_TILE_SORTS, "the work restarts at offsets"},
        {"bool WRITES_ELEMENTS", geometry->spreads, IN_PASSES, "and not only results of rows"},
        {"bool SELECTS", geometry->selects, IN_SCAN, "it writes the indices of true terms"},
        {"bool PREFETCHES", geometry->prefetches, IN_SCAN, "its input, before it has a ticket"},
        {"bool BINS", geometry->bins, IN_SCATTER, "terms meet in shared memory first"},
        {"bool CACHED", geometry->cached, IN_SCATTER, "only those of common indices do"},
        {"bool GAP", geometry->gap, IN_WINDOWS, "a window has tiles that its block never loads"},
        {"bool DESCENDS", geometry->descends, IN_SORTS | IN_NARROWING,
         "the greatest key comes first"},
        {"bool CARRIES", geometry->carries, IN_SORTS | IN_NARROWING, "each key has a payload"},
        {"bool HOLDS", geometry->holds, IN_RANKS, "a row stays in registers"},
    };
    enum { COMMENT_COLUMN = 38 };
    for (size_t k = 0; k < Py_ARRAY_LENGTH(constants); k++) {
        if (!(constants[k].families >> geometry->family & 1)) continue;
        const char *name = constants[k].name;
        const int value = constants[k].value;
        const int width = strncmp(name, "bool", 4) == 0
                              ? fprintf(text, "constexpr %s = %s;", name, value ? "true" : "false")
                              : fprintf(text, "constexpr %s = %d;", name, value);
        fprintf(text, "%*s // %s\n", COMMENT_COLUMN - width, "", constants[k].meaning);
    }
    fprintf(text, "using Index = %s;\n", DTYPES[geometry->index].name);
}

static void write_family_types(FILE *text, const Geometry *geometry) {
    if ((IN_TILES | IN_RAGGED | IN_WINDOWS | IN_RADIX | 1 << FAMILY_TRANSPOSE) >> geometry->family &
        1)
        fprintf(text, "using Cell = %s; // in shared memory\n", DTYPES[geometry->cell].name);
    if ((IN_TILES | IN_RAGGED | IN_TILE_SORTS | 1 << FAMILY_PARTITION) >> geometry->family & 1)
        fprintf(text, "using Offset = %s;\n", DTYPES[geometry->offset].name);
}

static void write_folds(FILE *text, const Spec *spec) {
    fputs("\n// Each fold's number, monoid, and the types of its part, total and result.\n", text);
    for (int k = 0; k < spec->fold_count; k++) {
        const Fold *fold = &spec->folds[k];
        fprintf(text, "using Fold%d = Fold<%d, fold::%s<%s", k, k,
                REDUCER_TABLE[fold->reducer].name, DTYPES[fold->term].name);
        if (fold->reducer == REDUCER_custom)
            fprintf(text, ", op::routine%d::Operation", fold->call);
        if (fold->reducer == REDUCER_recurrence) fprintf(text, ", %s", DTYPES[fold->result].name);
        fprintf(text, ">, %s, %s, %s, %s%s%s>;\n", DTYPES[fold->part].name,
                DTYPES[fold->total].name, DTYPES[fold->result].name,
                fold->any_order ? "ANY_ORDER" : "TREE_ORDER", fold->exclusive ? " | EXCLUSIVE" : "",
                fold->rescans ? " | RESCANS" : "");
    }
}

static void write_fold_list(FILE *text, const Spec *spec) {
    fputs("using Folds = FoldList<", text);
    const char *separator = "";
    for (int k = 0; k < spec->instruction_count; k++) {
        if (!emit_hands_over(spec, &spec->instructions[k])) continue;
        fprintf(text, "%sFold%d", separator, spec->instructions[k].which);
        separator = ", ";
    }
    fputs(">;\n", text);
}

static void write_routines(FILE *text, const Spec *spec, const Routine *const *routines) {
    for (int k = 0; k < spec->call_count; k++)
        fprintf(text, "\nnamespace op::routine%d {\n%s}\n", k,
                PyBytes_AS_STRING(routines[k]->text));
}

// csrc/plan/launch.c lays out the arguments in this order.
static void write_members(FILE *text, const Spec *spec) {
    fputs("    Space space;\n", text);
    for (int k = 0; k < spec->operand_count; k++) {
        const OperandSpec *operand = &spec->operands[k];
        fprintf(text, "    Operand<%s, WALK_%s, WALK_%s, ACCESS_%s, ROLE_%s> ",
                DTYPES[operand->dtype].name, WALK_NAMES[operand->major_walk],
                WALK_NAMES[operand->minor_walk], ACCESS_NAMES[operand->access],
                ROLE_NAMES[operand->role]);
        emit_operand_name(text, spec, k);
        fputs(";\n", text);
    }
    for (int k = 0; k < spec->scalar_count; k++) {
        const DType dtype = spec->scalars[k] == BOOL ? U8 : spec->scalars[k];
        fprintf(text, "    alignas(%d) %s s%d;\n", (int)greatest(8, dtype_size(dtype)),
                DTYPES[dtype].name, k);
    }
}

static void write_source(FILE *text, const Spec *spec, const Routine *const *routines,
                         bool for_gpu) {
    const Family family = spec->geometry.family;
    const bool has_fold_list = family >= FAMILY_REDUCE && family != FAMILY_PARTITION;
    fprintf(text, "#include \"platform/%s.cuh\"\n#include \"math/numbers.cuh\"\n\n",
            for_gpu ? "gpu" : "cpu");
    write_constants(text, spec);
    if (spec->geometry.calls_costly)
        fputs("#define CALLS_COSTLY 1 // long functions are called, and not inlined\n", text);
    fputs("\n#include \"block/fragment.cuh\"\n#include \"math/routine.cuh\"\n", text);
    if (family == FAMILY_EACH) fputs("#include \"folds/updates.cuh\"\n", text);
    if (spec->fold_count || has_fold_list) fputs("#include \"folds/tree.cuh\"\n", text);
    write_family_types(text, &spec->geometry);
    write_routines(text, spec, routines);
    if (spec->fold_count) write_folds(text, spec);
    if (has_fold_list) write_fold_list(text, spec);

    fputs("\nstruct alignas(16) Program {\n", text);
    write_members(text, spec);
    if (family != FAMILY_PARTITION) emit_function(text, spec, FUNCTION_COMPUTE);
    if (has_fold_list) emit_function(text, spec, FUNCTION_FINISH);
    fprintf(text, "};\n\n#include \"families/%s.cuh\"\n#include \"entry.cuh\"\n",
            FAMILY_NAMES[family]);
}

PyObject *source_of_kernel(const Spec *spec, const Routine *const *routines, bool for_gpu) {
    FREED char *bytes = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&bytes, &size);
    if (!text) return PyErr_NoMemory();
    write_source(text, spec, routines, for_gpu);
    const bool failed = ferror(text);
    if (fclose(text) || failed) return PyErr_NoMemory();
    return PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
}
