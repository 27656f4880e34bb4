// Launches a job into memory that nothing else reads. The caller holds the engine's lock.
#ifndef PYGPURED_JOB_H
#define PYGPURED_JOB_H

#include "graph/graph.h"

// The job's program, with no output yet. The source has elements.
Program *job_prepare(const Job *job, const View *source, const View *target);

// Whether the job could write an element of `target` that its program has yet to read.
bool job_overlaps(const Job *job, const Program *program, const View *target);

bool job_launch(Job *job, Program *program, const View *target);

// All of it, for a result.
bool run_job(Job *job, const View *source, View *result);

// Only the check of a job's offsets, for a source with no elements.
bool job_check_offsets(Job *job, const View *source);

#endif
