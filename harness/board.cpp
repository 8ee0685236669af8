#include "board.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <thread>

#include "outcomes.hpp"
#include "scheduling.hpp"

namespace harness {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

int board_number = 0;

std::string path_of(const std::string& notice) {
    return text(reports_directory(), "/board.", board_number, '.', notice);
}

}  // namespace

void await(const std::string& description, const std::function<bool()>& event) {
    const Clock::time_point cap = Clock::now() + 120s;
    step(("waiting for " + description).c_str());
    while (!event()) {
        if (Clock::now() > cap) {
            broken("waited in vain for " + description);
        }
        std::this_thread::sleep_for(500us);
    }
}

bool await_unless_idle(const std::vector<int>& processes, const std::function<bool()>& event) {
    constexpr int enough_idle_looks = 200;  // at least a millisecond apart
    int idle_looks = 0;
    bool happened = false;
    await("the other processes to act or come to rest", [&] {
        std::this_thread::sleep_for(500us);
        idle_looks += std::none_of(processes.begin(), processes.end(), is_busy) ? 1 : 0;
        happened = event();
        return happened || idle_looks == enough_idle_looks;
    });
    return happened;
}

namespace board {

// A symbolic link appears whole, with its value, or not at all.
void post(const std::string& notice, const std::string& value) {
    if (symlink(("=" + value).c_str(), path_of(notice).c_str()) != 0 && errno != EEXIST) {
        broken("cannot write " + path_of(notice));
    }
}

std::optional<std::string> read(const std::string& notice) {
    char value[PATH_MAX];
    const ssize_t length = readlink(path_of(notice).c_str(), value, sizeof value);
    return length < 1 ? std::nullopt : std::optional(std::string(value + 1, value + length));
}

std::string await(const std::string& notice) {
    std::optional<std::string> value;
    harness::await(notice, [&] { return (value = read(notice)).has_value(); });
    return *value;
}

void clear() { ++board_number; }

}  // namespace board
}  // namespace harness
