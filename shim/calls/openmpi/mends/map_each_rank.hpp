// Gives osc/rdma a table with an entry for each rank of a window whose ranks lie unevenly on three nodes or
// more, where it would look some of them up on the wrong node.
//
// The library then takes each rank for a node of its own. That leads to the right place under the wrong
// formula and under the right one, so a release with a backported fix is not harmed. No transfer is hooked.
#pragma once

#include <cstring>

#include "core/telling.hpp"
#include "openmpi/abi/rank_map.hpp"
#include "openmpi/window_state.hpp"

namespace shim {

struct MapEachRank : KeepsForEachWindow<char* /* the table */> {
    static constexpr std::string_view name = "map-each-rank";
    static constexpr bool is_possible = release < version(5, 0);
    static constexpr unsigned windows = osc::rdma;
    static constexpr Reach reach = Reach::partly_collective;

    static void note(const Freed& freed) {
        if (char** const table = states.find(freed.window)) {
            std::free(*table);
            states.remove(freed.window);
        }
    }

    static void note(const Made& made) {
        constexpr int fewest_ranks = 4;
        int ranks = 0;
        REAL(Comm_size)(made.communicator, &ranks);
        if (ranks < fewest_ranks) {
            return;
        }
        RankMap* const map = rank_map_of(made.window, ranks);
        if (map == nullptr) {
            say_standing_aside(made.communicator,
                               "map-each-rank, since the layout of osc/rdma's windows is not the known one");
        } else if (ranks_in_a_part(*map, ranks) * map->nodes - ranks >= 2) {
            if (is_on<MapEachRank>() && all_are_guarded(made.communicator) &&
                replace_table(made.window, *map, ranks)) {
                count(name);
                expose_as<MapEachRank>(defect, made.window, true);
            } else {
                tell<MapEachRank>(defect, made.window, "a transfer may reach another rank than its target");
            }
        }
    }

private:
    static constexpr std::string_view defect = "rdma-uneven-nodes";
    static constexpr int most_ranks = 46'340;  // The library multiplies a rank by the number of nodes.

    static int ranks_in_a_part(const RankMap& map, int ranks) { return (ranks + map.nodes - 1) / map.nodes; }

    // The nodes' own entries follow those of the ranks, so the array must lead that much further. A rank may
    // read the array until the reduction, and again after the barrier.
    static bool replace_table(MPI_Win window, RankMap& map, int ranks) {
        const KeepErrno keep_errno;
        Array<char> table =
            ranks <= most_ranks ? array_of<char>((ranks + map.nodes) * map.entry_size) : nullptr;
        char** const kept = table ? states.add(window) : nullptr;
        int all_can = kept != nullptr ? 1 : 0;
        REAL(Allreduce)(MPI_IN_PLACE, &all_can, 1, MPI_INT, MPI_LAND, map.communicator);
        if (all_can == 0 || kept == nullptr) {
            return false;
        }
        const RankMap old = map;
        const int part = ranks_in_a_part(old, ranks);
        map.table = *kept = table.release();
        map.nodes = ranks;
        std::memcpy(&map.entry(ranks), old.table, old.nodes * old.entry_size);
        for (int rank = 0; rank < ranks; ++rank) {
            std::memcpy(&map.entry(rank), &old.entry(rank / part), old.entry_size);
            map.entry(rank).address += rank % part * sizeof(RankPlace);
        }
        int own_rank = 0;
        REAL(Comm_rank)(map.communicator, &own_rank);
        for (int place = 0; place < part && old.entry(old.own_node).first_rank == Word(own_rank); ++place) {
            map.own_part[place].node += ranks;
        }
        REAL(Barrier)(map.communicator);
        return true;
    }
};

}  // namespace shim
