// Compiles only if the layouts in shim/calls/openmpi/abi/ are those of Open MPI's internal headers.
// With OF_THE_SOURCE it also takes osc/rdma's, which are not installed.
// clang-format off
#include "ompi_config.h"
#include "ompi/datatype/ompi_datatype.h"
#include "ompi/mca/osc/osc.h"
#include "ompi/op/op.h"
#include "ompi/win/win.h"
#include "opal/mca/shmem/shmem_types.h"
#ifdef OF_THE_SOURCE
extern "C" {
#define new new_value  // It names a variable so.
extern "C" {           // The next header closes this itself.
#include "ompi/mca/common/ompio/common_ompio.h"
#include "ompi/mca/osc/rdma/osc_rdma.h"
#undef new
}
#endif
#include <pmix_common.h>

#include "base/segment.hpp"
#include "openmpi/abi/layouts.hpp"
#include "openmpi/abi/ompio.hpp"
#include "openmpi/abi/own_peer.hpp"
#include "openmpi/abi/rank_map.hpp"
// clang-format on

using namespace shim;

// Ours may be only a stretch of theirs, which then begins at their field `first`.
#define PLACE(Ours, ours, Theirs, first, theirs)                                              \
    static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) - offsetof(Theirs, first), \
                  #Ours "::" #ours)
