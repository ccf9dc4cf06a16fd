// A thread that runs each of its tasks as soon as it is ready, the oldest first.
#include <signal.h>
#include <stdlib.h>

#include "internal.h"

bool start_thread(const char *name, void *(*body)(void *), void *data) {
  // The program's signals are for its own threads, but a crash in one of its callbacks is still its to handle.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
  for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) sigdelset(&blocked, crashes[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread;
  bool started = pthread_create(&thread, NULL, body, data) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (!started) return false;
  pthread_setname_np(thread, name);
  pthread_detach(thread);
  return true;
}

typedef struct {
  worker_t *worker;
  task_t *found;
} search_t;

static bool find_ready(void *data) {
  search_t *search = data;
  pthread_mutex_lock(&search->worker->lock);
  task_t *task = search->worker->tasks;
  while (task && !task->ready(task)) task = task->next;
  pthread_mutex_unlock(&search->worker->lock);
  search->found = task;
  return task != NULL;
}

// The link that points at a task, or with NULL the end of the list.
static task_t **link_to(worker_t *worker, task_t *task) {
  task_t **link = &worker->tasks;
  while (*link != task) link = &(*link)->next;
  return link;
}

static void append(worker_t *worker, task_t *task) {
  task->next = NULL;
  *link_to(worker, NULL) = task;
}

static bool has_tasks(void *worker) { return __atomic_load_n(&((worker_t *)worker)->tasks, ORDER); }

static void *work(void *data) {
  worker_t *worker = data;
  for (;;) {
    if (!has_tasks(worker)) spin_until(has_tasks, worker);
    pthread_mutex_lock(&worker->lock);
    while (!worker->tasks) pthread_cond_wait(&worker->has_tasks, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
    search_t search = {worker, NULL};
    wait_until(find_ready, &search, FOREVER);
    task_t *task = search.found;
    bool stays = task->run(task);

    pthread_mutex_lock(&worker->lock);
    *link_to(worker, task) = task->next;
    if (stays) append(worker, task);
    else free(task);
    pthread_mutex_unlock(&worker->lock);
  }
  return NULL;
}

status_t submit(worker_t *worker, task_t *task) {
  pthread_mutex_lock(&worker->lock);
  if (!worker->started) worker->started = start_thread(worker->name, work, worker);
  bool started = worker->started;
  if (started) append(worker, task);
  else free(task);
  pthread_cond_signal(&worker->has_tasks);
  pthread_mutex_unlock(&worker->lock);
  wake_host();
  return started ? HSA_SUCCESS : HSA_OUT_OF_RESOURCES;
}

bool is_idle(worker_t *worker) {
  pthread_mutex_lock(&worker->lock);
  bool idle = worker->tasks == NULL;
  pthread_mutex_unlock(&worker->lock);
  return idle;
}
