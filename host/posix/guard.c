/* Lets a run outlive a pass that crashes or never ends. A pass holds nothing but arena memory, so a
 * signal handler can unwind it like any other failure, as long as it never does so inside malloc.
 */
#define _DEFAULT_SOURCE   /* NOLINT(bugprone-reserved-identifier) */
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier) */
#include <assay/internal/signals.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

enum { HANDLER_STACK_BYTES = 128 << 10, TICK_MICROSECONDS = 200000, MOST_GROWTH_MIB = 2048 };

static _Thread_local volatile struct {
    assay_context *context; /* NULL outside a guarded stretch */
    uint32_t seconds;
    double first_tick;
    int64_t growth;
    bool in_malloc;
    int tripped;
} guard;

static pthread_key_t handler_stack;
static bool installed;

static void trip(int cause) {
    assay_context *context = guard.context;
    guard.context = NULL;
    guard.tripped = cause;
    assay_fail(context, ASSAY_BROKEN, "the guard tripped");
}

static void on_fault(int signal_number) {
    if (guard.context && !guard.in_malloc) trip(signal_number);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* The timer counts the process's CPU time, so its signal comes to a thread that is running. */
static void on_tick(int signal_number) {
    (void)signal_number;
    if (!guard.context || guard.in_malloc) return;
    struct timespec clock;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
    double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (guard.first_tick == 0) guard.first_tick = now;
    if (now - guard.first_tick >= guard.seconds) trip(ASSAY_GUARD_TIME);
}

static void release_handler_stack(void *stack) {
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_sp == stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(stack);
}

void assay_guard_install(void) {
    if (installed || pthread_key_create(&handler_stack, release_handler_stack) != 0) return;
    installed = true;
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK | SA_NODEFER};
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < ASSAY_COUNT(faults); i++) sigaction(faults[i], &action, NULL);
    action = (struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER};
    sigaction(SIGVTALRM, &action, NULL);
    struct timeval tick = {0, TICK_MICROSECONDS};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){tick, tick}, NULL);
}

typedef union block_header {
    size_t size;
    max_align_t alignment;
} block_header;

/* A module too large for the cache is also too large for the TLB, unless it is in huge pages. */
static void *allocate_block(size_t size) {
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20 };
    if (size >= HUGE_PAGE) {
        size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
        void *block = aligned_alloc(HUGE_PAGE, size);
        if (block) madvise(block, size, MADV_HUGEPAGE);
        return block;
    }
#endif
    return malloc(size);
}

static void *allocate_counted(size_t size, bool zeroed) {
    if (guard.context && guard.growth / (1 << 20) + (int64_t)(size >> 20) > MOST_GROWTH_MIB)
        trip(ASSAY_GUARD_MEMORY);
    guard.in_malloc = true;
    block_header *block =
        zeroed ? calloc(1, sizeof *block + size) : allocate_block(sizeof *block + size);
    guard.in_malloc = false;
    if (!block) return NULL;
    block->size = size;
    guard.growth += (int64_t)size;
    return block + 1;
}

static void *allocate(void *user, size_t size) {
    (void)user;
    return allocate_counted(size, false);
}

static void *allocate_zeroed(void *user, size_t size) {
    (void)user;
    return allocate_counted(size, true);
}

static void release(void *user, void *memory) {
    (void)user;
    block_header *block = (block_header *)memory - 1;
    guard.growth -= (int64_t)block->size;
    guard.in_malloc = true;
    free(block);
    guard.in_malloc = false;
}

assay_context *assay_guard_context(void) {
    assay_context *context = assay_context_create(&(assay_allocator){allocate, release, NULL});
    if (context) assay_context_set_zeroing(context, allocate_zeroed);
    return context;
}

void assay_guard_enter(assay_context *context, uint32_t seconds) {
    if (!installed) return;
    if (!pthread_getspecific(handler_stack)) {
        /* The handler needs a stack of its own, in case the fault is that the other ran out. */
        stack_t stack = {.ss_sp = malloc(HANDLER_STACK_BYTES), .ss_size = HANDLER_STACK_BYTES};
        pthread_setspecific(handler_stack, stack.ss_sp);
        stack_t current;
        /* A sanitizer has given the thread one already, and will unmap whichever it finds. */
        if (stack.ss_sp && sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE))
            sigaltstack(&stack, NULL);
    }
    guard.seconds = seconds;
    guard.first_tick = 0;
    guard.growth = 0;
    guard.tripped = 0;
    guard.context = context;
}

int assay_guard_leave(void) {
    guard.context = NULL;
    int cause = guard.tripped;
    guard.tripped = 0;
    return cause;
}
