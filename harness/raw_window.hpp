#pragma once

#include <mpi.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "communicator.hpp"
#include "words.hpp"

namespace harness {

inline constexpr std::array all_flavors{Flavor::create, Flavor::allocate, Flavor::shared, Flavor::dynamic};

// Whether the probe could make no window of this flavor under this configuration.
bool is_unserved(Flavor flavor);

// Ends the case as unsupported if it could not.
void require(Flavor flavor);

// An MPI_Info with one hint.
class Info : Uncopied {
public:
    Info(const char* key, const char* value);
    ~Info();

    operator MPI_Info() const { return handle_; }

private:
    MPI_Info handle_ = MPI_INFO_NULL;
};

struct Shape {
    std::size_t bytes;
    int unit = 1;
    std::size_t misalignment = 0;  // from a page's start, where the memory is the program's own
    MPI_Info info = MPI_INFO_NULL;
};

// A window of exactly this rank's shape. Where the memory is the program's own, guard bytes lie around it,
// and freeing the window checks them. Errors on it return.
class RawWindow : Uncopied {
public:
    RawWindow(const Communicator& communicator, Flavor flavor, const Shape& shape);
    ~RawWindow();

    operator MPI_Win() const { return handle_; }
    const Communicator& communicator() const { return communicator_; }
    Flavor flavor() const { return flavor_; }
    char* base() const { return base_; }

    // The displacement of a byte at a target whose displacement unit is `unit`.
    MPI_Aint displacement(int target, std::size_t byte, int unit = 1) const;

    void fence(int assertion = 0) const;

    // Collective, outside any epoch. Before it, stores and finished epochs; after it, loads and new epochs.
    void settle() const;

private:
    bool is_own_memory() const { return flavor_ == Flavor::create || flavor_ == Flavor::dynamic; }
    void map_own_memory();

    const Communicator& communicator_;
    Flavor flavor_;
    Shape shape_;
    void* mapping_ = nullptr;
    std::size_t mapped_bytes_ = 0;
    char* base_ = nullptr;
    MPI_Win handle_ = MPI_WIN_NULL;
    std::vector<MPI_Aint> addresses_;
};

}  // namespace harness
