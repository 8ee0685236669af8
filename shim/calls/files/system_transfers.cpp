// The hooks on libc's reads and writes.
#include <dlfcn.h>
#include <unistd.h>

#include "core/relocations.hpp"
#include "files/hooking.hpp"

namespace shim {

template <bool writes>
__attribute__((always_inline)) inline ssize_t noted(const SystemTransfer<writes>& transfer, ssize_t result) {
    File& file = transfer.file;
    const std::int64_t place = transfer.place;
    const bool is_whole = result == transfer.size;
    CurrentCall unused{};
    CurrentCall& call = transfer.is_of_current_call() ? current_call : unused;
    const std::int64_t end = place != unknown ? place + std::max<ssize_t>(result, 0) : unknown;
    call.position = call.position != unknown && call.position == place ? end : call.position;
    call.last_end = end;
    call.is_eventful = call.is_eventful || !is_whole;
    if constexpr (writes) {
        call.has_written = true;
        file.written = file.written.joined_with({place, end});
        file.bytes_written += transfer.size;
        if (!is_whole || has_losses()) {
            note_write(transfer, result,
                       &call == &current_call ? call.last_read != unknown : file.may_sieve_in_a_request());
        }
    } else {
        // A read that goes on where the last has stopped shows that this was neither the end nor a failure.
        const bool goes_on = result > 0 && place == call.end_of_file;
        call.read_error = result < 0 ? errno : goes_on ? 0 : call.read_error;
        call.end_of_file = goes_on ? unknown : call.end_of_file;
        call.end_of_file = !is_whole && call.end_of_file == unknown ? end : call.end_of_file;
        call.first_read = call.last_read == unknown ? place : call.first_read;
        call.last_read = place;
        if (result < 0 && call.step == Step::write) {
            note_failure(file, "read before a write", {place, place + transfer.size});
        }
    }
    return result;
}

template <typename Transfer>
ssize_t unless_short(const Transfer& transfer, ssize_t result) {
    return result == transfer.size ? result : Mends::walk(Shortfall<Transfer>{transfer, result});
}

template <bool writes>
ssize_t SystemTransfer<writes>::attempt() const {
    return noted(*this, forward(*this));
}

template <bool writes>
ssize_t SystemTransfer<writes>::start() const {
    return unless_short(*this, attempt());
}

template struct SystemTransfer<false>;
template struct SystemTransfer<true>;

namespace {

// Under Open MPI a request uses only aio_read and aio_write.
inline File* file_behind(int descriptor) {
    File* const file = current_call.file;
    if (file != nullptr && file->descriptor() == descriptor) {
        return file;
    }
    return !is_open_mpi && files_with_requests.load(std::memory_order_relaxed) != 0
               ? file_with_requests_on(descriptor)
               : nullptr;
}

// The program's own definition may lead on to the exported hook, which has then nothing more to do.
PER_THREAD bool is_in_programs_read = false;

template <const char* name, bool writes, bool is_vectored, typename... Offset>
struct Hooked {
    using Call = SystemTransfer<writes>;
    using Pieces =
        std::conditional_t<is_vectored, const iovec*, std::conditional_t<writes, const void*, void*>>;
    using Size = std::conditional_t<is_vectored, int, size_t>;
    using Function = ssize_t(int, Pieces, Size, Offset...);

    static inline Next<Function> next{name};
    static inline std::atomic<Function*> programs{nullptr};

    template <bool is_ahead>
    __attribute__((always_inline)) static ssize_t forward(const Call& call) {
        Function* const function = is_ahead ? programs.load() : next.get();
        is_in_programs_read = is_ahead;
        ssize_t result = 0;
        if constexpr (is_vectored) {
            result = function(call.descriptor, call.pieces, call.count, static_cast<Offset>(call.place)...);
        } else {
            result = function(call.descriptor, call.pieces->iov_base, call.size,
                              static_cast<Offset>(call.place)...);
        }
        is_in_programs_read = false;
        return result;
    }

    template <bool is_ahead = false>
    static ssize_t enter(int descriptor, Pieces pieces, Size size, Offset... offset) {
        File* const file = is_in_programs_read ? nullptr : file_behind(descriptor);
        if (file != nullptr) {
            return take<is_ahead>(*file, descriptor, pieces, size, offset...);
        }
        const ssize_t result = (is_ahead ? programs.load() : next.get())(descriptor, pieces, size, offset...);
        if (writes && has_losses() && result > 0 && current_call.step != Step::allocate) {
            note_foreign_write(descriptor, sizeof...(offset) != 0 ? (0 + ... + offset) : unknown, result);
        }
        return result;
    }

