/* Forks of this program that work beside it. */
#ifndef ASSAY_WORKERS_H
#define ASSAY_WORKERS_H

#include <stdbool.h>
#include <sys/types.h>

/* Runs `body` in a fork, which then exits with 0, and which dies with this process. It is in a
 * process group of its own, so Ctrl-C does not reach it. Returns -1 and sets errno on failure. */
pid_t assay_worker_start(void (*body)(void *), void *argument);
/* Does not wait. Once it has returned true, the id is no longer the worker's. */
bool assay_worker_has_ended(pid_t worker, bool *succeeded);
/* It may first remove its children and temporary folders. */
void assay_worker_ask_to_end(pid_t worker);
void assay_worker_kill(pid_t worker);

#endif
