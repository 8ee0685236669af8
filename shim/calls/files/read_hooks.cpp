// The hooks on libc's reads.
#include <dlfcn.h>
#include <unistd.h>

#include <cstring>

#include "core/relocations.hpp"
#include "files/hooking.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/per_thread.hpp"

namespace shim {
namespace {

// The program's own definition may lead on to the exported hook, which has then nothing more to do.
inline PER_THREAD bool is_inside = false;

template <const char* name, bool is_vectored, typename... Offset>
struct Reading {
    using Pieces = std::conditional_t<is_vectored, const iovec*, void*>;
    using Size = std::conditional_t<is_vectored, int, size_t>;
    using Function = ssize_t(int, Pieces, Size, Offset...);

    static inline Next<Function> next{name};
    static inline std::atomic<Function*> programs{nullptr};

    template <bool is_ahead>
    static ssize_t forward(const SystemRead& call) {
        Function* const function = is_ahead ? programs.load() : next.get();
        if constexpr (is_vectored) {
            return function(call.descriptor, call.pieces, call.count, static_cast<Offset>(call.offset)...);
        } else {
            return function(call.descriptor, call.pieces->iov_base, call.pieces->iov_len,
                            static_cast<Offset>(call.offset)...);
        }
    }

    template <bool is_ahead>
    static ssize_t enter(int descriptor, Pieces pieces, Size size, Offset... offset) {
        if (!is_in_a_call() || is_inside) {
            return (is_ahead ? programs.load() : next.get())(descriptor, pieces, size, offset...);
        }
        const iovec only{const_cast<void*>(static_cast<const void*>(pieces)), static_cast<size_t>(size)};
        SystemRead call{forward<is_ahead>, descriptor, &only, 1,
                        (sizeof...(offset) == 0 ? unknown_offset : 0) + (0 + ... + offset)};
        if constexpr (is_vectored) {
            call.pieces = pieces;
            call.count = size;
        }
        is_inside = true;
        const ssize_t result = Mends::take(call);
        is_inside = false;
        return result;
    }

    static bool is_defined_ahead() {
        void* const first = dlsym(RTLD_DEFAULT, name);
        programs = reinterpret_cast<Function*>(first);
        // A program that is not position-independent has a stub for each function whose address it takes.
        Dl_info object{};
        void* symbol = nullptr;
        return dladdr1(first, &object, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr &&
               static_cast<const ElfW(Sym)*>(symbol)->st_shndx != SHN_UNDEF &&
               !in_same_object(first, reinterpret_cast<void*>(&get_ahead_of_other_reads));
    }

    static void get_ahead() {
        if (!asked_once([] { return is_defined_ahead(); })) {
            return;
        }
        dl_iterate_phdr(
            [](dl_phdr_info* object, std::size_t /*size*/, void* /*data*/) {
                const auto redirect = [&](const ElfW(Sym)& /*symbol*/, const char* found, Address* slot) {
                    if (std::strcmp(found, name) == 0) {
                        overwrite(*object, slot, reinterpret_cast<Address>(&enter<true>));
                    }
                };
                const std::string_view file = name_in(object->dlpi_name);
                if (starts_with(file, "libmpi") || starts_with(file, "libopen_mpi") ||
                    starts_with(file, "mca_fbtl") || starts_with(file, "mca_io")) {
                    for_each_slot(*object, Slots::of_calls, redirect);
                    for_each_slot(*object, Slots::of_data, redirect);
                }
                return 0;
            },
            nullptr);
    }
};

#define READING(name, ...)                   \
    constexpr char name_of_##name[] = #name; \
    using Reading_##name = Reading<name_of_##name, __VA_ARGS__>;

READING(read, false)
READING(readv, true)
READING(pread, false, off_t)
READING(pread64, false, off64_t)
READING(preadv, true, off_t)
READING(preadv64, true, off64_t)

// The lookup is not safe in a signal handler, and these calls must be.
__attribute__((constructor)) void find_reads_early() {
    Reading_read::next.get();
    Reading_readv::next.get();
    Reading_pread::next.get();
    Reading_pread64::next.get();
}

}  // namespace

void get_ahead_of_other_reads() {
    const KeepErrno keep_errno;
    Reading_pread::get_ahead();
    Reading_pread64::get_ahead();
    Reading_preadv::get_ahead();
    Reading_preadv64::get_ahead();
}

}  // namespace shim

using namespace shim;

HOOK ssize_t read(int descriptor, void* bytes, size_t size) {
    return Mends::take(AnyRead{Reading_read::enter<false>, descriptor, bytes, size});
}

HOOK ssize_t readv(int descriptor, const iovec* pieces, int count) {
    return Reading_readv::enter<false>(descriptor, pieces, count);
}

#define POSITIONED_HOOKS(bits)                                                                        \
    HOOK ssize_t pread##bits(int descriptor, void* bytes, size_t size, off##bits##_t offset) {        \
        return Reading_pread##bits::enter<false>(descriptor, bytes, size, offset);                    \
    }                                                                                                 \
    HOOK ssize_t preadv##bits(int descriptor, const iovec* pieces, int count, off##bits##_t offset) { \
        return Reading_preadv##bits::enter<false>(descriptor, pieces, count, offset);                 \
    }

POSITIONED_HOOKS()
POSITIONED_HOOKS(64)
