/* The IR: a module's instructions, with def-use built in. Read these structures freely; write them
 * only through edit.h, but for the `scratch` fields.
 *
 * Three things are kept out of a block's instruction list, so that no pass has to step over them:
 * the merge instruction, line and scope markers (see assay_location), and debug records. */
#ifndef ASSAY_IR_H
#define ASSAY_IR_H

#include <assay/unstable/binary.h>

typedef struct assay_inst assay_inst;
typedef struct assay_block assay_block;
typedef struct assay_func assay_func;
typedef struct assay_loop assay_loop;
typedef struct assay_module assay_module;

/* Only a value use keeps a definition alive, so debug information never changes the code. */
typedef enum assay_use_class {
    ASSAY_USE_VALUE,
    ASSAY_USE_NOTE,  /* the target of a name, decoration, interface list or forward pointer */
    ASSAY_USE_DEBUG, /* an operand of OpLine or of a debug information instruction */
    ASSAY_USE_CLASSES
} assay_use_class;

enum { ASSAY_TYPE_OPERAND = 0xFFFF, ASSAY_MAX_OPERANDS = 0xFFFF - 3 };

/* One operand word. If it is an id, it is also a node in that id's list of uses. */
typedef struct assay_use {
    uint32_t word;
    uint16_t index; /* in user->operands, or ASSAY_TYPE_OPERAND */
    assay_kind kind;
    uint8_t use_class;
    assay_inst *user;
    struct assay_use *next, *previous;
} assay_use;

/* Where an instruction lives: a section of the module, in the order written, or elsewhere. */
typedef enum assay_home {
    ASSAY_CAPABILITIES,
    ASSAY_EXTENSIONS,
    ASSAY_IMPORTS,
    ASSAY_MEMORY_MODEL,
    ASSAY_ENTRY_POINTS,
    ASSAY_MODES,
    ASSAY_SOURCES, /* OpString, OpSource and their kin */
    ASSAY_DEBUG_NAMES,
    ASSAY_PROCESSES,
    ASSAY_ANNOTATIONS,
    ASSAY_GLOBALS, /* types, constants, variables, debug information */
    ASSAY_TRAILER, /* whatever follows the functions */
    ASSAY_MARKERS, /* not written as a section; see assay_location */
    ASSAY_SECTION_COUNT,
    ASSAY_IN_BLOCK = ASSAY_SECTION_COUNT, /* parameters too */
    ASSAY_AS_LABEL,                       /* OpFunction too */
    ASSAY_AS_MERGE,
    ASSAY_AS_RECORD,
    ASSAY_DETACHED,
    ASSAY_DEAD
} assay_home;

/* The OpLine, DebugLine and DebugScope in force at an instruction; each may be NULL or dead.
 * Immutable and shared. The writer emits the markers wherever they change. */
typedef struct assay_location {
    assay_inst *line, *debug_line, *scope;
} assay_location;

struct assay_inst {
    uint16_t opcode;
    uint16_t count, capacity; /* of `operands`, which follow the result type and the result */
    uint8_t home;
    assay_kind set; /* ASSAY_KIND_Set... for an extended instruction, else ASSAY_KIND_NONE */
    assay_id id;
    uint32_t scratch; /* the running pass's own; holds junk when it starts */
    assay_use *operands;
    assay_inst *previous, *next; /* a killed instruction keeps both, and its memory */
    assay_block *block;          /* NULL outside functions */
    assay_use type;              /* its word is ASSAY_NO_ID if there is none */
    const assay_location *location;
    /* DebugDeclare, DebugValue and the like that come just before this instruction, linked by
     * `next`. They stay at their place in the block when the instruction moves or dies. */
    assay_inst *records;
    uint32_t origin;    /* 1 + its index in the module's `source`, or 0 */
    uint8_t uniformity; /* see uniformity.h; a new instruction has the least */
};

typedef struct assay_list {
    assay_inst *first, *last;
} assay_list;

typedef ASSAY_VEC(assay_inst *) assay_insts;
typedef ASSAY_VEC(assay_block *) assay_blocks;

struct assay_block {
    assay_id id;
    uint32_t scratch; /* the running pass's own; holds junk when it starts */
    assay_inst *label;
    assay_list insts;  /* phis first, the terminator last */
    assay_inst *merge; /* OpSelectionMerge, OpLoopMerge or NULL */
    assay_func *func;
    assay_block *previous, *next;
    assay_inst *trailing_records; /* only while the block lacks a terminator */

