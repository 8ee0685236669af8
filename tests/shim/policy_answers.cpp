// Prints the mode of this process, then that of each name in its arguments, and whether that is a quiet path.
#include <cstdio>

#include "runtime/policy.hpp"

int main(int count, char** words) {
    const char* const names[] = {"guard", "observe", "leave"};
    std::printf("%s", names[static_cast<int>(shim::mode_of_job())]);
    for (int index = 1; index < count; ++index) {
        std::printf(" %s", words[index][0] != '/' ? names[static_cast<int>(shim::mode_of(words[index]))]
                           : shim::is_quiet(words[index]) ? "quiet"
                                                          : "loud");
    }
    return 0;
}