#define SAME(Ours, ours, Theirs, first, theirs)                                               \
    PLACE(Ours, ours, Theirs, first, theirs);                                                 \
    static_assert(sizeof(std::declval<Ours>().ours) == sizeof(std::declval<Theirs>().theirs), \
                  #Ours "::" #ours)

#define SLOT(ours, theirs) SAME(Module, ours, ompi_osc_base_module_t, osc_win_shared_query, osc_##theirs)
SLOT(shared_query, win_shared_query);
SLOT(attach, win_attach);
SLOT(detach, win_detach);
SLOT(free, free);
SLOT(put, put);
SLOT(get, get);
SLOT(accumulate, accumulate);
SLOT(compare_and_swap, compare_and_swap);
SLOT(fetch_and_op, fetch_and_op);
SLOT(get_accumulate, get_accumulate);
SLOT(rput, rput);
SLOT(rget, rget);
SLOT(raccumulate, raccumulate);
SLOT(rget_accumulate, rget_accumulate);
SLOT(fence, fence);
SLOT(start, start);
SLOT(complete, complete);
SLOT(post, post);
SLOT(wait, wait);
SLOT(test, test);
SLOT(lock, lock);
SLOT(unlock, unlock);
SLOT(lock_all, lock_all);
SLOT(unlock_all, unlock_all);
SLOT(sync, sync);
SLOT(flush, flush);
SLOT(flush_all, flush_all);
SLOT(flush_local, flush_local);
SLOT(flush_local_all, flush_local_all);

#define WINDOW(ours, theirs) SAME(WindowEnd, ours, ompi_win_t, w_name, theirs)
WINDOW(name, w_name);
WINDOW(group, w_group);
WINDOW(flavor, w_flavor);
WINDOW(accumulate_ops, w_acc_ops);
WINDOW(fortran_handle, w_f_to_c_index);
WINDOW(module, w_osc_module);
static_assert(WindowEnd::any_ops > OMPI_WIN_ACCUMULATE_OPS_SAME_OP);
static_assert(window_size == sizeof(ompi_predefined_win_t));

#define COMPONENT(ours, theirs) SAME(Component, ours, ompi_osc_base_component_t, osc_version, theirs)
COMPONENT(name, osc_version.mca_component_name);
COMPONENT(open, osc_version.mca_open_component);
COMPONENT(register_parameters, osc_version.mca_register_component_params);
COMPONENT(init, osc_init);
COMPONENT(selection.query, osc_query);
COMPONENT(selection.select, osc_select);
PLACE(Component, type_version, ompi_osc_base_component_t, osc_version, osc_version.mca_type_major_version);
static_assert(Selection::not_supported == OMPI_ERR_NOT_SUPPORTED);

#define FACT(ours, theirs) SAME(TypeFacts, ours, opal_datatype_t, flags, theirs)
FACT(flags, flags);
FACT(identifier, id);
FACT(size, size);
FACT(true_lower_bound, true_lb);
FACT(true_upper_bound, true_ub);
FACT(lower_bound, lb);
FACT(upper_bound, ub);
static_assert(TypeFacts::predefined == OMPI_DATATYPE_FLAG_PREDEFINED);
static_assert(TypeFacts::integer == OMPI_DATATYPE_FLAG_DATA_INT);
static_assert(TypeFacts::complex == OMPI_DATATYPE_FLAG_DATA_COMPLEX);
static_assert(TypeFacts::committed == OPAL_DATATYPE_FLAG_COMMITTED);
static_assert(TypeFacts::one_run == OPAL_DATATYPE_FLAG_CONTIGUOUS);

#define DATATYPE(ours, theirs) SAME(DatatypeEnd, ours, ompi_datatype_t, id, theirs)
DATATYPE(identifier, id);
DATATYPE(fortran_handle, d_f_to_c_index);
DATATYPE(name, name);
static_assert(datatype_size == sizeof(ompi_predefined_datatype_t));

#define REDUCTION(ours, theirs) SAME(ReductionEnd, ours, ompi_op_t, o_name, theirs)
REDUCTION(name, o_name);
REDUCTION(fortran_handle, o_f_to_c_index);
PLACE(ReductionEnd, kernels, ompi_op_t, o_name, o_func.intrinsic.fns);
static_assert(offsetof(ompi_op_t, o_3buff_intrinsic.fns) - offsetof(ompi_op_t, o_func) ==
              2 * OMPI_OP_BASE_TYPE_MAX * sizeof(Kernel*));
static_assert(OMPI_OP_BASE_TYPE_MAX < most_types && OMPI_DATATYPE_MAX_PREDEFINED <= most_types);
static_assert(reduction_size == sizeof(ompi_predefined_op_t));

SAME(Class, name, opal_class_t, cls_name, cls_name);
SAME(Class, size, opal_class_t, cls_name, cls_sizeof);
PLACE(SegmentDescriptor, name, opal_shmem_ds_t, seg_cpid, seg_name);

SAME(PmixValue, type, pmix_value_t, type, type);
PLACE(PmixValue, data, pmix_value_t, type, data);
SAME(PmixInfo, flags, pmix_info_t, key, flags);
PLACE(PmixInfo, value, pmix_info_t, key, value);
SAME(PmixProcess, rank, pmix_proc_t, nspace, rank);
static_assert(sizeof(PmixInfo) >= sizeof(pmix_info_t));
static_assert(PmixValue::of_truth == PMIX_BOOL && PmixValue::of_64_bits == PMIX_UINT64);

#ifdef OF_THE_SOURCE
#define PARTS(ours, theirs) SAME(Parts, ours, ompi_osc_rdma_module_t, locking_mode, theirs)
PARTS(has_same_unit, same_disp_unit);
PARTS(flavor, flavor);
PARTS(size, size);
PARTS(unit, disp_unit);
PARTS(following[2], my_peer);

#define MAP(ours, theirs) SAME(RankMap, ours, ompi_osc_rdma_module_t, node_comm_info, theirs)
MAP(own_part, rank_array);
MAP(communicator, comm);
MAP(freed[1], shared_comm);
MAP(own_node, node_id);
MAP(nodes, node_count);
MAP(entry_size, region_size);
SAME(NodeEntry, first_rank, ompi_osc_rdma_region_t, base, len);
SAME(RankPlace, rank_on_node, ompi_osc_rdma_rank_data_t, node_id, rank);

#define VIEW(ours, theirs) SAME(OmpioView, ours, ompio_file_t, f_decoded_iov, theirs)
VIEW(count, f_iov_count);
VIEW(extent, f_view_extent);
VIEW(size, f_view_size);
VIEW(etype_size, f_etype_size);
static_assert(sizeof(OmpioView) ==
              offsetof(ompio_file_t, f_io_array) - offsetof(ompio_file_t, f_decoded_iov));
SAME(OmpioWork, pieces.count, ompio_file_t, f_io_array, f_num_of_io_entries);
SAME(OmpioWork, components[2], ompio_file_t, f_io_array, f_fbtl_component);
SAME(OmpioPiece, place, mca_common_ompio_io_array_t, memory_address, offset);
SAME(OmpioPiece, size, mca_common_ompio_io_array_t, memory_address, length);

#define PEER(ours, theirs) SAME(PeerEnd, ours, ompi_osc_rdma_peer_extended_t, super.base, theirs)
PEER(base, super.base);
PEER(size, size);
PEER(unit, disp_unit);
static_assert(sizeof(PeerEnd) ==
              sizeof(ompi_osc_rdma_peer_extended_t) - offsetof(ompi_osc_rdma_peer_extended_t, super.base));
#endif
