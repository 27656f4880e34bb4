#include "device/blocks.h"

#include <search.h>

static void *tree;

// Blocks that overlap are equal, so a block of one byte finds the one around it.
static int compare(const void *first, const void *second) {
    const Block *a = first, *b = second;
    const uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
    return (a_start >= b_start + b->bytes) - (b_start >= a_start + a->bytes);
}

bool blocks_add(void *data, i64 bytes) {
    Block *block = malloc(sizeof *block);
    if (!block) return PyErr_NoMemory();
    *block = (Block){.data = data, .bytes = bytes};
    if (tsearch(block, &tree, compare)) return true;
    free(block);
    return PyErr_NoMemory();
}

void blocks_remove(void *data) {
    Block *block = blocks_find(data);
    tdelete(block, &tree, compare);
    free(block);
}

Block *blocks_find(const void *address) {
    Block *const *found =
        (Block *const *)tfind(&(Block){.data = (char *)address, .bytes = 1}, &tree, compare);
    return found ? *found : NULL;
}