    /* ASSAY_CFG. A block is placed if the entry leads to it through branches and merge
     * instructions, and reachable if through branches alone. */
    bool reachable, placed;
    bool in_continue;    /* in the continue construct of any loop around it */
    uint32_t order;      /* index in func->placed */
    assay_blocks preds;  /* reachable ones only, each once, ascending by order */
    assay_block *header; /* of the innermost construct around it, not counting its own */
    assay_block *merge_of, *continue_of; /* the placed header that names it so, or NULL */
    /* ASSAY_DOMINANCE, among reachable blocks. */
    assay_block *idom, *first_child, *next_sibling;
    uint32_t dom_enter, dom_leave, dom_depth;
    /* ASSAY_LOOPS: the innermost loop. A header is in its own. */
    assay_loop *loop;
};

/* What is cached; see analysis.h. */
enum {
    /* Of a function. Each needs those before it. */
    ASSAY_CFG = 1 << 0,
    ASSAY_DOMINANCE = 1 << 1,
    ASSAY_LOOPS = 1 << 2,
    ASSAY_CONTROL_FLOW = ASSAY_CFG | ASSAY_DOMINANCE | ASSAY_LOOPS,
    /* Of the module. The edit API maintains these, so every pass that does not renumber ids can
     * declare them; the first two are part of the IR and are never dropped. */
    ASSAY_INST_BLOCKS = 1 << 3,
    ASSAY_NAMES = 1 << 4,
    ASSAY_DECORATIONS = 1 << 5,
    ASSAY_TYPES = 1 << 6,
    ASSAY_CONSTANTS = 1 << 7,
    ASSAY_TABLES =
        ASSAY_INST_BLOCKS | ASSAY_NAMES | ASSAY_DECORATIONS | ASSAY_TYPES | ASSAY_CONSTANTS,
    /* What a call of each function may do. Few passes preserve it; it is computed on demand. */
    ASSAY_EFFECTS = 1 << 8
};

/* Sorts of instruction that a function may contain. */
enum {
    ASSAY_HAS_VECTORS = 1 << 0, /* a vector or matrix result */
    ASSAY_HAS_CHAINS = 1 << 1,
    ASSAY_HAS_LOADS = 1 << 2,
    ASSAY_HAS_PHIS = 1 << 3,
    ASSAY_HAS_CHOICES = 1 << 4, /* a conditional branch or a switch */
    ASSAY_HAS_EXTRACTS = 1 << 5,
    ASSAY_HAS_LOCALS = 1 << 6,
    ASSAY_HAS_STORES = 1 << 7,
    /* Sorts of declaration that a module may contain. */
    ASSAY_HAS_COOPERATIVE_TYPES = 1 << 16,
    ASSAY_HAS_VOLATILE = 1 << 17
};

struct assay_func {
    assay_id id;
    uint32_t scratch;
    /* Its label is the OpFunction and its instructions are the parameters. Dominates all blocks. */
    assay_block signature;
    assay_block *entry, *last; /* NULL for a declaration */
    assay_func *previous, *next;
    assay_module *module;
    uint64_t changed_at;          /* the module's `edits` after the last one here */
    unsigned contents;            /* ASSAY_HAS_...: all that it has, and perhaps some that it had */
    int64_t placements, removals; /* of instructions, since it was last packed */

    unsigned valid; /* analyses */
    /* ASSAY_CFG: reverse post-order in which each construct is contiguous, from its header up to
     * its merge block, and a loop's continue construct comes last in it. */
    assay_blocks placed, reachable;
    ASSAY_VEC(assay_loop) loops; /* ASSAY_LOOPS, outer before inner */
    unsigned effects;            /* ASSAY_EFFECTS */
};

typedef struct assay_id_info {
    assay_inst *def;
    assay_use *uses[ASSAY_USE_CLASSES];
    uint32_t traits;        /* ASSAY_DECORATIONS; read it through assay_traits */
    assay_id next_in_table; /* ASSAY_TYPES, ASSAY_CONSTANTS */
} assay_id_info;

