#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): pipe2, prlimit */
#include <assay/unstable/binary.h>
#include <assay/unstable/process.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { KEPT_OUTPUT = 4096 };

static int64_t milliseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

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

/* Returns false at the deadline. */
static bool collect(pid_t child, int pipe_end, int64_t deadline, char *kept) {
    size_t size = 0;
    long nap = 20000;
    for (bool open = true; milliseconds_now() < deadline;) {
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
    pid_t child;
    int error = spawn(&child, argv, ends[1]);
    close(ends[1]);
    /* If we are killed first, a child that spins must still end. */
    rlim_t cpu_seconds = (rlim_t)timeout * (rlim_t)sysconf(_SC_NPROCESSORS_ONLN) + 1;
    if (!error) prlimit(child, RLIMIT_CPU, &(struct rlimit){cpu_seconds, cpu_seconds}, NULL);
    bool ended = !error && collect(child, ends[0], milliseconds_now() + timeout * 1000ll, output);
    close(ends[0]);
    if (error)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "cannot run '%s': %s", argv[0],
                   strerror(error));
    kill(-child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (!ended) return (assay_process_result){ASSAY_TIMED_OUT, 0, output};
    return WIFSIGNALED(status) ? (assay_process_result){ASSAY_SIGNALLED, WTERMSIG(status), output}
                               : (assay_process_result){ASSAY_EXITED, WEXITSTATUS(status), output};
}

static _Noreturn void refuse(assay_arena *arena, const char *path, const char *action) {
    assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: cannot %s: %s", path, action, strerror(errno));
}

void assay_folder_remove(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) return;
    for (struct dirent *entry; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(folder);
}

void assay_folder_create(assay_arena *arena, const char *folder) {
    char *path = assay_format(arena, "%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) refuse(arena, path, "create the folder");
        *slash = '/';
    }
}

typedef struct folder_call {
    void (*body)(void *user, const char *folder);
    void *user;
    const char *folder;
} folder_call;

static void enter_folder(void *argument) {
    folder_call *call = argument;
    call->body(call->user, call->folder);
}

void assay_with_temporary_folder(assay_arena *arena, void (*body)(void *user, const char *folder),
                                 void *user) {
    const char *parent = getenv("TMPDIR");
    char *folder = assay_format(arena, "%s/assay-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder)) refuse(arena, folder, "create the folder");
    assay_status status =
        assay_try(arena->context, enter_folder, &(folder_call){body, user, folder});
    assay_folder_remove(folder);
    if (status != ASSAY_OK)
        assay_fail(arena->context, status, "%s", assay_context_error(arena->context));
}

assay_text assay_file_read(assay_arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) refuse(arena, path, "open");
    if (!S_ISREG(status.st_mode))
        assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: not a regular file", path);
    if (status.st_size > ASSAY_MAX_MODULE_BYTES)
        assay_fail(arena->context, ASSAY_PAST_LIMIT, "%s: the file is above the limit of %d MiB",
                   path, ASSAY_MAX_MODULE_BYTES >> 20);
    assay_text text = {0};
    assay_reserve(arena, &text, (size_t)status.st_size + 1);
    FILE *file = fopen(path, "rbe");
    if (!file) refuse(arena, path, "open");
    text.count = (uint32_t)fread(text.items, 1, (size_t)status.st_size, file);
    text.items[text.count] = '\0';
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed) refuse(arena, path, "read");
    return text;
}

void assay_file_write(assay_arena *arena, const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wbe");
    if (!file) refuse(arena, path, "write");
    bool written = fwrite(bytes, 1, size, file) == size;
    if (fclose(file) != 0 || !written) refuse(arena, path, "write");
}
