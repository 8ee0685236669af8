// Typed facts about a failure. The catalogue's signatures match these, and never the sentence that the user
// reads, so a sentence can be reworded freely. docs/catalogue.md lists the keys.
#pragma once

#include <string>
#include <vector>

#include "journal.hpp"

namespace harness {

struct Fact {
    const char* key;
    std::string value;
};

using Facts = std::vector<Fact>;

// As the journal has them: each is byte 0x1f, the key, "=" and the value.
std::string encoded(const Facts& facts);

// While one lives, every failure of this rank has these facts, a crash or a hang too. Only the main thread
// may make one.
class FactScope : Uncopied {
public:
    explicit FactScope(const Facts& facts);
    ~FactScope();

private:
    std::size_t outer_length_;
};

// Says something about the whole case: the sentence goes into its evidence, and the facts hold for each of
// its failures, on any rank.
void note(const std::string& sentence, const Facts& facts = {});

// The word for one of MPI's names: "unsigned_long" for MPI_UNSIGNED_LONG. `mpi_name` is the reverse.
std::string word_for(std::string name);
std::string mpi_name(std::string word);

}  // namespace harness
