/* Cells for large structs and arrays. With cells of its own for each value, a struct of n members
 * that is built or changed one member at a time would take n * n. So these are allocated as a
 * compiler does registers, by a linear scan over the function's code. */
#include "decoder.h"

#include <stdlib.h>

/* Positions count instructions in the order of the code. */
typedef struct life {
    uint32_t start, end, cells;
    uint32_t *home;   /* where its first cell is to be noted */
    assay_id changes; /* the value of which it is a changed copy, if any */
    assay_id id;
} life;

typedef struct placed_block {
    uint32_t start, end;
    uint32_t loop, outer_loop; /* 1 + a header: of its own loop, and for a header of the next */
    uint32_t last_of_loop;     /* for a header, 1 + its latch */
} placed_block;

typedef struct scan {
    decoder *d;
    placed_block *blocks;
    assay_map block_of, life_of; /* by id: 1 + an index */
    ASSAY_VEC(life) lives;
} scan;

static const assay_kind *kinds_of(const scan *s, const assay_raw_inst *inst) {
    return assay_raw_kinds(s->d->binary, inst);
}

static void place_blocks(scan *s, const interp_span *spans, uint32_t count) {
    const assay_binary *binary = s->d->binary;
    for (uint32_t i = 0, position = 0; i < count; i++) {
        s->blocks[i] = (placed_block){position, position + spans[i].last - spans[i].first};
        position = s->blocks[i].end + 1;
        *assay_map_at(s->d->scratch, &s->block_of, binary->insts[spans[i].first].id) = i + 1;
        const assay_raw_inst *branch = &binary->insts[spans[i].last];
        for (uint32_t k = 0; k < branch->count; k++) {
            if (!assay_kind_is_id(kinds_of(s, branch)[k])) continue;
            uint32_t earlier = assay_map_get(&s->block_of, assay_raw_operands(binary, branch)[k]);
            if (earlier) s->blocks[earlier - 1].last_of_loop = i + 1;
        }
    }
    for (uint32_t i = 0, loop = 0; i < count; i++) {
        while (loop && s->blocks[loop - 1].last_of_loop <= i) loop = s->blocks[loop - 1].outer_loop;
        if (s->blocks[i].last_of_loop) {
            s->blocks[i].outer_loop = loop;
            loop = i + 1;
        }
        s->blocks[i].loop = loop;
    }
}

static bool is_large(const interp_type *type) {
    return type && type->cells >= LARGE_VALUE && (type->members || interp_is_array(type));
}

static void begin_life(scan *s, const assay_raw_inst *inst, uint32_t position) {
    decoder *d = s->d;
    interp_id *info = &d->ids[inst->id];
    const interp_type *type = inst->type ? d->ids[inst->type].type : NULL;
    if (!inst->id || info->cell || !is_large(type)) return;
    const uint32_t *operands = assay_raw_operands(d->binary, inst);
    info->shares_cells = true;
    assay_push(d->scratch, &s->lives,
               (life){position, position, type->cells, &info->cell,
                      inst->opcode == SpvOpCompositeInsert ? operands[1] : ASSAY_NO_ID, inst->id});
    *assay_map_at(d->scratch, &s->life_of, inst->id) = s->lives.count;
    if (inst->opcode != SpvOpPhi) return;
    life shadow = {position, position, type->cells, &info->link};
    for (uint32_t k = 1; k < inst->count; k += 2) {
        uint32_t from = assay_map_get(&s->block_of, operands[k]);
        if (from) shadow.start = ASSAY_MIN(shadow.start, s->blocks[from - 1].end);
        if (from) shadow.end = ASSAY_MAX(shadow.end, s->blocks[from - 1].end);
    }
    assay_push(d->scratch, &s->lives, shadow);
}

/* A value that a loop uses and does not define lives to the end of that loop. */
static void use(scan *s, assay_id id, uint32_t block, uint32_t position) {
    uint32_t number = assay_map_get(&s->life_of, id);
    if (!number) return;
    life *used = &s->lives.items[number - 1];
    for (uint32_t loop = s->blocks[block].loop; loop && s->blocks[loop - 1].start > used->start;
         loop = s->blocks[loop - 1].outer_loop)
        position = ASSAY_MAX(position, s->blocks[s->blocks[loop - 1].last_of_loop - 1].end);
    used->end = ASSAY_MAX(used->end, position);
}

static void note_uses(scan *s, const assay_raw_inst *inst, uint32_t block, uint32_t position) {
    const uint32_t *operands = assay_raw_operands(s->d->binary, inst);
    for (uint32_t k = 0; k < inst->count; k++) {
        if (!assay_kind_is_id(kinds_of(s, inst)[k])) continue;
        uint32_t from = inst->opcode == SpvOpPhi && k + 1 < inst->count
                            ? assay_map_get(&s->block_of, operands[k + 1])
                            : 0;
        use(s, operands[k], from ? from - 1 : block, from ? s->blocks[from - 1].end : position);
    }
}

static int by_start(const void *a, const void *b) {
    const life *first = a, *second = b;
    if (first->start != second->start) return first->start < second->start ? -1 : 1;
    return (first->home > second->home) - (first->home < second->home);
}

/* A stretch of cells, and the life that last had it. */
typedef struct room {
    uint32_t cell;
    const life *holder;
} room;

/* An insertion into a value that dies there takes its cells, and so copies nothing. */
static room *find_room(room *rooms, uint32_t count, const life *next) {
    room *found = NULL;
    for (room *r = rooms; r < rooms + count; r++) {
        const life *holder = r->holder;
        if (holder->cells != next->cells) continue;
        if (next->changes && holder->id == next->changes && holder->end == next->start) return r;
        if (holder->end < next->start) found = r;
    }
    return found;
}

static void assign_cells(scan *s) {
    if (!s->lives.count) return;
    qsort(s->lives.items, s->lives.count, sizeof(life), by_start);
    room *rooms = ASSAY_RAW_ARRAY(s->d->scratch, room, s->lives.count);
    uint32_t count = 0;
    assay_foreach (life, next, &s->lives) {
        room *taken = find_room(rooms, count, next);
        if (!taken) {
            taken = &rooms[count++];
            taken->cell = interp_allocate(s->d, next->cells);
        }
        taken->holder = next;
        *next->home = taken->cell;
    }
}

void interp_share_cells(decoder *d, const interp_span *blocks, uint32_t count) {
    scan s = {d, ASSAY_RAW_ARRAY(d->scratch, placed_block, count)};
    const assay_raw_inst *insts = d->binary->insts;
    place_blocks(&s, blocks, count);
    for (uint32_t b = 0; b < count; b++)
        for (uint32_t i = blocks[b].first; i <= blocks[b].last; i++)
            begin_life(&s, &insts[i], s.blocks[b].start + i - blocks[b].first);
    for (uint32_t b = 0; b < count && s.lives.count; b++)
        for (uint32_t i = blocks[b].first; i <= blocks[b].last; i++)
            note_uses(&s, &insts[i], b, s.blocks[b].start + i - blocks[b].first);
    assign_cells(&s);
}
