// Takes the pages of a window in `/dev/shm` at once, or gives every rank `MPI_ERR_NO_MEM`.
//
// A window in /dev/shm gets its pages at the first touch, and SIGBUS if there are none by then. This takes
// them when the window is made, and gives every rank MPI_ERR_NO_MEM if they are not there. It would hurt a
// job with large sparse windows, or one that places pages by touching them from chosen threads.
#pragma once

#include <sys/mman.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdlib>

#include "any/calls.hpp"
#include "runtime/kernel.hpp"

namespace shim {

// The headers of glibc 2.38 lead strtoul to a symbol that an older container lacks.
extern "C" unsigned long plain_strtoul(const char* text, char** end, int base) __asm__("strtoul");

struct ReservePages : Mend {
    static constexpr std::string_view name = "reserve-pages";
    static constexpr bool can_observe = false;
    static constexpr Reach reach = Reach::collective;
    static constexpr bool is_opt_in = true;

    static bool triggers(const Creation& call) { return call.allocates(); }

    static int act(const Creation& call, Rest<Creation> rest) {
        const int code = rest(call);
        if (code != MPI_SUCCESS || !all_are_guarded(call.communicator)) {
            return code;
        }
        const KeepErrno keep_errno;
        char* base = call.size > 0 ? *static_cast<char**>(call.base) : nullptr;
        const bool needs_pages =
            call.size > 0 && is_in_dev_shm(reinterpret_cast<Word>(base)) && !has_pages(base, call.size);
        const bool has_room = node_has_room(call.communicator, needs_pages ? call.size : 0);
        int failed = has_room && (!needs_pages || touch(base, call.size)) ? 0 : 1;
        REAL(Allreduce)(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, call.communicator);
        return failed == 0 ? MPI_SUCCESS : call.take_back(MPI_ERR_NO_MEM);
    }

private:
    static bool is_in_dev_shm(Word address) {
        const int maps = kernel::open("/proc/self/maps", O_RDONLY);
        char chunk[4096];
        char line[256];
        std::size_t length = 0;
        bool found = false;
        for (ssize_t size = 0; maps >= 0 && (size = read(maps, chunk, sizeof chunk)) > 0;) {
            for (const char letter : std::string_view(chunk, size)) {
                if (letter != '\n') {
                    line[length] = letter;
                    length = std::min(length + 1, sizeof line - 1);
                    continue;
                }
                line[length] = '\0';
                char* rest = nullptr;
                const Word start = plain_strtoul(line, &rest, 16);
                found = found || (start <= address && address < plain_strtoul(rest + 1, nullptr, 16) &&
                                  std::string_view(line).find(" /dev/shm/") != std::string_view::npos);
                length = 0;
            }
        }
        kernel::close(maps);
        return found;
    }

    // osc/rdma touches a window's pages itself.
    static bool has_pages(const char* base, MPI_Aint size) {
        const auto page = static_cast<Word>(getpagesize());
        unsigned char resident = 0;
        return mincore(reinterpret_cast<void*>(reinterpret_cast<Word>(base + size / 2) / page * page), 1,
                       &resident) == 0 &&
               (resident & 1U) != 0;
    }

    // Where a store would raise SIGBUS, the kernel's own store gives EFAULT.
    static bool touch(char* base, MPI_Aint size) {
        const int zeros = kernel::open("/dev/zero", O_RDONLY);
        ssize_t done = 0;
        while (zeros >= 0 && size > 0 && ((done = read(zeros, base, size)) > 0 || errno == EINTR)) {
            base += std::max<ssize_t>(done, 0);
            size -= std::max<ssize_t>(done, 0);
        }
        kernel::close(zeros);
        return zeros < 0 || size == 0;
    }

    // Filling /dev/shm to find out would starve the transport that must carry the answer. So count first.
    static bool node_has_room(MPI_Comm communicator, long long wanted) {
        struct statfs space {};
        const bool known = statfs("/dev/shm", &space) == 0;
        MPI_Comm node = MPI_COMM_NULL;
        if (REAL(Comm_split_type)(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node) ==
            MPI_SUCCESS) {
            REAL(Allreduce)(MPI_IN_PLACE, &wanted, 1, MPI_LONG_LONG, MPI_SUM, node);
            REAL(Comm_free)(&node);
        }
        return !known || wanted <= static_cast<long long>(space.f_bavail) * space.f_bsize;
    }
};

}  // namespace shim
