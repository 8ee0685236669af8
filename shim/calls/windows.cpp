// A table of our own, since an attribute's key would not outlive a session.
#include "windows.hpp"

#include <pthread.h>

#include <cstdlib>
#include <iterator>
#include <new>

namespace shim {
namespace {

struct Entry {
    MPI_Win window;
    Entry* next;
    WindowFacts facts;
};

Entry* buckets[251];
pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;

// Gives `use` the link that leads to the window's entry, or that would.
template <typename Use>
auto with_link_to(MPI_Win window, Use use) {
    pthread_mutex_lock(&table);
    Entry** link = &buckets[(Word)window % std::size(buckets)];  // The handle is a pointer or a number.
    while (*link != nullptr && (*link)->window != window) {
        link = &(*link)->next;
    }
    const auto outcome = use(*link);
    pthread_mutex_unlock(&table);
    return outcome;
}

}  // namespace

WindowFacts* remember(MPI_Win window) {
    void* memory = std::malloc(sizeof(Entry));
    if (memory == nullptr) {
        return nullptr;
    }
    return with_link_to(window, [&](Entry*& link) {
        link = new (memory) Entry{window, link, {}};
        return &link->facts;
    });
}

WindowFacts forget(MPI_Win window) {
    Entry* const entry = with_link_to(window, [](Entry*& link) {
        Entry* const found = link;
        link = found != nullptr ? found->next : nullptr;
        return found;
    });
    const WindowFacts facts = entry != nullptr ? entry->facts : WindowFacts();
    std::free(entry);
    return facts;
}

WindowFacts* facts_of(MPI_Win window) {
    return with_link_to(window, [](Entry* link) { return link != nullptr ? &link->facts : nullptr; });
}

}  // namespace shim