    template <bool is_ahead>
    __attribute__((noinline)) static ssize_t take(File& file, int descriptor, Pieces pieces, Size size,
                                                  Offset... offset) {
        const iovec only{const_cast<void*>(static_cast<const void*>(pieces)), static_cast<size_t>(size)};
        const std::int64_t position = current_call.file == &file ? current_call.position : unknown;
        Call call{forward<is_ahead>,
                  file,
                  descriptor,
                  &only,
                  1,
                  sizeof...(offset) != 0 ? (0 + ... + offset) : position,
                  0};
        if constexpr (is_vectored) {
            call.pieces = pieces;
            call.count = size;
        }
        for (int piece = 0; piece < call.count; ++piece) {
            call.size += static_cast<ssize_t>(call.pieces[piece].iov_len);
        }
        // After a system call the processor mispredicts the return from each frame, so this way has only one.
        return Mends::concerns(call) ? Mends::walk(call)
                                     : unless_short(call, noted(call, forward<is_ahead>(call)));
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
        if (asked_once([] { return is_defined_ahead(); })) {
            redirect_calls_of_mpi(name, reinterpret_cast<void*>(programs.load()),
                                  reinterpret_cast<void*>(&enter<true>));
        }
    }
};

#define HOOKED(name, ...)                    \
    constexpr char name_of_##name[] = #name; \
    using Hooked_##name = Hooked<name_of_##name, __VA_ARGS__>;
#define HOOKED_FORMS(verb, writes)              \
    HOOKED(verb, writes, false)                 \
    HOOKED(verb##v, writes, true)               \
    HOOKED(p##verb, writes, false, off_t)       \
    HOOKED(p##verb##64, writes, false, off64_t) \
    HOOKED(p##verb##v, writes, true, off_t)     \
    HOOKED(p##verb##v64, writes, true, off64_t)

HOOKED_FORMS(read, false)
HOOKED_FORMS(write, true)

// The lookup is not safe in a signal handler, and these calls must be.
__attribute__((constructor)) void find_transfers_early() {
    Hooked_read::next.get(), Hooked_readv::next.get(), Hooked_pread::next.get(), Hooked_pread64::next.get();
    Hooked_write::next.get(), Hooked_writev::next.get(), Hooked_pwrite::next.get(),
        Hooked_pwrite64::next.get();
}

ssize_t enter_read(int descriptor, void* bytes, size_t size) {
    return Hooked_read::enter(descriptor, bytes, size);
}

}  // namespace

void get_ahead_of_other_reads() {
    const KeepErrno keep_errno;
    Hooked_pread::get_ahead();
    Hooked_pread64::get_ahead();
    Hooked_preadv::get_ahead();
    Hooked_preadv64::get_ahead();
}

SystemWrite write_in_place_of(File& file, const aiocb& request, iovec& piece) {
    piece = {const_cast<void*>(request.aio_buf), request.aio_nbytes};
    return {Hooked_pwrite64::forward<false>,    file, request.aio_fildes, &piece, 1, request.aio_offset,
            static_cast<ssize_t>(piece.iov_len)};
}

}  // namespace shim

using namespace shim;

HOOK ssize_t read(int descriptor, void* bytes, size_t size) {
    return Mends::take(AnyRead{enter_read, descriptor, bytes, size});
}

HOOK ssize_t write(int descriptor, const void* bytes, size_t size) {
    return Hooked_write::enter(descriptor, bytes, size);
}

#define HOOK_POSITIONED(verb, Bytes, bits)                                                                \
    HOOK ssize_t p##verb##bits(int descriptor, Bytes bytes, size_t size, off##bits##_t offset) {          \
        return Hooked_p##verb##bits::enter(descriptor, bytes, size, offset);                              \
    }                                                                                                     \
    HOOK ssize_t p##verb##v##bits(int descriptor, const iovec* pieces, int count, off##bits##_t offset) { \
        return Hooked_p##verb##v##bits::enter(descriptor, pieces, count, offset);                         \
    }
#define HOOK_FORMS(verb, Bytes)                                            \
    HOOK ssize_t verb##v(int descriptor, const iovec* pieces, int count) { \
        return Hooked_##verb##v::enter(descriptor, pieces, count);         \
    }                                                                      \
    HOOK_POSITIONED(verb, Bytes, ) HOOK_POSITIONED(verb, Bytes, 64)

HOOK_FORMS(read, void*)
HOOK_FORMS(write, const void*)
