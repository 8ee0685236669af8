/* A plugin with a function of its own that has the name of one of libevent's. */
__attribute__((noinline)) int event_add(int first, int second, int third) { return first + second + third; }

int work(void) { return event_add(1, 2, 3) + 1; }
