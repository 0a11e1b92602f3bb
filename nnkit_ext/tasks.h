/* Numbered tasks in equal groups, where a group starts once the one before has finished.
 *
 * Threads wait only for tasks that another has taken, so any number of them can do the work,
 * one included. Tasks are too short to sleep between, so a waiting thread spins, and gives
 * up its core only when the other seems to have lost its own. */
#include <stddef.h>
#ifdef _WIN32
__declspec(dllimport) int __stdcall SwitchToThread(void); /* windows.h's macros would clash */
#define give_way SwitchToThread
#else
#include <sched.h>
#define give_way sched_yield
#endif

enum { SPINS = 1 << 16 }; /* some tens of microseconds */

typedef struct {
    ptrdiff_t count, group, taken, finished;
    int abandoned;
} Tasks;

/* The next task, once it may start, or -1 if there is none. */
static ptrdiff_t take_task(Tasks *tasks) {
    ptrdiff_t task = __atomic_fetch_add(&tasks->taken, 1, __ATOMIC_RELAXED);
    if (task >= tasks->count) return -1;
    ptrdiff_t needed = task - task % tasks->group;
    for (size_t spins = 0; !__atomic_load_n(&tasks->abandoned, __ATOMIC_RELAXED); spins++) {
        if (__atomic_load_n(&tasks->finished, __ATOMIC_ACQUIRE) >= needed) return task;
        if (spins > SPINS) give_way();
    }
    return -1;
}

static void finish_task(Tasks *tasks) { __atomic_fetch_add(&tasks->finished, 1, __ATOMIC_RELEASE); }
static void abandon_tasks(Tasks *tasks) { __atomic_store_n(&tasks->abandoned, 1, __ATOMIC_RELAXED); }
