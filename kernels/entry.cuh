// The template of every kernel. Its generated source is a list of macros and then this file.
//
//   PLATFORM, FAMILY        the files that say where the kernel runs and what it does
//   THREADS, RESIDENT       threads in a block, and blocks that must fit one multiprocessor
//   PACK                    consecutive elements that a thread moves at once
//   BATCH, SPREAD           packs in flight: along one result, and across results
//   RUN, RUNS               the shape of a tile (tile.cuh)
//   LEVELS                  the most levels of a chain (chain.cuh)
//   REDUCER                 the monoid (reducer.cuh)
//   COLUMNS, EXCLUSIVE,     variants of a family
//   RAGGED, SELECTS
//   MAJOR_RANK, MINOR_RANK  axes behind each index (operand.cuh)
//   CALLS_COSTLY            see real.cuh
//   the types below, and the lists in program.cuh
#pragma once
#include PLATFORM
#include "math/numbers.cuh"

using Index = INDEX_TYPE;
using Value = VALUE_TYPE;
using Cell = CELL_TYPE;
using Part = PART_TYPE;
using Total = TOTAL_TYPE;
using Offset = OFFSET_TYPE;

#include FAMILY // defines Args, Shared and run

struct Params {
    Args args;
    Program program;
};

ENTRY_POINT
