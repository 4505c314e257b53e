/* An interrupt ends the program at once, unless a thread holds a child or a temporary folder. Each
 * such thread then removes what it holds and stops, and the last of them ends the program. */
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier) */
#include <assay/internal/signals.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_uint interrupt_count, holding_threads;
static atomic_int fatal_signal;
static atomic_bool first_only_asks;
static volatile sig_atomic_t is_asked_to_stop;
static _Thread_local unsigned holds;

const char *assay_signal_name(int signal) {
    switch (signal) {
    case SIGSEGV: return "SIGSEGV";
    case SIGBUS: return "SIGBUS";
    case SIGFPE: return "SIGFPE";
    case SIGILL: return "SIGILL";
    case SIGABRT: return "SIGABRT";
    case SIGTRAP: return "SIGTRAP";
    case SIGKILL: return "SIGKILL";
    case SIGTERM: return "SIGTERM";
    default: return "a signal";
    }
}

double assay_seconds_now(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

static void die(void) {
    signal(fatal_signal, SIG_DFL);
    raise(fatal_signal);
}

static void on_interrupt(int signal_number) {
    /* `timeout` and service managers send one interrupt twice: to the process and to its group. */
    static const double repeat_seconds = 1;
    static volatile double asked_at;
    double now = assay_seconds_now();
    if (atomic_exchange(&first_only_asks, false)) {
        asked_at = now;
        interrupt_count++;
        is_asked_to_stop = true;
        return;
    }
    if (is_asked_to_stop && now - asked_at < repeat_seconds) return;
    fatal_signal = signal_number;
    if (!holding_threads) die();
}

static void take_interrupts(bool asks) {
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    first_only_asks = asks;
    is_asked_to_stop = false;
    for (size_t i = 0; i < ASSAY_COUNT(interrupts); i++) {
        struct sigaction old, action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
        /* What nohup or a shell's & has set to be ignored stays so, unless it only asks. */
        bool is_ignored = sigaction(interrupts[i], NULL, &old) == 0 && old.sa_handler == SIG_IGN;
        if (!is_ignored || (asks && interrupts[i] != SIGHUP))
            sigaction(interrupts[i], &action, NULL);
    }
}

void assay_interrupts_clean_up(void) { take_interrupts(false); }

const volatile sig_atomic_t *assay_interrupts_ask_to_stop(void) {
    take_interrupts(true);
    return &is_asked_to_stop;
}

unsigned assay_interrupt_count(void) { return interrupt_count; }

bool assay_interrupts_end_program(void) { return fatal_signal != 0; }

void assay_interrupts_hold(void) {
    if (holds++) return;
    holding_threads++;
    if (fatal_signal) assay_interrupts_release();
}

void assay_interrupts_release(void) {
    if (--holds) return;
    bool is_last = --holding_threads == 0;
    if (!fatal_signal) return;
    if (is_last) die();
    for (;;) pause();
}
