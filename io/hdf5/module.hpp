// All that calls HDF5 is in a module, so that no other case pays for loading it and what it needs.
#pragma once

struct ChunkedDatasets {
    const char* path;
    int width;          // of a chunk, which has the four rows of one rank
    int chunks;         // in a row
    int cache_divisor;  // shrinks the metadata cache, so that as many times fewer chunks fill it
    bool deflate;
    bool interleaved;  // whether the second dataset is created after the first is written

    void (*step)(const char* call);
    void (*failed)(const char* call, const char* causes);  // It does not return.
    void (*differs)(const char* sentence);
};

// Collective over the world: writes two datasets, and has each rank read its rows back without MPI.
extern "C" void rmaguard_hdf5_write(const ChunkedDatasets& datasets);

// Such as "1.10.8", then " deflate" if it has that filter.
extern "C" const char* rmaguard_hdf5_release();
