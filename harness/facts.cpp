#include "facts.hpp"

#include <algorithm>
#include <cstring>

namespace harness {

std::string encoded(const Facts& facts) {
    std::string all;
    for (const auto& [key, value] : facts) {
        all.append("\x1f").append(key).append("=").append(value);
    }
    std::replace(all.begin(), all.end(), '\t', ' ');
    return all;
}

FactScope::FactScope(const Facts& facts) : outer_length_(std::strlen(current_facts())) {
    std::strncat(current_facts(), encoded(facts).c_str(), room_for_facts - outer_length_ - 1);
}

FactScope::~FactScope() { current_facts()[outer_length_] = '\0'; }

void note(const std::string& sentence, const Facts& facts) {
    record("note", encoded(facts) + '\t' + sentence);
}

std::string word_for(std::string name) {
    name.erase(0, std::strlen("MPI_"));
    std::transform(name.begin(), name.end(), name.begin(), ::tolower);
    return name;
}

std::string mpi_name(std::string word) {
    std::transform(word.begin(), word.end(), word.begin(), ::toupper);
    return "MPI_" + word;
}

}  // namespace harness
