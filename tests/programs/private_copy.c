/* With COPY, stands for one copy of libevent and UCX: each function notes that number in its first argument.
 * Without, it is a module of a wheel, which calls them all. */
#include <stddef.h>
#include <stdio.h>

#define EACH(use)                                                                                   \
    use(event_add) use(opal_libevent2022_event_add) use(ucp_put_nbi) use(ucp_get_nbi)               \
        use(ucp_worker_flush_nb) use(ucp_ep_destroy) use(ucp_worker_create) use(ucp_worker_destroy) \
            use(ucp_disconnect_nb) use(ucp_mem_map) use(ucp_mem_query)

#define DECLARE(name) long name(int* copy, void* second, void* third);
EACH(DECLARE)

#ifdef COPY
#define DEFINE(name)                                  \
    long name(int* copy, void* second, void* third) { \
        *copy = COPY;                                 \
        return 0;                                     \
    }
EACH(DEFINE)
#else
void work(void) {
    void* unused[4] = {NULL};
    int copy = 0;
#define CALL(name)               \
    name(&copy, unused, unused); \
    printf("%d", copy);
    EACH(CALL)
    printf("\n");
}
#endif
