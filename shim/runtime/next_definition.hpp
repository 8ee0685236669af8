// Finds the function that a hook stands in front of.
#pragma once

#include <atomic>

namespace shim {

// The next definition in the lookup order, or else one in a library that was loaded with RTLD_LOCAL.
void* find_next_definition(const char* symbol);

// The definition that MPI itself uses. For a variable that may be a copy inside the executable.
void* find_first_definition(const char* symbol);

// Needs no constructor to have run, so a hook may use it at any time.
template <typename Function>
class Next {
public:
    constexpr explicit Next(const char* symbol) : symbol_(symbol) {}

    Function* get() {
        Function* function = function_.load(std::memory_order_relaxed);
        if (function == nullptr) {
            function = reinterpret_cast<Function*>(find_next_definition(symbol_));
            function_.store(function, std::memory_order_relaxed);
        }
        return function;
    }

private:
    const char* symbol_;
    std::atomic<Function*> function_{nullptr};
};

}  // namespace shim
