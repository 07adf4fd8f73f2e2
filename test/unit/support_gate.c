#include "test/unit/support_gate.h"

#include "common/load/load.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct gate {
    const char *barred[WORKER_COUNT];
    unsigned arrivals;
    bool woken;
    char log[4096];
} gate;

/* Finds a barred path, or with NULL the room for one. */
static const char **find_barred(const char *path)
{
    for (size_t i = 0; i < WORKER_COUNT; i++)
        if (path && gate.barred[i] ? strcmp(gate.barred[i], path) == 0 : gate.barred[i] == path)
            return &gate.barred[i];
    return NULL;
}

static void before_load(void *context UNUSED, const char *path)
{
    pthread_mutex_lock(&lock);
    size_t used = strlen(gate.log);
    if (used + strlen(path) + 1 < sizeof gate.log)
        stpcpy(stpcpy(gate.log + used, path), " ");
    gate.arrivals += find_barred(path) != NULL;
    pthread_cond_broadcast(&changed);
    while (find_barred(path))
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

static void wake(void *context UNUSED)
{
    pthread_mutex_lock(&lock);
    gate.woken = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

void gate_setup(void)
{
    gate = (struct gate){0};
    rig_setup();
    rig.options.hooks.before_load = before_load;
    rig.options.hooks.wake = wake;
    open_world();
}

void hold_up(const char *path)
{
    pthread_mutex_lock(&lock);
    *find_barred(NULL) = path;
    unsigned arrivals = gate.arrivals;
    pthread_mutex_unlock(&lock);

    fb_site_hold(site(path));
    pthread_mutex_lock(&lock);
    while (gate.arrivals == arrivals)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

void let_through(const char *path)
{
    pthread_mutex_lock(&lock);
    *find_barred(path) = NULL;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

void await_state(const char *path, enum fb_site_state state)
{
    while (state_of(path) != state) {
        pthread_mutex_lock(&lock);
        while (!gate.woken)
            pthread_cond_wait(&changed, &lock);
        gate.woken = false;
        pthread_mutex_unlock(&lock);
        fb_world_poll(rig.world);
    }
}

const char *loads_begun(void)
{
    pthread_mutex_lock(&lock);
    const char *log = format("%s", gate.log);
    pthread_mutex_unlock(&lock);
    return log;
}
