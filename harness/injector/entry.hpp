// INJECTOR(function) finds a function of the fault injector, which is preloaded and not linked.
#pragma once

#include <dlfcn.h>

#include "../outcomes.hpp"

namespace harness {

template <typename Function>
Function* from_injector(const char* symbol) {
    void* entry = dlsym(RTLD_DEFAULT, symbol);
    if (entry == nullptr) {
        broken("the fault injector is not loaded in this rank");
    }
    return reinterpret_cast<Function*>(entry);
}

}  // namespace harness

#define INJECTOR(function) harness::from_injector<decltype(function)>(#function)
