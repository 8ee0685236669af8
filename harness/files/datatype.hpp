#pragma once

#include <mpi.h>

#include "program.hpp"

namespace harness::files {

MPI_Datatype type_of(Element element);

// A layout as a committed type. The types inside it are freed as soon as they have been used.
class Datatype {
public:
    Datatype(Element element, const Layout& layout);
    Datatype(const Datatype&) = delete;
    Datatype& operator=(const Datatype&) = delete;
    ~Datatype();

    operator MPI_Datatype() const { return handle_; }

private:
    MPI_Datatype handle_;
    bool is_derived_;
};

}  // namespace harness::files
