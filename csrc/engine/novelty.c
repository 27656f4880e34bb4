// A symbolic search tries thousands of expressions on the same data, and a time loop with random
// branches seldom takes one path twice. Each fused kernel would cost a compile and run once.
//
// So a buffer has a novelty: the count of new programs that have read it, or that led up to it.
// Once that is high, a new program is admitted only when it has come back several times at a steady
// pace, as it does in a loop that repeats itself and almost never does by chance.
#include "engine/novelty.h"

#include "plan/tuning.h"

enum { PATIENCE = 20, STEADY_RETURNS = 8, SIGHTING_BITS = 12 };

// What is known of one program. Another with a like hash takes its place.
typedef struct {
    u64 hash;
    uint32_t time, gaps[2]; // counted in refusals. A turn of a loop may run it more than once
    int returns;            // in a row, after one of those gaps
    bool is_admitted;
} Sighting;

static Sighting sightings[1 << SIGHTING_BITS];
static uint32_t now;

// Fowler, Noll and Vo's hash.
static u64 mix(u64 hash, const void *data, size_t size) {
    const u64 prime = 0x100000001b3;
    for (size_t k = 0; k < size; k++) hash = (hash ^ ((const uint8_t *)data)[k]) * prime;
    return hash;
}

static u64 hash_program(const Spec *spec) {
    u64 hash = spec->operand_count;
    hash = mix(hash, spec->instructions, spec->instruction_count * sizeof *spec->instructions);
    hash = mix(hash, spec->folds, spec->fold_count * sizeof *spec->folds);
    return mix(hash, spec->calls, spec->call_count * sizeof *spec->calls);
}

// A small program may be part of a large pending array, which is not to be stored.
static bool has_small_steps(const Lowering *lowering) {
    for (int k = 0; k < lowering->visit_count; k++)
        if (lowering->visits[k].node->result->size >= tuning.small) return false;
    return lowering->visit_count > 1;
}

static Buffer *stored_input(const Lowering *lowering, int operand) {
    const int role = lowering->program.spec.operands[operand].role;
    return role == ROLE_OUTPUT || role == ROLE_COUNTER ? NULL : lowering->origins[operand].buffer;
}

static bool returns_steadily(Sighting *sighting) {
    const uint32_t gap = ++now - sighting->time;
    sighting->time = now;
    if (gap != sighting->gaps[0] && gap != sighting->gaps[1]) {
        sighting->gaps[1] = sighting->gaps[0];
        sighting->gaps[0] = gap;
        sighting->returns = 0;
    }
    sighting->returns++;
    return sighting->returns >= STEADY_RETURNS;
}

bool novelty_admits(Lowering *lowering) {
    const Program *program = &lowering->program;
    lowering->novelty = 0;
    if (program->sources || !program_is_small(program)) return true;
    for (int k = 0; k < program->spec.operand_count; k++) {
        const Buffer *input = stored_input(lowering, k);
        if (input) lowering->novelty = (int)greatest(lowering->novelty, input->novelty);
    }
    if (lowering->is_stepping || !has_small_steps(lowering)) return true;

    const u64 hash = hash_program(&program->spec);
    Sighting *sighting = &sightings[(hash ^ hash >> 32) % Py_ARRAY_LENGTH(sightings)];
    if (sighting->hash != hash) *sighting = (Sighting){.hash = hash};
    if (sighting->is_admitted) return true;
    if (lowering->novelty >= PATIENCE) {
        sighting->is_admitted = returns_steadily(sighting);
        return sighting->is_admitted;
    }

    lowering->novelty++;
    for (int k = 0; k < program->spec.operand_count; k++)
        if (stored_input(lowering, k)) stored_input(lowering, k)->novelty = lowering->novelty;
    sighting->is_admitted = true;
    return true;
}