typedef struct assay_intern_table {
    assay_id *buckets;
    uint32_t bucket_count, count;
} assay_intern_table;

/* Hears of each rewrite that assay_allow lets through, if `hear` is set. */
typedef struct assay_rewrite_listener {
    void (*hear)(void *user, const char *what);
    void *user;
} assay_rewrite_listener;

struct assay_module {
    assay_arena *arena;
    const assay_binary *source; /* what it was loaded from; NULL if built from nothing */
    uint32_t version, generator;
    assay_list sections[ASSAY_SECTION_COUNT];
    assay_func *first_func, *last_func;
    ASSAY_VEC(assay_id_info) ids; /* ids.count is above every id; it moves as ids are added */
    bool has_records;
    bool wants_dense_ids; /* even of the markers, whose number only the writer knows */
    bool renumbered;      /* so the ids are no longer those of `source` */

    uint64_t edits;
    uint64_t interning_edits;         /* those of `edits` that only added a type or constant */
    uint64_t rewrites, rewrite_limit; /* see assay_allow */
    const char *last_rewrite;
    assay_rewrite_listener listener;

    unsigned valid; /* analyses */
    assay_intern_table types, constants;
    unsigned contents; /* as of a function */
    /* About the words of the instructions in blocks, now and as loaded. */
    int64_t code_size, loaded_code_size;
};

/* The module lives in `arena`, as `binary` must while it does. The binary's ids must have been
 * checked. Refuses a wrong layout; assay_verify checks the rest. */
assay_module *assay_module_load(assay_arena *arena, const assay_binary *binary);
assay_module *assay_module_create(assay_arena *arena, uint32_t version);
/* Between passes only: may move every block and instruction of the function. */
void assay_pack_if_scattered(assay_func *f);
/* Keeps the ids, unless that would pass `max_id_bound` (0: the universal limit). */
assay_words assay_module_write(assay_arena *arena, const assay_module *m, uint32_t max_id_bound);

/* ---- Instructions ---- */

static inline assay_inst *assay_def(const assay_module *m, assay_id id) {
    return m->ids.items[id].def;
}
static inline uint32_t assay_word(const assay_inst *inst, uint32_t i) {
    return inst->operands[i].word;
}
static inline bool assay_is_id(const assay_inst *inst, uint32_t i) {
    return assay_kind_is_id(inst->operands[i].kind);
}
static inline assay_inst *assay_operand_def(const assay_module *m, const assay_inst *inst,
                                            uint32_t i) {
    return assay_def(m, assay_word(inst, i));
}
static inline assay_id assay_type(const assay_inst *inst) { return inst->type.word; }
static inline bool assay_is_dead(const assay_inst *inst) { return inst->home == ASSAY_DEAD; }
/* The number of a GLSL.std.450 instruction, whose arguments start at operand 2; else 0. */
static inline uint32_t assay_glsl_op(const assay_inst *inst) {
    return inst->set == ASSAY_KIND_SetGlsl ? assay_word(inst, 1) : 0;
}
/* The opcode, or ASSAY_GLSL plus the number of a GLSL.std.450 instruction. */
static inline uint32_t assay_operation(const assay_inst *inst) {
    return inst->set == ASSAY_KIND_SetGlsl ? ASSAY_GLSL + assay_word(inst, 1) : inst->opcode;
}
static inline bool assay_is_debug_info(const assay_inst *inst) {
    return inst->set >= ASSAY_KIND_SetDebugInfo && inst->set <= ASSAY_KIND_SetShaderDebugInfo;
}
uint32_t *assay_operand_words(assay_arena *arena, const assay_inst *inst);
char *assay_operand_string(assay_arena *arena, const assay_inst *inst, uint32_t first);
bool assay_operand_string_is(const assay_inst *inst, uint32_t first, const char *text);
/* "%5 = OpIAdd %int %3 %4", for messages. Ids have their names from the source text, if any. */
const char *assay_inst_text(assay_arena *arena, const assay_module *m, const assay_inst *inst);
const char *assay_id_text(assay_arena *arena, const assay_module *m, assay_id id);

/* ---- Blocks and functions ---- */

