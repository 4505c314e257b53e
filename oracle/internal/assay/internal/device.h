/* A Vulkan driver as the subject of a check: give a plan's `device` one of these. */
#ifndef ASSAY_INTERNAL_DEVICE_H
#define ASSAY_INTERNAL_DEVICE_H

#include <assay/unstable/arena.h>

typedef struct assay_device assay_device;

/* `name` is as for assay_driver_open. Nothing starts yet. It serves one thread at a time. */
assay_device *assay_device_create(assay_arena *arena, const char *name);
/* Starts its process, unless that runs. Fails with ASSAY_BAD_USAGE if there is no such device. */
void assay_device_start(assay_arena *arena, assay_device *device);
void assay_device_stop(assay_device *device);

#endif
