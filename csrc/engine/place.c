// The arithmetic of fusion by strides.
#include "engine/lowering.h"

void place_copy(const Program *program, Place *to, const Place *from) {
    to->offset = from->offset;
    for (int axis = 0; axis < place_axes(program); axis++)
        to->strides[axis] = from->strides[axis]; // NOLINT(clang-analyzer-core.uninitialized.Assign)
}

bool place_equal(const Program *program, const Place *a, const Place *b) {
    for (int axis = 0; axis < place_axes(program); axis++)
        if (a->strides[axis] != b->strides[axis])
            return false; // NOLINT(clang-analyzer-core.Undef*)
    return a->offset == b->offset;
}

void place_dense(const Program *program, u64 axes, i64 unit, Place *place) {
    place->offset = 0;
    for (int axis = program->ndim; axis >= 0; axis--) {
        const bool moves = axes >> axis & 1 && program->shape[axis] > 1;
        place->strides[axis] = moves ? unit : 0;
        if (moves) unit *= program->shape[axis];
    }
}

bool place_is_dense(const Program *program, u64 axes, const Place *place) {
    Place dense;
    place_dense(program, axes, 1, &dense);
    return place_equal(program, place, &dense);
}

i64 place_count(const Program *program, u64 axes) {
    i64 count = 1;
    for (int axis = 0; axis < place_axes(program); axis++)
        if (axes >> axis & 1 && __builtin_mul_overflow(count, program->shape[axis], &count))
            return LLONG_MAX;
    return count;
}

u64 place_still_axes(const Program *program, const Place *place) {
    u64 axes = 0;
    for (int axis = 0; axis < place_axes(program); axis++)
        if (!place->strides[axis] && program->shape[axis] > 1) axes |= 1ULL << axis;
    return axes;
}

// Adding strides to an offset moves each operand by a fixed distance, unless a digit carries: as
// after ravel() of a broadcast.
bool place_carries(const Program *program, const Node *node, bool folded, const Place *place) {
    const i64 *extents = node->extents + (folded ? node->rank : 0);
    i64 unit = 1;
    for (int digit = (folded ? node->folded_rank : node->rank) - 1; digit > 0; digit--) {
        const i64 base = extents[digit];
        i64 low = place->offset / unit % base, high = low;
        for (int axis = 0; axis < place_axes(program); axis++) {
            if (!place->strides[axis]) continue;
            const i64 reach = place->strides[axis] / unit % base * (program->shape[axis] - 1);
            *(reach < 0 ? &low : &high) += reach;
        }
        if (low < 0 || high >= base) return true;
        unit *= base;
    }
    return false;
}

// How far an operand moves when the number that these digits make moves by `distance`.
static i64 follow(const i64 *extents, const i64 *strides, int rank, i64 distance) {
    if (!distance || !rank) return 0;
    i64 moved = 0;
    for (int digit = rank - 1; digit > 0; digit--) {
        moved += distance % extents[digit] * strides[digit];
        distance /= extents[digit];
    }
    return moved + distance * strides[0];
}

void place_follow(const Program *program, const Node *node, const Edge *edge, const Place *place,
                  const Place *along, Place *beneath) {
    const int rank = node->rank;
    if (rank == 1 && !along) { // by far the commonest case
        const i64 stride = edge->strides[0];
        beneath->offset = edge->offset + place->offset * stride;
        for (int axis = 0; axis < place_axes(program); axis++)
            beneath->strides[axis] = place->strides[axis] * stride;
        return;
    }
    beneath->offset = edge->offset + follow(node->extents, edge->strides, rank, place->offset);
    for (int axis = 0; axis < place_axes(program); axis++) {
        beneath->strides[axis] = follow(node->extents, edge->strides, rank, place->strides[axis]);
        if (along)
            beneath->strides[axis] += follow(node->extents + rank, edge->strides + rank,
                                             node->folded_rank, along->strides[axis]);
    }
}
