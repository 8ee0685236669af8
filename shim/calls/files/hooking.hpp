// What the files of hooks share.
#pragma once

#include "core/wrap.hpp"
#include "list.hpp"

namespace shim {

// The mends share what they know of a file, so one that is on needs every hook.
inline bool watches_files() {
    return Mends::is_taken<FileOpening>() || Mends::is_taken<FileWrite>() || Mends::is_taken<FileRead>() ||
           Mends::is_taken<FileTransfer>() || Mends::is_taken<ViewChange>() || Mends::is_taken<Seek>() ||
           Mends::is_taken<Preallocation>() || Mends::is_taken<RequestResult>() ||
           Mends::is_taken<FileRemoval>();
}

template <typename Run>
AnyCall call_of(const Run& run) {
    return {[](const void* arguments) { return (*static_cast<const Run*>(arguments))(); }, &run};
}

}  // namespace shim
