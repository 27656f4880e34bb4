// What the planners of `rows` and `reduce` share. kernels/folds/team.cuh explains the words.
#ifndef PYGPURED_TEAMS_H
#define PYGPURED_TEAMS_H

#include "plan/launch.h"

// Which elements are neighbours in memory, and so should go to neighbouring threads.
typedef enum {
    ALONG_ROWS,  // those of one row
    ACROSS_ROWS, // those of neighbouring rows, as in a sum of columns
    PAIRS,       // none: each input is small, and moves either with the row or along it
} Direction;

typedef struct {
    Direction direction;
    Layout layout;
    i64 rows, length;
    i64 item_size;  // of the operand that decides the direction
    i64 width;      // rows that are neighbours in memory
    bool is_modest; // it cannot fill the device, so a few plain kernels should serve many sizes
    i64 seats, depth, turns, splits;
} Teams;

// Fills in all but the last four fields. It takes ALONG_ROWS if `along` is set.
void teams_arrange(Teams *teams, const Program *program, bool along);

// The lanes that must share a row ACROSS_ROWS for a warp to read whole cache lines.
i64 teams_lanes_across(const Teams *teams, int pack);

// The blocks that cover the rows once.
i64 teams_tiles(const Teams *teams, const Geometry *geometry);

// The bytes of grid scratch for one block's totals.
i64 teams_entry_bytes(const Teams *teams, const Spec *spec);

// The other blocks' totals that one thread waits for.
int teams_gather(const Spec *spec);

// The blocks post `entries` sets of totals, and use `counters` counters.
bool teams_launch(const Teams *teams, Program *program, i64 entries, i64 counters);

// Streams the rows (kernels/families/reduce.cuh).
bool plan_reduce(Teams *teams, Program *program);

#endif
