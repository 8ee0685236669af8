// What the mends of files know of ROMIO's layouts, in MPICH and in Open MPI.
#pragma once

namespace shim {

// The start of ADIOI_FileD, which is what one of MPICH's file handles points to.
struct RomioFile {
    static constexpr int valid = 2487376;

    int cookie;
    int descriptor;  // 0 in a rank whose open is deferred
};

}  // namespace shim
