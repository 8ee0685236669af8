#include "scheduling.hpp"

#include <glob.h>

#include <algorithm>
#include <fstream>

#include "outcomes.hpp"

namespace harness {

bool is_busy(int process) {
    glob_t threads{};
    glob(text("/proc/", process, "/task/*/stat").c_str(), GLOB_NOSORT, nullptr, &threads);
    const bool has_one =
        std::any_of(threads.gl_pathv, threads.gl_pathv + threads.gl_pathc, [](const char* path) {
            std::string status;
            std::getline(std::ifstream(path), status);
            const std::size_t state = status.rfind(") ");
            return state != std::string::npos && (status[state + 2] == 'R' || status[state + 2] == 'D');
        });
    globfree(&threads);
    return has_one;
}

Turns turns_of(int process) {
    static long long looks = 0;
    Turns turns;
    long long waited = 0;
    std::ifstream(text("/proc/", process, "/schedstat")) >> turns.nanoseconds >> waited >> turns.count;
    turns.count += ++looks * (turns.nanoseconds == 0 ? 1 : 0);
    return turns;
}

}  // namespace harness
