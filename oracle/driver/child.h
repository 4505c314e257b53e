/* A device in a process of its own, so that a driver's crash or hang costs one module. */
#ifndef ASSAY_DRIVER_CHILD_H
#define ASSAY_DRIVER_CHILD_H

#include "draw.h"
#include <assay/internal/device.h>
#include <sys/types.h>

struct assay_device {
    const char *name;   /* as the user gave it, or NULL */
    pid_t owner, child; /* a fork of the owner starts its own child */
    int socket;
    uint32_t subgroup_size;
    char description[256];
};

typedef struct driver_reply {
    enum { DRIVER_RAN, DRIVER_REFUSED, DRIVER_DIED, DRIVER_HUNG } ending;
    const char *why;       /* if it refused */
    const uint32_t *words; /* if it ran: the trial's results */
} driver_reply;

/* The child prepares the same trial from the same inputs, and runs it. */
driver_reply driver_ask_child(assay_arena *arena, assay_device *device, const driver_trial *trial,
                              uint32_t timeout);

#endif
