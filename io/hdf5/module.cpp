#include "module.hpp"

#include <hdf5.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace {

constexpr hsize_t rows_per_rank = 4;
constexpr std::array<const char*, 2> names{"first", "second"};
const ChunkedDatasets* job = nullptr;

// The innermost cause comes first.
herr_t add_cause(unsigned place, const H5E_error2_t* error, void* causes) {
    if (place < 3) {
        *static_cast<std::string*>(causes) +=
            std::string(place == 0 ? "" : " < ") + error->func_name + ": " + error->desc;
    }
    return 0;
}

template <typename Result>
Result checked(const char* call, Result result) {
    if (result < 0) {
        std::string causes;
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, add_cause, &causes);
        job->failed(std::string(call, std::strcspn(call, "(")).c_str(), causes.c_str());
    }
    return result;
}

#define H5(...) (job->step(#__VA_ARGS__), checked(#__VA_ARGS__, __VA_ARGS__))

// As in the report, the values hardly compress, so that the chunks differ in size.
std::vector<float> values_of(int rank, std::size_t dataset, std::size_t count) {
    std::vector<float> values(count);
    std::uint64_t state = 2 * static_cast<std::uint64_t>(rank) + dataset + 1;
    for (float& value : values) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        value = static_cast<float>(state >> 40U) / (1U << 24U);
    }
    return values;
}

struct Rows {
    Rows(int rank, int ranks, hsize_t columns) : count(rows_per_rank * columns) {
        const hsize_t whole[] = {rows_per_rank * ranks, columns};
        const hsize_t start[] = {rows_per_rank * rank, 0};
        const hsize_t mine[] = {rows_per_rank, columns};
        in_memory = H5(H5Screate_simple(2, mine, nullptr));
        in_file = H5(H5Screate_simple(2, whole, nullptr));
        H5(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, nullptr, mine, nullptr));
    }

    std::size_t count;
    hid_t in_memory = -1;
    hid_t in_file = -1;
};

void shrink_cache(hid_t access) {
    H5AC_cache_config_t cache{};
    cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    H5(H5Pget_mdc_config(access, &cache));
    for (std::size_t* bytes :
         {&cache.initial_size, &cache.min_size, &cache.max_size, &cache.dirty_bytes_threshold}) {
        *bytes /= job->cache_divisor;
    }
    H5(H5Pset_mdc_config(access, &cache));
}

void write_both(int rank, const Rows& rows) {
    const hid_t access = H5(H5Pcreate(H5P_FILE_ACCESS));
    H5(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    shrink_cache(access);
    const hid_t file = H5(H5Fcreate(job->path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    const hid_t layout = H5(H5Pcreate(H5P_DATASET_CREATE));
    const hsize_t chunk[] = {rows_per_rank, static_cast<hsize_t>(job->width)};
    H5(H5Pset_chunk(layout, 2, chunk));
    if (job->deflate) {
        H5(H5Pset_deflate(layout, 1));
    }
    const hid_t transfer = H5(H5Pcreate(H5P_DATASET_XFER));
    H5(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));

    std::vector<hid_t> datasets;
    for (std::size_t index = 0; index < names.size(); ++index) {
        while (datasets.size() < (job->interleaved ? index + 1 : names.size())) {
            const char* name = names.at(datasets.size());
            datasets.push_back(
                H5(H5Dcreate2(file, name, H5T_NATIVE_FLOAT, rows.in_file, H5P_DEFAULT, layout, H5P_DEFAULT)));
        }
        const std::vector<float> values = values_of(rank, index, rows.count);
        H5(H5Dwrite(datasets[index], H5T_NATIVE_FLOAT, rows.in_memory, rows.in_file, transfer,
                    values.data()));
    }
    for (const hid_t dataset : datasets) {
        H5(H5Dclose(dataset));
    }
    for (const hid_t list : {access, layout, transfer}) {
        H5(H5Pclose(list));
    }
    H5(H5Fclose(file));
}

void read_both(int rank, const Rows& rows) {
    const hid_t file = H5(H5Fopen(job->path, H5F_ACC_RDONLY, H5P_DEFAULT));
    for (std::size_t index = 0; index < names.size(); ++index) {
        const hid_t dataset = H5(H5Dopen2(file, names.at(index), H5P_DEFAULT));
        std::vector<float> found(rows.count);
        H5(H5Dread(dataset, H5T_NATIVE_FLOAT, rows.in_memory, rows.in_file, H5P_DEFAULT, found.data()));
        if (found != values_of(rank, index, rows.count)) {
            job->differs(("the rows of rank " + std::to_string(rank) + " in the " + names.at(index) +
                          " dataset are wrong")
                             .c_str());
        }
        H5(H5Dclose(dataset));
    }
    H5(H5Fclose(file));
}

}  // namespace

void rmaguard_hdf5_write(const ChunkedDatasets& datasets) {
    job = &datasets;
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    H5(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr));
    const Rows rows(rank, ranks, static_cast<hsize_t>(datasets.width) * datasets.chunks);
    write_both(rank, rows);
    H5(MPI_Barrier(MPI_COMM_WORLD));
    read_both(rank, rows);
    H5(H5Sclose(rows.in_memory));
    H5(H5Sclose(rows.in_file));
}

const char* rmaguard_hdf5_release() {
    unsigned major = 0;
    unsigned minor = 0;
    unsigned patch = 0;
    H5get_libversion(&major, &minor, &patch);
    static const std::string release = std::to_string(major) + '.' + std::to_string(minor) + '.' +
                                       std::to_string(patch) +
                                       (H5Zfilter_avail(H5Z_FILTER_DEFLATE) > 0 ? " deflate" : "");
    return release.c_str();
}
