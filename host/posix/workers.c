#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <assay/internal/signals.h>
#include <assay/internal/workers.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

pid_t assay_worker_start(void (*body)(void *), void *argument) {
    fflush(NULL);
    pid_t parent = getpid(), worker = fork();
    if (worker >= 0) setpgid(worker, worker);
    if (worker != 0) return worker;
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    assay_interrupts_clean_up();
    if (getppid() == parent) body(argument);
    exit(0); /* not _exit: a build that measures coverage writes its counts now */
}

bool assay_worker_has_ended(pid_t worker, bool *succeeded) {
    int status;
    if (waitpid(worker, &status, WNOHANG) != worker) return false;
    *succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
    return true;
}

void assay_worker_ask_to_end(pid_t worker) { kill(worker, SIGTERM); }

void assay_worker_kill(pid_t worker) { kill(-worker, SIGKILL); }
