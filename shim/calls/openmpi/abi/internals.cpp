#include "openmpi/abi/internals.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/head_count.hpp"
#include "core/relocations.hpp"
#include "openmpi/abi/layouts.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/text.hpp"

namespace shim {
namespace {

bool is_named(const Component* component, std::string_view name) {
    constexpr int interface = release < version(6, 0) ? 3 : 4;
    return component != nullptr && component->mca_version[0] == 2 &&
           component->type_version[0] == interface && component->name == name;
}

// The offset of the first End in an object that `fits`, or else 0.
template <typename End, typename Fits>
std::size_t offset_of(const void* object, std::size_t size, Fits fits) {
    for (std::size_t offset = alignof(End); offset + sizeof(End) <= size; offset += alignof(End)) {
        if (fits(*reinterpret_cast<const End*>(static_cast<const char*>(object) + offset))) {
            return offset;
        }
    }
    return 0;
}

template <typename End>
End* at(void* object, std::size_t offset) {
    return offset != 0 ? reinterpret_cast<End*>(static_cast<char*>(object) + offset) : nullptr;
}

template <typename End>
End* named_end_in(void* object, std::size_t size, int fortran_handle) {
    return at<End>(object, offset_of<End>(object, size, [&](const End& end) {
                       return std::memcmp(end.name, "MPI_", 4) == 0 && end.fortran_handle == fortran_handle;
                   }));
}

ReductionEnd* reduction_end_of(void* reduction, MPI_Op original) {
    return named_end_in<ReductionEnd>(reduction, reduction_size, REAL(Op_c2f)(original));
}

const DatatypeEnd* datatype_end_of(MPI_Datatype type) {
#if OMPI_MAJOR_VERSION < 6
    return named_end_in<DatatypeEnd>(type, datatype_size, REAL(Type_c2f)(type));
#else
    const auto* const end = at<DatatypeEnd>(type, known::object_header);
    return end != nullptr && end->fortran_handle == REAL(Type_c2f)(type) ? end : nullptr;
#endif
}

// The type's place in the table that leads from types to kernels.
int* table_entry_of(MPI_Datatype type) {
    const DatatypeEnd* const end = datatype_end_of(type);
    int* const table = static_cast<int*>(find_first_definition("ompi_op_ddt_map"));
    const bool found =
        table != nullptr && end != nullptr && end->identifier > 0 && end->identifier < most_types;
    return found ? table + end->identifier : nullptr;
}

bool is_code(Kernel* address) { return is_in_a_library(reinterpret_cast<void*>(address)); }

template <typename Value>
Value* variable(const char* symbol) {
    return static_cast<Value*>(find_first_definition(symbol));
}

Next<int(const void*, Count, MPI_Datatype, void*, Count, MPI_Datatype)> library_copy("ompi_datatype_sndrcv");
Next<int(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Op)> library_reduce(
    "ompi_osc_base_sndrcv_op");
Next<MPI_Datatype(MPI_Datatype)> find_element("ompi_datatype_get_single_predefined_type_from_args");
Next<int()> progress("opal_progress");
Next<bool(bool)> set_yielding("opal_progress_set_yield_when_idle");
Next<bool(MPI_Group)> has_remote_peers("ompi_group_have_remote_peers");

}  // namespace

void learn_the_insides() {
    if (!knows_the_insides) {
        return;
    }
    known::sum = MPI_SUM, known::max = MPI_MAX, known::min = MPI_MIN;
    known::land = MPI_LAND, known::lor = MPI_LOR, known::lxor = MPI_LXOR;
    known::band = MPI_BAND, known::bor = MPI_BOR, known::bxor = MPI_BXOR;
    known::maxloc = MPI_MAXLOC, known::minloc = MPI_MINLOC;
    known::replace = MPI_REPLACE, known::no_op = MPI_NO_OP;
    known::offset = MPI_OFFSET;
    if (const int* const connections = variable<int>("ompi_comm_num_dyncomm")) {
        known::connections = connections;
    }
    known::complete_request = variable<ompi_request_t>("ompi_request_empty");
    const bool* const threads = variable<bool>("ompi_mpi_thread_multiple");
    known::has_threads = threads == nullptr || *threads || !has_world();
    if (known::complete_request != nullptr && library_copy.get() != nullptr &&
        library_reduce.get() != nullptr && find_element.get() != nullptr && progress.get() != nullptr &&
        set_yielding.get() != nullptr && has_remote_peers.get() != nullptr &&
        reduction_end_of(MPI_MAXLOC, MPI_MAXLOC) != nullptr) {
        known::object_header = offset_of<TypeFacts>(MPI_INT, datatype_size, [](const TypeFacts& facts) {
            return facts.size == sizeof(int) && facts.true_upper_bound == sizeof(int) &&
                   facts.extent() == sizeof(int) && facts.is_predefined() && facts.is_integer();
        });
    }
}

bool is_in_a_library(const void* address) {
    Dl_info library{};
    return dladdr(address, &library) != 0;
}

bool has_learnt_the_insides() { return known::object_header != 0; }

WindowEnd* end_of(MPI_Win window) {
    static std::atomic<std::size_t> offset{0};
    MPI_Group group = nullptr;
    if (offset == 0 && has_learnt_the_insides() && REAL(Win_get_group)(window, &group) == MPI_SUCCESS) {
        offset = offset_of<WindowEnd>(window, window_size, [&](const WindowEnd& end) {
            return end.group == group && end.fortran_handle == REAL(Win_c2f)(window) && end.module != nullptr;
        });
        REAL(Group_free)(&group);
    }
    return at<WindowEnd>(window, offset);
}

// Every component but sm names a new window "COMPONENT window CID". sm leaves the name empty, or null.
std::string_view component_of(const WindowEnd& window) {
    const char* const name = window.name;
    return name == nullptr || name[0] == '\0' ? "sm" : std::string_view(name, std::strcspn(name, " "));
}

bool is_known_component(std::string_view name, const Module& module) {
    Text symbol;
    symbol << "mca_osc_" << name << "_component";
    const auto* const slots = reinterpret_cast<void* const*>(&module);
    return is_named(variable<Component>(symbol.c_str()), name) &&
           std::all_of(slots, slots + sizeof module / sizeof *slots,
                       [](void* slot) { return slot == nullptr || is_in_a_library(slot); });
}

Selection* selection_of_osc_sm() {
    auto* const component = variable<Component>("mca_osc_sm_component");
    return is_named(component, "sm") ? &component->selection : nullptr;
}

// Its file lies beside osc/sm's.
const Selection* start_osc_pt2pt() {
    Dl_info sm{};
    if (dladdr(selection_of_osc_sm(), &sm) == 0) {
        return nullptr;
    }
    Text path;
    path << std::string_view(sm.dli_fname, name_in(sm.dli_fname).data() - sm.dli_fname) << "mca_osc_pt2pt.so";
    void* const file = dlopen(path.c_str(), RTLD_LAZY);
    const auto* const found =
        static_cast<Component*>(file != nullptr ? dlsym(file, "mca_osc_pt2pt_component") : nullptr);
    const bool has_started = is_named(found, "pt2pt") && found->register_parameters() == 0 &&
                             (found->open == nullptr || found->open() == 0) &&
                             found->init(false, known::has_threads) == 0;
    return has_started ? &found->selection : nullptr;
}

MPI_Datatype element_of(MPI_Datatype type) {
    return facts_of(type).is_predefined() ? type : find_element.get()(type);
}

bool is_long_for_pt2pt(const Side& target, std::size_t headers) {
    static Next<std::size_t(MPI_Datatype)> size_of_description("ompi_datatype_pack_description_length");
    static std::size_t buffer = 0;
    buffer = buffer != 0 ? buffer : parameter("osc_pt2pt_buffer_size", 8192);
    return size_of_description.get() == nullptr ||
           headers + size_of_description.get()(target.type) + target.bytes() > buffer;
}

int copy(const Side& source, const Side& target) {
    return library_copy.get()(source.buffer, source.count, source.type, target.buffer, target.count,
                              target.type);
}

int reduce(const Side& source, const Side& target, MPI_Op op) {
    return library_reduce.get()(source.buffer, static_cast<int>(source.count), source.type, target.buffer,
                                static_cast<int>(target.count), target.type, op);
}

Kernels kernels_of(MPI_Op op, MPI_Datatype type) {
    ReductionEnd* const end = reduction_end_of(op, op);
    const int* const entry = table_entry_of(type);
    if (end == nullptr || entry == nullptr || *entry < 0) {
        return {};
    }
    // How many types there are varies. The first module is the first address that is no code.
    const auto types = std::find_if(end->kernels, end->kernels + most_types,
                                    [](Kernel* kernel) { return kernel != nullptr && !is_code(kernel); }) -
                       end->kernels;
    Kernel** const in_place = &end->kernels[*entry];
    if (types == most_types || *entry >= types || !is_code(*in_place) || !is_code(in_place[2 * types])) {
        return {};
    }
    return {in_place, reinterpret_cast<ThreeBufferKernel**>(in_place + 2 * types)};
}

bool reduce_like(MPI_Datatype type, MPI_Datatype model) {
    int* const entry = table_entry_of(type);
    const int* const wanted = table_entry_of(model);
    if (entry == nullptr || wanted == nullptr || *wanted < 0 || *entry == *wanted) {
        return false;
    }
    *entry = *wanted;
    return true;
}

MPI_Op copy_of(MPI_Op op) {
    void* const copy = std::malloc(reduction_size);
    return static_cast<MPI_Op>(copy != nullptr ? std::memcpy(copy, op, reduction_size) : nullptr);
}

// A copy of MPI_MAXLOC. A type that no reduction is defined on has the place -1 among the kernels.
MPI_Op OwnReduction::handle() {
    if (void* made = object_.load(std::memory_order_acquire)) {
        return static_cast<MPI_Op>(made);
    }
    void* const copy = copy_of(MPI_MAXLOC);
    if (copy != nullptr) {
        ReductionEnd* const end = reduction_end_of(copy, MPI_MAXLOC);
        std::fill_n(end->kernels, most_types, kernel_);
        std::memcpy(reinterpret_cast<char*>(end) + offsetof(ReductionEnd, fortran_handle), &kernel_,
                    sizeof kernel_);
    }
    if (void* none = nullptr; !object_.compare_exchange_strong(none, copy)) {
        std::free(copy);
    }
    return static_cast<MPI_Op>(object_.load());
}

int make_progress() {
    static std::atomic<bool> is_running{false};
    if (is_running.exchange(true)) {
        return 0;
    }
    const bool did_yield = set_yielding.get()(false);
    const int events = progress.get()();
    set_yielding.get()(did_yield);
    is_running = false;
    return events;
}

bool is_on_one_node(MPI_Comm communicator) {
    MPI_Group group = MPI_GROUP_NULL;
    if (REAL(Comm_group)(communicator, &group) != MPI_SUCCESS) {
        return false;
    }
    const bool spread = has_remote_peers.get()(group);
    REAL(Group_free)(&group);
    return !spread;
}

bool has_met_other_jobs() { return *known::connections != 0; }

int parameter(const char* name, int fallback) {
    static Next<int(const char*, int*)> find("mca_base_var_find_by_name");
    static Next<int(int, const void*, void*, void*)> read("mca_base_var_get_value");
    int index = 0;
    const int* value = nullptr;
    const bool found = find.get() != nullptr && read.get() != nullptr && find.get()(name, &index) == 0 &&
                       read.get()(index, &value, nullptr, nullptr) == 0 && value != nullptr;
    return found ? *value : fallback;
}

bool is_named_as_a_part_of_mpi(std::string_view file_name) {
    constexpr std::string_view starts[] = {"libopen_mpi.",   "libopen-pal", "libopen-rte",
                                           "libmca_common_", "mca_fbtl_",   "mca_io_",
                                           "mca_osc_",       "mca_pmix_",   "libpmix."};
    return std::any_of(starts, std::end(starts),
                       [&](std::string_view start) { return starts_with(file_name, start); });
}

}  // namespace shim
