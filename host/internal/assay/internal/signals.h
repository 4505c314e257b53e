/* Signals and clocks. Signals belong to the process, so here alone is state outside a context. */
#ifndef ASSAY_SIGNALS_H
#define ASSAY_SIGNALS_H

#include <assay/unstable/process.h>
#include <signal.h>

/* "SIGSEGV", or "a signal" for a rare one. */
const char *assay_signal_name(int signal);
/* Of a clock that is never set back. */
double assay_seconds_now(void);

/* ---- Interrupts: SIGINT, SIGTERM and SIGHUP ---- */

/* From now on one ends the program only after its children and temporary folders have gone. */
void assay_interrupts_clean_up(void);
/* The same, but the first only kills the children that are running and sets the flag that is
 * returned, so that the program can finish its work early. */
const volatile sig_atomic_t *assay_interrupts_ask_to_stop(void);

/* Around the life of what an interrupt must not leave behind. They nest, and once the program is
 * to end, the outermost of each do not return. */
void assay_interrupts_hold(void);
void assay_interrupts_release(void);
/* Of those that asked to stop. */
unsigned assay_interrupt_count(void);
bool assay_interrupts_end_program(void);

/* ---- The guard ---- */

/* In between, a fault or the end of the time fails with ASSAY_BROKEN, if the guard is installed. */
void assay_guard_enter(assay_context *context, uint32_t seconds);
/* Returns what tripped it: 0, a signal, or one of these. */
int assay_guard_leave(void);
enum { ASSAY_GUARD_TIME = -1, ASSAY_GUARD_MEMORY = -2 };

#endif
