// A buffer's data in the representation external32.
#pragma once

#include "files/runs.hpp"

namespace shim {

// It touches the buffer only through the library's own packing, which knows of memory on a GPU.
class Converted {
public:
    Converted(void* buffer, MPI_Count count, MPI_Datatype type);
    Converted(Converted&& other) noexcept;
    ~Converted();

    // False if the type could not be taken apart, or the data is too large for MPI_Pack or for memory.
    explicit operator bool() const { return bytes_ != nullptr; }

    char* bytes() const { return bytes_.get(); }
    int size() const { return size_; }

    void fill();

    // Puts the elements that are whole within these first bytes into the buffer.
    void unload(MPI_Count done);

    // How many bytes of memory those elements take.
    MPI_Count native_bytes_in(MPI_Count done) const;

private:
    template <typename Visit>
    MPI_Count for_each_run(MPI_Count done, Visit visit) const;

    void* buffer_;
    int count_;
    MPI_Datatype type_;
    Runs signature_;
    Array<char> packed_;
    int packed_size_ = 0;
    Array<char> bytes_;
    int size_ = 0;
};

}  // namespace shim
