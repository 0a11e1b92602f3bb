/* Nearest-neighbour search in a k-d tree, with one query in each vector lane.
 *
 * A candidate is one double, its key: the squared distance, with the point's position in the tree
 * written over the lowest bits. Keeping the best k sorted then takes only min and max, and ties
 * fall the same way in whatever order the leaves are visited.
 */
#ifndef LOOPS
#include <float.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const double *points; /* (size, dims), leaf after leaf */
    const double *boxes;  /* (nodes, 2, dims): bounds of node 1, the root, and of 2i and 2i + 1 */
    const ptrdiff_t *starts; /* the first position in each leaf, then the size */
    ptrdiff_t dims;
    int depth;
    uint64_t position_bits;
} TreeView;

#define LOOPS "neighbors.h"
#include "each_level.h"
#else

KERNEL int AT(lane_count)(void) { return LANES; }

INLINE vec AT(key)(const TreeView *tree, vec squared, ptrdiff_t position) {
    return (vec)(((bits)squared & ~tree->position_bits) | (uint64_t)position);
}

/* How far the interval [low, high] lies from the queries' own along one axis. */
INLINE vec AT(gap)(const double *lower, const double *upper, double low, double high) {
    return vmax(vmax(low - vload(upper), vload(lower) - high), vsplat(0));
}

/* A key that no point under the node can beat. Sums start at DBL_MIN, so no key is subnormal. */
INLINE vec AT(bound)(const TreeView *tree, const double *lower, const double *upper,
                     ptrdiff_t node, int level) {
    const double *box = tree->boxes + 2 * node * tree->dims;
    vec squared = vsplat(DBL_MIN);
    for (ptrdiff_t j = 0; j < tree->dims; j++) {
        vec gap = AT(gap)(lower + j * LANES, upper + j * LANES, box[j], box[tree->dims + j]);
        squared += gap * gap;
    }
    ptrdiff_t first_leaf = (node << (tree->depth - level)) - ((ptrdiff_t)1 << tree->depth);
    return AT(key)(tree, vmin(squared, vsplat(DBL_MAX)), tree->starts[first_leaf]);
}

/* Sorts a key into the best k, from the back, eight places between checks for the end. */
INLINE void AT(insert)(double *best, ptrdiff_t k, vec key) {
    vec here = vload(best + (k - 1) * LANES);
    for (ptrdiff_t i = k - 1; i > 0; i--) {
        vec before = vload(best + (i - 1) * LANES);
        vstore(best + i * LANES, vmax(before, vmin(here, key)));
        here = before;
        if (i % 8 == 0 && i > 8 && !vflags(key < here)) return;
    }
    vstore(best, vmin(here, key));
}

/* Offers a leaf's points, eight at a time, to the lanes that are `active`. */
INLINE void AT(scan)(const TreeView *tree, const double *lower, const double *upper, int boxes,
                     ptrdiff_t leaf, mask active, double *best, ptrdiff_t k) {
    ptrdiff_t dims = tree->dims, stop = tree->starts[leaf + 1];
    vec ceiling = vselect(active, vsplat(0), vsplat(INFINITY));
    for (ptrdiff_t start = tree->starts[leaf]; start < stop; start += 8) {
        const double *points = tree->points + start * dims; /* padded, so eight can be read */
        vec squared[8], keys[8], worst = vload(best + (k - 1) * LANES);
        for (int i = 0; i < 8; i++) squared[i] = vsplat(DBL_MIN);
        for (ptrdiff_t j = 0; j < dims; j++)
            for (int i = 0; i < 8; i++) {
                double x = points[i * dims + j];
                vec gap = boxes ? AT(gap)(lower + j * LANES, upper + j * LANES, x, x)
                                : vload(lower + j * LANES) - x;
                squared[i] += gap * gap;
            }
        vec least = squared[0];
        for (int i = 1; i < 8; i++) least = vmin(least, squared[i]);
        if (!vflags(AT(key)(tree, vmin(least, vsplat(DBL_MAX)), start) < worst)) continue;
        int found = 0;
        for (int i = 0; i < 8; i++) {
            vec key = AT(key)(tree, vmin(squared[i], vsplat(DBL_MAX)), start + i);
            keys[found] = key = vmax(key, ceiling);
            found += (vflags(key < worst) != 0) & (start + i < stop);
        }
        for (int i = 0; i < found; i++) AT(insert)(best, k, keys[i]);
    }
}

/* Fills `best` (k, LANES) with the lowest keys under `limit` for queries that span `lower` to
 * `upper` (dims, LANES). For point queries, pass one array as both. Returns how many leaves it read. */
KERNEL ptrdiff_t AT(search)(const TreeView *tree, const double *lower, const double *upper,
                            double limit, double *best, ptrdiff_t k) {
    ptrdiff_t scanned = 0;
    struct { vec bound; ptrdiff_t node; int level; } stack[2 * 64], *top = stack;
    const vec never = vsplat(INFINITY);
    for (ptrdiff_t i = 0; i < k; i++) vstore(best + i * LANES, vsplat(limit));
    *top++ = (__typeof__(*top)){vsplat(0), 1, 0};
    while (top > stack) {
        top--;
        vec worst = vload(best + (k - 1) * LANES);
        mask active = top->bound < worst;
        ptrdiff_t node = top->node;
        int level = top->level;
        for (; level < tree->depth && vflags(active); level++) {
            vec left = vselect(active, AT(bound)(tree, lower, upper, 2 * node, level + 1), never);
            vec right = vselect(active, AT(bound)(tree, lower, upper, 2 * node + 1, level + 1), never);
            unsigned rightward = vflags(right < left), lanes = vflags(active);
            int side = (rightward & lanes & -lanes) != 0; /* the first active lane leads */
            vec near = side ? right : left, far = side ? left : right;
            node = 2 * node + side;
            /* A lane with no bound yet must see its own side first, so it comes back later. */
            mask waits = (far < near) & (worst == limit);
            *top = (__typeof__(*top)){vselect(waits, near, never), node, level + 1};
            top += vflags(waits) != 0;
            *top = (__typeof__(*top)){far, node ^ 1, level + 1};
            top += vflags(far < worst) != 0;
            active = (near < worst) & ~waits;
        }
        if (!vflags(active)) continue;
        ptrdiff_t leaf = node - ((ptrdiff_t)1 << tree->depth);
        if (lower == upper) AT(scan)(tree, lower, upper, 0, leaf, active, best, k);
        else AT(scan)(tree, lower, upper, 1, leaf, active, best, k);
        scanned++;
    }
    return scanned;
}

/* The same keys for several vectors of point queries, by reading each leaf once for them all.
 * It is faster where a search can skip few leaves, as in many dimensions. */
KERNEL void AT(sweep)(const TreeView *tree, const double *queries, ptrdiff_t vectors,
                      double limit, double *best, ptrdiff_t k) {
    for (ptrdiff_t i = 0; i < vectors * k; i++) vstore(best + i * LANES, vsplat(limit));
    for (ptrdiff_t leaf = 0; leaf < (ptrdiff_t)1 << tree->depth; leaf++)
        for (ptrdiff_t i = 0; i < vectors; i++) {
            const double *query = queries + i * tree->dims * LANES;
            AT(scan)(tree, query, query, 0, leaf, vsplat(0) == 0, best + i * k * LANES, k);
        }
}
#endif
