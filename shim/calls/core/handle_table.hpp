// A mend's state for each live handle. No call takes a lock, since no node is ever unlinked: that of a freed
// handle serves the next. An attribute would cost more to look up, and its key would not outlive a session.
#pragma once

#include <cstdlib>
#include <new>

#include "core/library.hpp"

namespace shim {

template <typename State>
class HandleTable {
public:
    static constexpr std::size_t bucket_count = 128;

    // Null for a handle that has none.
    template <typename Handle>
    State* find(Handle handle) const {
        Node* node = buckets_[bucket_of((Word)handle)].load(std::memory_order_acquire);
        while (node != nullptr && node->handle.load(std::memory_order_relaxed) != (Word)handle) {
            node = node->next;
        }
        return node != nullptr ? &node->state : nullptr;
    }

    // Gives a fresh state, or null if there is no memory left.
    template <typename Handle>
    State* add(Handle handle) {
        remove(handle);
        std::atomic<Node*>& bucket = buckets_[bucket_of((Word)handle)];
        for (Node* node = bucket.load(); node != nullptr; node = node->next) {
            if (Word unused = 0; node->handle.compare_exchange_strong(unused, (Word)handle)) {
                return new (&node->state) State();
            }
        }
        void* const memory = std::malloc(sizeof(Node));
        if (memory == nullptr) {
            return nullptr;
        }
        Node* const node = new (memory) Node{{(Word)handle}, bucket.load(), {}};
        while (!bucket.compare_exchange_weak(node->next, node)) {
        }
        return &node->state;
    }

    // Call it before the library can give the handle to another thread.
    template <typename Handle>
    void remove(Handle handle) {
        for (Node* node = buckets_[bucket_of((Word)handle)].load(); node != nullptr; node = node->next) {
            if (node->handle == (Word)handle) {
                node->state.~State();
                node->handle = 0;
            }
        }
    }

private:
    struct Node {
        std::atomic<Word> handle;
        Node* next;
        State state;
    };

    // Open MPI's handles are addresses, as are those of the standard ABI, and MPICH's own count up.
    static std::size_t bucket_of(Word handle) {
        return (is_open_mpi        ? handle >> 6U
                : has_standard_abi ? handle ^ handle >> 7U
                                   : handle) %
               bucket_count;
    }

    std::atomic<Node*> buckets_[bucket_count] = {};
};

}  // namespace shim
