/* Cooperative matrices. Each invocation of the scope holds an equal share of the elements, in cells
 * like a vector's, so whatever works element by element needs no code of its own. Which elements it
 * holds is an input. The share's length depends on the subgroup size, so a module with such a type
 * is decoded anew for each size. */
#ifndef ASSAY_INTERP_COOPERATIVE_H
#define ASSAY_INTERP_COOPERATIVE_H

#include "program.h"

typedef struct interp_matrix {
    uint32_t rows, columns, use;
    uint32_t holders;                 /* the invocations of its scope */
    uint32_t row_cells, column_cells; /* the coordinates of the elements in an invocation's share */
    bool in_workgroup;
} interp_matrix;

/* The `sub` of an OP_MATRIX. Its `data` is the matrix type, unless said otherwise. */
enum {
    MATRIX_COORDINATES,
    MATRIX_CHECK_SCOPE,
    MATRIX_PUBLISH,      /* shows a to its whole scope, as matrix number b; mode: how to read it */
    MATRIX_GATHER,       /* the elements of published matrix 0 at rows a and columns b */
    MATRIX_MULTIPLY_ADD, /* of published matrices 0 and 1, and c; extra: its operands mask */
    MATRIX_TENSOR_PLACE  /* of the element at row a and column b; data: an interp_tensor_access */
};

enum { MOST_TENSOR_DIMENSIONS = 5 };

/* The cells of a tensor layout, of a tensor view, and of where an element lies in a tensor. */
enum {
    LAYOUT_BLOCK_SIZE = 0,
    LAYOUT_DIMENSION = LAYOUT_BLOCK_SIZE + MOST_TENSOR_DIMENSIONS,
    LAYOUT_STRIDE = LAYOUT_DIMENSION + MOST_TENSOR_DIMENSIONS,
    LAYOUT_OFFSET = LAYOUT_STRIDE + MOST_TENSOR_DIMENSIONS,
    LAYOUT_SPAN = LAYOUT_OFFSET + MOST_TENSOR_DIMENSIONS,
    LAYOUT_CLAMP_VALUE = LAYOUT_SPAN + MOST_TENSOR_DIMENSIONS,
    LAYOUT_CELLS
};
enum {
    VIEW_DIMENSION = 0,
    VIEW_STRIDE = VIEW_DIMENSION + MOST_TENSOR_DIMENSIONS,
    VIEW_ROW_OFFSET = VIEW_STRIDE + MOST_TENSOR_DIMENSIONS,
    VIEW_ROW_SPAN,
    VIEW_COLUMN_OFFSET,
    VIEW_COLUMN_SPAN,
    VIEW_CELLS
};
enum {
    ELEMENT_INDEX,
    ELEMENT_IS_CLIPPED,
    ELEMENT_IS_ABSENT, /* clipped, or outside the tensor and not moved into it */
    ELEMENT_BLOCK,
    ELEMENT_IN_BLOCK = ELEMENT_BLOCK + MOST_TENSOR_DIMENSIONS,
    ELEMENT_CELLS = ELEMENT_IN_BLOCK + MOST_TENSOR_DIMENSIONS
};

typedef struct interp_tensor_access {
    uint32_t layout, view; /* cells; the view may be 0 */
    uint32_t columns, clamp_mode;
    uint8_t dimensions, view_dimensions, permutation[MOST_TENSOR_DIMENSIONS];
    bool view_has_dimensions, stores;
} interp_tensor_access;

/* A decode function gets a physical pointer even into a buffer that has a binding. The high word of
 * such an address is the handle under this tag. */
#define BOUND_ADDRESS_TAG 0xB0000000u
#define BOUND_ADDRESS_MASK 0xF0000000u

#endif
