/* Which elements of a variable's array, or array of arrays, are referenced. Elements are numbered
 * row-major: for y[2][3][4], y[1][i][3] marks 15, 19 and 23. The cost follows the number of
 * references, never the array's size. */
#ifndef ASSAY_ARRAY_REFS_H
#define ASSAY_ARRAY_REFS_H

#include <assay/unstable/ir.h>

/* The size of a runtime array, and of one that a specialization constant sizes. */
enum { ASSAY_UNKNOWN_SIZE = 0 };
/* The last element of an array whose size is unknown, or too great to number. */
#define ASSAY_NO_LAST_ELEMENT ((uint64_t)INT64_MAX)
/* In place of a position: an index that is no constant. */
#define ASSAY_ANY_POSITION UINT64_MAX

typedef struct assay_array_node assay_array_node;

typedef struct assay_array_refs {
    bool is_referenced;
    uint32_t dimensions;   /* 0 for a variable that is no array; it has the one element 0 */
    const uint64_t *sizes; /* outermost first */
    /* The references as a tree of positions, for the functions below. */
    ASSAY_VEC(assay_array_node *) nodes;
    assay_map children;
} assay_array_refs;

enum { ASSAY_ONLY_READS = 1 /* a store to an element does not mark it */ };

/* Of a variable or a pointer parameter. The result lives in `arena`, and survives edits. */
assay_array_refs *assay_find_array_refs(assay_arena *arena, const assay_module *m,
                                        const assay_inst *variable, unsigned flags);

/* Where only the outermost size is unknown the numbering holds. Where another is, there is none,
 * and any reference marks every number. */
bool assay_element_is_referenced(const assay_array_refs *refs, uint64_t element);
/* Whether all elements from `first` to `last` are. */
bool assay_elements_are_referenced(const assay_array_refs *refs, uint64_t first, uint64_t last);
/* Whether any element of a sub-array is, such as y[1][i]. True if that would take long to tell. */
bool assay_sub_array_is_referenced(const assay_array_refs *refs, const uint64_t *positions,
                                   uint32_t count);

typedef struct assay_element_range {
    uint64_t first, last;
} assay_element_range;

typedef struct assay_element_ranges {
    ASSAY_VEC(assay_element_range) list; /* inclusive, ascending and merged */
    bool is_exact; /* else there were too many, and the last one covers all that are left */
} assay_element_ranges;

assay_element_ranges assay_referenced_ranges(assay_arena *arena, const assay_array_refs *refs,
                                             uint32_t most_ranges);

/* The position that an index operand selects in a dimension of this size. One that is out of range
 * may be clamped to any. */
uint64_t assay_index_position(const assay_module *m, assay_id index, uint64_t size);

#endif