static inline assay_block *assay_block_of(const assay_module *m, assay_id label) {
    return assay_def(m, label)->block;
}
static inline assay_func *assay_func_of(const assay_module *m, assay_id function) {
    return assay_def(m, function)->block->func;
}
static inline assay_inst *assay_terminator(const assay_block *block) { return block->insts.last; }
static inline bool assay_is_loop_header(const assay_block *block) {
    return block->merge && block->merge->opcode == SpvOpLoopMerge;
}
static inline assay_block *assay_merge_block(const assay_block *header) {
    return header->merge ? assay_block_of(header->func->module, assay_word(header->merge, 0))
                         : NULL;
}
static inline assay_block *assay_continue_block(const assay_block *header) {
    return assay_is_loop_header(header)
               ? assay_block_of(header->func->module, assay_word(header->merge, 1))
               : NULL;
}
/* The first instruction that is neither a phi nor a variable. */
assay_inst *assay_first_ordinary(const assay_block *block);
/* The value that a phi takes from a predecessor, or ASSAY_NO_ID. */
assay_id assay_phi_value(const assay_inst *phi, const assay_block *pred);

/* The next operand of a terminator after `target` (NULL: the first) that is a label, or NULL. */
static inline assay_use *assay_next_target(const assay_inst *branch, const assay_use *target) {
    if (branch->opcode != SpvOpBranch && branch->opcode != SpvOpBranchConditional &&
        branch->opcode != SpvOpSwitch)
        return NULL;
    uint32_t i = target ? target->index + 1u : branch->opcode != SpvOpBranch;
    while (i < branch->count && !assay_is_id(branch, i)) i++;
    return i < branch->count ? &branch->operands[i] : NULL;
}

/* One case of an OpSwitch, whatever the selector's width. */
typedef struct assay_switch_case {
    uint64_t value;    /* zero-extended, as from assay_const_bits */
    assay_use *target; /* the label operand; NULL after the last case */
    uint32_t first;    /* the index of the literal's first word */
} assay_switch_case;

/* The case after the one with this target; for NULL, the first. The default is operand 1. */
assay_switch_case assay_next_case(const assay_module *m, const assay_inst *branch,
                                  const assay_use *target);
#define assay_foreach_case(each, m, branch)                                                        \
    for (assay_switch_case each = assay_next_case(m, branch, NULL); (each).target;                 \
         (each) = assay_next_case(m, branch, (each).target))
/* The label to which a conditional branch or a switch goes on a selector with these bits. */
assay_id assay_target_on(const assay_module *m, const assay_inst *branch, uint64_t bits);

/* ---- Def-use ---- */

static inline assay_use *assay_first_use(const assay_module *m, assay_id id) {
    return m->ids.items[id].uses[ASSAY_USE_VALUE];
}
static inline bool assay_is_used(const assay_module *m, assay_id id) {
    return assay_first_use(m, id) != NULL;
}
/* The use, if there is exactly one value use. */
static inline assay_use *assay_sole_use(const assay_module *m, assay_id id) {
    assay_use *use = assay_first_use(m, id);
    return use && !use->next ? use : NULL;
}
/* The user of each value use: a copy that stays good while the uses are edited. An instruction
 * comes once for each of its uses. */
assay_insts assay_users(assay_arena *arena, const assay_module *m, assay_id id);
/* The annotations that name the id: for a member of a group, the OpGroupDecorate. */
assay_insts assay_annotations(assay_arena *arena, const assay_module *m, assay_id id);
/* Every live instruction: labels, merge instructions, markers and debug records too. */
void assay_walk_insts(const assay_module *m, void (*visit)(void *user, assay_inst *inst),
                      void *user);
void assay_walk_func(const assay_func *f, void (*visit)(void *user, assay_inst *inst), void *user);
/* Every definition by ascending id, with `use` NULL, each followed by its uses of all classes. */
void assay_walk_def_use(const assay_module *m,
                        void (*visit)(void *user, assay_inst *def, const assay_use *use),
                        void *user);
assay_use_class assay_class_of_use(const assay_inst *user, uint32_t index);

/* ---- Iteration. The body may kill any instruction, block or function, and may move the current
 * instruction. It does not see an instruction that it inserts directly after the current one. ----
 */

