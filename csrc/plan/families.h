// The planner of each family of kernels. plan.c chooses among them.
#ifndef PYGPURED_FAMILIES_H
#define PYGPURED_FAMILIES_H

#include "plan/layout.h"

bool plan_map(Program *program);
bool plan_each(Program *program);
bool plan_scan(Program *program);
bool plan_select(Program *program);
bool plan_segments(Program *program);
bool plan_windows(Program *program);
bool plan_scatter(Program *program);
bool plan_sort(Program *program);
bool plan_ranks(Program *program);
bool plan_sums(Program *program);

bool ragged_fits(Program *program);
bool plan_ragged(Program *program);

// The two families of kernels/folds/team.cuh.
bool rows_fit(Program *program);
bool plan_rows(Program *program);

// The one plan for all small shapes of a program of rows.
bool small_suits_rows(const Program *program);
bool plan_small_rows(Program *program);

#endif
