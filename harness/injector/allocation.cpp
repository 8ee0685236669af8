#include "allocation.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "hook.hpp"

namespace {

PER_THREAD void (*hold_of_this_thread)() = nullptr;

}  // namespace

HOOK void rmaguard_injector_before_allocations(void (*hold)()) { hold_of_this_thread = hold; }

HOOK void* malloc(std::size_t size) noexcept {
    auto* const hold = std::exchange(hold_of_this_thread, nullptr);
    if (hold == nullptr) {
        return NEXT(malloc)(size);
    }
    hold();
    hold_of_this_thread = hold;
    void* const memory = NEXT(malloc)(size);
    return memory != nullptr ? std::memset(memory, 0xa5, size) : nullptr;
}
