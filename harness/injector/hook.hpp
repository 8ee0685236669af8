#pragma once

#include "../../shim/runtime/next_definition.hpp"
#include "../../shim/runtime/per_thread.hpp"

#define HOOK extern "C" __attribute__((visibility("default")))
#define NEXT(symbol)                                       \
    [] {                                                   \
        static shim::Next<decltype(symbol)> next(#symbol); \
        return next.get();                                 \
    }()

#pragma GCC diagnostic ignored "-Wignored-attributes"
