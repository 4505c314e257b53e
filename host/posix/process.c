#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): pipe2, prlimit */
#include <assay/internal/signals.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { KEPT_OUTPUT = 16384 };

/* In a process group of its own, so that its children can be killed with it. */
static int spawn(pid_t *child, const char *const *argv, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int error = posix_spawnp(child, argv[0], &actions, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Leaves the child unreaped, so that its group's id cannot pass to another before the kill. */
static bool has_ended(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Returns false when the time is up, or on an interrupt. */
static bool collect(pid_t child, int pipe_end, uint32_t timeout, unsigned interrupts, char *kept) {
    double deadline = assay_seconds_now() + timeout;
    size_t size = 0;
    long nap = 20000;
    for (bool open = true; assay_seconds_now() < deadline;) {
        if (assay_interrupt_count() != interrupts || assay_interrupts_end_program()) return false;
        if (open && poll(&(struct pollfd){pipe_end, POLLIN, 0}, 1, 50) > 0) {
            char bytes[KEPT_OUTPUT];
            ssize_t got = read(pipe_end, bytes, sizeof bytes);
            open = got != 0;
            for (ssize_t i = 0; i < got && size < KEPT_OUTPUT - 1; i++) kept[size++] = bytes[i];
        } else if (has_ended(child)) {
            return true;
        } else if (!open) {
            nanosleep(&(struct timespec){0, nap}, NULL);
            nap = ASSAY_MIN(nap * 2, 20000000);
        }
    }
    return has_ended(child);
}

assay_process_result assay_process_run(assay_arena *arena, const char *const *argv,
                                       uint32_t timeout) {
    char *output = assay_alloc_zeroed(arena, KEPT_OUTPUT);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "cannot run '%s': %s", argv[0],
                   strerror(errno));
    unsigned interrupts = assay_interrupt_count();
    assay_interrupts_hold();
    pid_t child;
    int error = spawn(&child, argv, ends[1]);
    close(ends[1]);
    /* If we are killed first, a child that spins must still end. */
    rlim_t cpu_seconds = (rlim_t)timeout * (rlim_t)sysconf(_SC_NPROCESSORS_ONLN) + 1;
    if (!error) prlimit(child, RLIMIT_CPU, &(struct rlimit){cpu_seconds, cpu_seconds}, NULL);
    bool ended = !error && collect(child, ends[0], timeout, interrupts, output);
    close(ends[0]);
    int status = 0;
    if (!error) kill(-child, SIGKILL);
    while (!error && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    assay_interrupts_release();
    if (error)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "cannot run '%s': %s", argv[0],
                   strerror(error));
    if (!ended) return (assay_process_result){ASSAY_TIMED_OUT, 0, output};
    return WIFSIGNALED(status) ? (assay_process_result){ASSAY_SIGNALLED, WTERMSIG(status), output}
                               : (assay_process_result){ASSAY_EXITED, WEXITSTATUS(status), output};
}
