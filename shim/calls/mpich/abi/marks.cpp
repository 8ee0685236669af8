// The head count's marks in the store of a launcher that speaks PMI-1, as Hydra does. MPICH exports no
// function of its PMI. But each request on the launcher's socket has one answer, so ours fit in between.
#include <climits>
#include <cstdlib>
#include <cstring>

#include "mpich/calls.hpp"
#include "runtime/digest.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/record.hpp"

namespace shim {
namespace {

int launcher = -1;
char store[256 + 1];
enum class Stage { unmarked, marked, fenced } stage = Stage::unmarked;

// The value of NAME=VALUE in a whole line. `name` has a space before it, and the sign behind.
std::string_view field_in(std::string_view line, std::string_view name) {
    const std::size_t start = line.find(name);
    line.remove_prefix(start != line.npos ? start + name.size() : line.size());
    const std::size_t end = line.find_first_of(" \n");
    return {line.data(), end != line.npos ? end : 0};
}

// Empty if the launcher has gone, or has refused the request.
template <std::size_t room>
std::string_view ask(std::string_view command, std::uint64_t rank, std::uint64_t mark, char (&answer)[room]) {
    Text request;
    request << "cmd=" << command << " kvsname=" << store << " key=rmaguard-mark-" << rank;
    (mark != 0 ? request << " value=" << mark : request) << "\n";
    long done = TEMP_FAILURE_RETRY(syscall(SYS_write, launcher, request.c_str(), request.size()));
    std::size_t size = 0;
    while (done > 0 && (size == 0 || answer[size - 1] != '\n')) {
        done = TEMP_FAILURE_RETRY(syscall(SYS_read, launcher, answer + size, room - size));
        size += done > 0 ? done : 0;
    }
    return {answer, done > 0 && field_in({answer, size}, " rc=") == "0" ? size : 0};
}

}  // namespace

void prepare_to_leave_mark() {
    if ((own_mark != 0 || keeps_records()) && launcher < 0 && getenv("PMI_FD") != nullptr &&
        getenv("PMI_RANK") != nullptr) {
        overheard_descriptor = launcher = static_cast<int>(number_in("PMI_FD", INT_MAX));
    }
}

ssize_t overhear(const AnyRead& call) {
    const ssize_t size = call.next(call.descriptor, call.bytes, call.size);
    const KeepErrno keep_errno;
    const std::string_view line(static_cast<const char*>(call.bytes), size > 0 ? size : 0);
    if (const std::string_view name = field_in(line, " kvsname=");
        stage == Stage::unmarked && starts_with(line, "cmd=my_kvsname ") && name.size() < sizeof store) {
        char answer[256];
        std::memcpy(store, name.data(), name.size());
        key_of_store = digest_of(name);
        stage = own_mark == 0 || ask("put", number_in("PMI_RANK", 0), own_mark, answer).empty()
                    ? stage
                    : Stage::marked;
    } else if (starts_with(line, "cmd=barrier_out")) {
        stage = stage == Stage::marked ? Stage::fenced : stage;
        overheard_descriptor = INT_MIN;
    } else if (size >= 0 && !starts_with(line, "cmd=")) {
        overheard_descriptor = INT_MIN;  // It is another protocol.
    }
    return size;
}

// A session's fence may be among only some ranks. On one node MPICH 5.0 waits for every rank in shared memory
// instead. That will do if the launcher shows a key to the node at once, as its own Hydra does.
bool can_read_marks() {
    const bool has_waited_otherwise = release >= version(5, 0) && knows_the_insides && !may_span_nodes();
    return has_world() &&
           (stage == Stage::fenced || (stage == Stage::marked && has_waited_otherwise &&
                                       mark_of(static_cast<int>(number_in("PMI_RANK", 0))) != 0));
}

std::uint64_t mark_of(int rank) {
    char answer[1024];
    std::uint64_t mark = 0;
    for (const char digit : field_in(ask("get", rank, 0, answer), " value=")) {
        mark = mark * 10 + static_cast<std::uint64_t>(digit - '0');
    }
    return mark;
}

}  // namespace shim
