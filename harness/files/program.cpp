#include "program.hpp"

namespace harness::files {

Hints info_of(const Program& program) {
    Hints info;
    for (const Hint hint : program.hints) {
        const Hints entries[] = {
            {{"cb_nodes", std::to_string(program.ranks)}, {"cb_config_list", "*:*"}},
            {{"cb_buffer_size", "256"}, {"ind_wr_buffer_size", "96"}, {"ind_rd_buffer_size", "96"}},
            {{"romio_ds_write", "disable"}, {"romio_ds_read", "disable"}},
            {{"romio_cb_write", "enable"}, {"romio_cb_read", "enable"}},
            {{"romio_cb_write", "disable"}, {"romio_cb_read", "disable"}, {"collective_buffering", "false"}}};
        const auto& chosen = entries[static_cast<int>(hint)];
        info.insert(info.end(), chosen.begin(), chosen.end());
    }
    info.insert(info.end(), program.other_hints.begin(), program.other_hints.end());
    return info;
}

}  // namespace harness::files
