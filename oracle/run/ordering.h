/* What orders the accesses of different invocations: Vulkan's memory model, on the one execution
 * that a run is.
 *
 * Barriers, and atomics that may synchronize, go into a log, and a moment is a position in it. Each
 * shared word remembers a few of its accesses. Most that conflict have a barrier between them that
 * orders everything; for the others, the log is replayed from the earlier one. */
#ifndef ASSAY_INTERP_ORDERING_H
#define ASSAY_INTERP_ORDERING_H

#include "decode/program.h"

typedef struct accessor {
    uint32_t time;
    uint16_t position; /* in its workgroup: 64 times the wave, and the lane */
    uint8_t access;    /* ACCESS_... */
    uint8_t bytes;     /* a bit for each of the word's; none if there was no access */
} accessor;

/* Of each kind of access, two by different invocations, so that one is not the next one's own. */
typedef struct access_history {
    accessor reads[2], writes[2], atomic_writes[2];
    uint32_t sequence; /* unless 0, 1 + the last event of the release sequence that it holds */
    uint32_t
        way; /* of physical memory: 1 + the Restrict declaration it was reached by, if only one */
} access_history;

/* The times before which all accesses of a subgroup or workgroup are behind a barrier. */
typedef struct barrier_times {
    uint32_t passed;
    uint32_t ordered[CLASS_COUNT]; /* one that releases and acquires the class */
    uint32_t visible[CLASS_COUNT]; /* and makes its writes available and visible */
} barrier_times;

typedef enum sync_kind {
    SYNC_GROUP_START,
    SYNC_FENCE,
    SYNC_SUBGROUP_BARRIER,
    SYNC_WORKGROUP_BARRIER, /* of all waves */
    SYNC_ATOMIC_READ,
    SYNC_ATOMIC_WRITE,
    SYNC_ATOMIC_UPDATE
} sync_kind;

typedef struct sync_event {
    uint64_t lanes;
    uint32_t group;
    uint32_t sequence; /* of an atomic: the event that began its release sequence */
    uint32_t next;     /* the next event in that sequence, or 0 */
    uint16_t wave;
    uint8_t kind, class;
    interp_semantics semantics;
} sync_event;

typedef struct ordering {
    ASSAY_VEC(sync_event) log;
    uint32_t group_start;
    barrier_times group;
    uint8_t released_classes; /* by any fence or barrier of this workgroup */
    struct replay *replay;
} ordering;

/* How far an earlier access is ordered before a later one. */
typedef enum order_strength {
    UNORDERED_ACCESS,
    HAPPENS_BEFORE, /* but one of them is private, or a write is not available or not visible */
    LOCATION_ORDERED
} order_strength;

typedef struct access_pair {
    accessor earlier, later;
    uint8_t class;
    bool earlier_writes, later_writes;
    bool earlier_shows; /* it is a read, and what counts is the write that it made visible */
} access_pair;

#endif
