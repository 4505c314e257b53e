#include "child.h"

#include <assay/internal/workers.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { START_TIMEOUT = 60, NO_TIMEOUT = 0 };

/* A message is its size and then its bytes. */
static bool send_message(int socket, const void *bytes, uint32_t size) {
    if (send(socket, &size, sizeof size, MSG_NOSIGNAL) != sizeof size) return false;
    for (ssize_t sent; size; size -= (uint32_t)sent, bytes = (const char *)bytes + sent)
        if ((sent = send(socket, bytes, size, MSG_NOSIGNAL)) <= 0) return false;
    return true;
}

/* Sets errno to ETIMEDOUT if that is why it fails. */
static bool receive_bytes(int socket, void *bytes, size_t size, uint32_t timeout) {
    for (ssize_t got; size; size -= (size_t)got, bytes = (char *)bytes + got) {
        int ready = poll(&(struct pollfd){socket, POLLIN}, 1, timeout ? (int)timeout * 1000 : -1);
        got = ready > 0 ? recv(socket, bytes, size, 0) : ready;
        if (got < 0 && errno == EINTR)
            got = 0;
        else if (got <= 0) {
            errno = ready ? EPIPE : ETIMEDOUT;
            return false;
        }
    }
    return true;
}

/* The bytes are followed by a zero. NULL if there is no message. */
static void *receive_message(assay_arena *arena, int socket, uint32_t *size, uint32_t timeout) {
    if (!receive_bytes(socket, size, sizeof *size, timeout)) return NULL;
    void *bytes = assay_alloc_zeroed(arena, (size_t)*size + 1);
    return receive_bytes(socket, bytes, *size, timeout) ? bytes : NULL;
}

static bool send_text(int socket, const char *text) {
    return send_message(socket, text, text ? (uint32_t)strlen(text) : 0);
}

typedef struct service {
    assay_context *context;
    const assay_device *device;
    int socket, other_end;
} service;

/* In: the module, then its inputs. Out: why it did not run or nothing, then the results' words. */
static bool serve_trial(assay_arena *arena, int socket, assay_driver *driver) {
    uint32_t size, input_bytes;
    const void *words = receive_message(arena, socket, &size, NO_TIMEOUT);
    const assay_input *values =
        words ? receive_message(arena, socket, &input_bytes, NO_TIMEOUT) : NULL;
    if (!values) return false;
    assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
    for (const assay_input *value = values; value != values + input_bytes / sizeof *values; value++)
        assay_inputs_set(inputs, value->place, value->type, value->bits);
    assay_binary *module = assay_binary_read(arena, words, size);
    assay_binary_check_ids(arena, module);
    driver_trial trial;
    const char *why =
        driver_prepare_trial(arena, module, inputs, assay_driver_subgroup_size(driver), &trial);
    if (!why) why = driver_execute(arena, driver, &trial.job, &trial.draw);
    assay_text results = {0};
    assay_foreach (const driver_result, result, &trial.results)
        assay_text_append(arena, &results, (const char *)result->store->bytes, result->store->size);
    return send_text(socket, why) && send_message(socket, results.items, results.count);
}

static void serve(void *argument) {
    const service *s = argument;
    close(s->other_end);
    assay_arena *arena = assay_arena_create(s->context);
    const char *why;
    assay_driver *driver = assay_driver_open(arena, s->device->name, &why);
    uint32_t subgroup_size = driver ? assay_driver_subgroup_size(driver) : 0;
    bool goes_on = send_message(s->socket, &subgroup_size, sizeof subgroup_size) &&
                   send_text(s->socket, driver ? driver_description(arena, driver) : why) && driver;
    for (assay_mark empty = assay_arena_mark(arena); goes_on; assay_arena_rewind(arena, empty))
        goes_on = serve_trial(arena, s->socket, driver);
}

static void be_child(void *argument) {
    /* A failure must not unwind into the parent's frames, nor an exit wait for the driver's
     * threads. */
    assay_try(((const service *)argument)->context, serve, argument);
    _exit(0);
}

assay_device *assay_device_create(assay_arena *arena, const char *name) {
    return assay_copy(arena, &(assay_device){name}, sizeof(assay_device));
}

void assay_device_stop(assay_device *device) {
    if (device->owner != getpid()) return;
    assay_worker_kill(device->child);
    waitpid(device->child, NULL, 0);
    close(device->socket);
    device->owner = 0;
}

void assay_device_start(assay_arena *arena, assay_device *device) {
    if (device->owner == getpid()) return;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ||
        (device->child = assay_worker_start(
             be_child, &(service){arena->context, device, ends[1], ends[0]})) < 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "cannot start a process for the driver: %s",
                   strerror(errno));
    close(ends[1]);
    device->socket = ends[0];
    device->owner = getpid();
    uint32_t size;
    const uint32_t *subgroup_size = receive_message(arena, device->socket, &size, START_TIMEOUT);
    const char *text =
        subgroup_size ? receive_message(arena, device->socket, &size, START_TIMEOUT) : NULL;
    if (!text || !*subgroup_size) {
        assay_device_stop(device);
        assay_fail(arena->context, ASSAY_BAD_USAGE, "%s",
                   text ? text : "the driver does not start");
    }
    device->subgroup_size = *subgroup_size;
    snprintf(device->description, sizeof device->description, "%s", text);
}

driver_reply driver_ask_child(assay_arena *arena, assay_device *device, const driver_trial *trial,
                              uint32_t timeout) {
    const assay_binary *module = trial->job.module;
    uint32_t size = 0;
    driver_reply reply = {DRIVER_RAN};
    if (send_message(device->socket, module->words, module->word_count * sizeof(uint32_t)) &&
        send_message(device->socket, trial->inputs->values.items,
                     trial->inputs->values.count * sizeof(assay_input)))
        reply.why = receive_message(arena, device->socket, &size, timeout);
    if (reply.why) reply.words = receive_message(arena, device->socket, &size, timeout);
    if (!reply.words) {
        reply.ending = errno == ETIMEDOUT ? DRIVER_HUNG : DRIVER_DIED;
        assay_device_stop(device);
    } else if (*reply.why || size != trial->word_count * sizeof(uint32_t)) {
        reply.ending = DRIVER_REFUSED;
    }
    return reply;
}
