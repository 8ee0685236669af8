// Loads a part of a case that another wrapper has compiled: see companions.cmake.
#pragma once

#include <dlfcn.h>

#include <filesystem>

#include "outcomes.hpp"

namespace harness {

// Ends the case as unsupported where the installation has none.
inline std::string companion_path(const std::string& name, const std::string& language) {
    const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const auto path = build / "lib" / ("librmaguard-" + name + ".so");
    if (!exists(path)) {
        unsupported("this installation has no " + language + " that compiles here");
    }
    return path;
}

template <typename Function>
Function* from_companion(const std::string& path, const char* function) {
    step("loading a library");
    void* const module = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
    if (module == nullptr) {
        unsupported(text("a library of this installation cannot be loaded: ", dlerror()));
    }
    return reinterpret_cast<Function*>(dlsym(module, function));
}

}  // namespace harness