static inline assay_inst *assay_live_forward(assay_inst *inst) {
    while (inst && assay_is_dead(inst)) inst = inst->next;
    return inst;
}
static inline assay_inst *assay_live_backward(assay_inst *inst) {
    while (inst && assay_is_dead(inst)) inst = inst->previous;
    return inst;
}
static inline assay_block *assay_live_block(assay_block *block) {
    while (block && assay_is_dead(block->label)) block = block->next;
    return block;
}
static inline assay_func *assay_live_func(assay_func *f) {
    while (f && assay_is_dead(f->signature.label)) f = f->next;
    return f;
}

/* In a function too large for the cache, each step of a walk would wait for memory. These are
 * inlined by force, since gcc drops a call that only prefetches. */
#ifdef __GNUC__
/* The 192 bytes at `offset`, about one block or instruction. Harmless at any address. */
__attribute__((always_inline)) static inline void assay_prefetch(const void *base, size_t offset) {
    uintptr_t at = (uintptr_t)base + offset; /* a sum of pointers could be undefined */
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)at);
    __builtin_prefetch((const void *)(at + 64));
    __builtin_prefetch((const void *)(at + 128));
    /* NOLINTEND(performance-no-int-to-ptr) */
}
__attribute__((always_inline)) static inline void assay_prefetch_after(const assay_blocks *blocks,
                                                                       size_t index) {
    if (index + 24 >= blocks->count) return;
    assay_prefetch(blocks->items[index + 24], 0);
    const assay_block *block = blocks->items[index + 12];
    __builtin_prefetch(&block->func->module->ids.items[block->id]);
    __builtin_prefetch(&block->label->block);
    assay_prefetch(block->insts.first, 0);
    assay_prefetch(block->insts.last, 0);
    if (block->merge) assay_prefetch(block->merge, 0);
}
#else
#define assay_prefetch(base, offset) ((void)0)
#define assay_prefetch_after(blocks, index) ((void)0)
#endif

#define ASSAY_FOREACH_FROM(inst, start, condition)                                                 \
    for (assay_inst *inst = (start), *inst##_next_ = NULL;                                         \
         inst && (condition) && (inst##_next_ = inst->next, assay_prefetch(inst, 2048), true);     \
         inst = assay_live_forward(inst##_next_))
#define assay_foreach_inst(inst, block) ASSAY_FOREACH_FROM(inst, (block)->insts.first, true)
#define assay_foreach_phi(phi, block)                                                              \
    ASSAY_FOREACH_FROM(phi, (block)->insts.first, phi->opcode == SpvOpPhi)
#define assay_foreach_param(param, f) assay_foreach_inst (param, &(f)->signature)
#define assay_foreach_global(inst, m, section)                                                     \
    ASSAY_FOREACH_FROM(inst, (m)->sections[section].first, true)
#define assay_foreach_inst_reverse(inst, block)                                                    \
    for (assay_inst *inst = (block)->insts.last, *inst##_previous_ = NULL;                         \
         inst && (inst##_previous_ = inst->previous, true);                                        \
         inst = assay_live_backward(inst##_previous_))
#define assay_foreach_block(block, f)                                                              \
    for (assay_block *block = (f)->entry; block; block = assay_live_block(block->next))
#define assay_foreach_func(f, m)                                                                   \
    for (assay_func *f = (m)->first_func; f; f = assay_live_func(f->next))
/* `target` is the label operand. A block that a switch names twice comes twice. */
#define assay_foreach_successor(target, block)                                                     \
    for (assay_use *target = assay_next_target(assay_terminator(block), NULL); target;             \
         target = assay_next_target(target->user, target))
#define assay_foreach_id_operand(use, inst)                                                        \
    for (assay_use *use = (inst)->operands; use != (inst)->operands + (inst)->count; use++)        \
        if (!assay_kind_is_id(use->kind)) {                                                        \
        } else

/* The body may change or remove the current use, but no other of this id: to kill or rewrite
 * users, go through assay_users. */
#define assay_foreach_use_of_class(use, m, id, use_class)                                          \
    for (assay_use *use = (m)->ids.items[id].uses[use_class], *use##_next_ = NULL;                 \
         use && (use##_next_ = use->next, true); use = use##_next_)
#define assay_foreach_use(use, m, id) assay_foreach_use_of_class (use, m, id, ASSAY_USE_VALUE)
#define assay_foreach_note(use, m, id) assay_foreach_use_of_class (use, m, id, ASSAY_USE_NOTE)

#endif
