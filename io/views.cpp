// A view or a buffer may have any datatype, and each rank its own.
#include <malloc.h>

#include "steps.hpp"

namespace harness::files {
namespace {

// Each constructor, around the element or around another type.
std::vector<Shape> constructors_around(const std::vector<Shape>& inner_shapes) {
    std::vector<Shape> shapes;
    for (const Shape& inner : inner_shapes) {
        for (std::size_t constructor = 0; constructor < combiner_names.size(); ++constructor) {
            Shape& shape =
                shapes.emplace_back(Shape{combiner_names[constructor] + "_of_" + inner.name, inner.layout});
            shape.layout.push_back({static_cast<Combiner>(constructor), 3, 1, 0});
            // Where there can be a gap before the first block, the type then has a lower bound.
            shape.layout.back().c = shape.layout.back().constructor == Combiner::resized ? 0 : 1;
        }
    }
    return shapes;
}

const Shape part_of_a_plane{"subarray", {{Combiner::subarray, 2, 2, 2}}};

const std::vector<Shape> odd_shapes{
    {"resized_above_its_start", {{Combiner::hindexed, 2, 1, 3}, {Combiner::resized, 1, 2}}},
    {"indexed_with_an_empty_block", {{Combiner::indexed, 4, 0, 1}}},
    {"vectors_with_an_empty_block", {{Combiner::vector, 2, 1, 1}, {Combiner::hindexed, 4, 0, 1}}},
    {"one_block_after_a_gap", {{Combiner::indexed_block, 1, 4, 2}}}};

// Each rank has a stretch of the file. The transfers begin inside a tile and pass into the next.
void expect_as_view(const Shape& shape) {
    const TypeMap cells = map_of(shape.layout);
    const Offset stretch = 4 * (cells.lower + 3 * cells.extent);
    const Parts parts = all({1, static_cast<int>(cells.size()) + 2});
    const Way in_turn = way(Pointer::individual, Manner::independent);
    expect_to_follow_the_model(
        on_file_of(stretch * world_size() + 80, {view(each([&](int rank) {
                                                     return Part{stretch * rank, 0, shape.layout};
                                                 })),
                                                 writes(together, parts), reads(in_turn, parts),
                                                 writes(in_turn, all({0, 2})), reads(together, parts)}));
}

void expect_as_buffer(const Shape& shape) {
    const Parts parts = all({0, 2, shape.layout});
    expect_to_follow_the_model(on_file_of(32 * map_of(shape.layout).size() * world_size(),
                                          {interleaved_view(3), reads(alone, parts), writes(together, parts),
                                           reads(together, parts), writes(alone, parts)}));
}

std::vector<Shape> usual_shapes() {
    std::vector<Shape> shapes = constructors_around({{"int", {}}, part_of_a_plane});
    shapes.insert(shapes.end(), odd_shapes.begin(), odd_shapes.end());
    return shapes;
}

TOPIC(FileTypes, usual_shapes());

CASE_P(FileTypes, ServeAsViews, on_files().taints()) { expect_as_view(parameter()); }
CASE_P(FileTypes, ServeAsBuffers, on_files().sampled_by("indexed").taints()) {
    expect_as_buffer(parameter());
}

std::vector<Shape> every_pair_of_constructors() {
    std::vector<Shape> shapes = constructors_around(constructors_around({{"int", {}}}));
    const auto is_invalid = [](const Shape& shape) {
        return !violation_in({1, {{Act::set_view, {{0, 0, shape.layout}}}}}).empty();
    };
    shapes.erase(std::remove_if(shapes.begin(), shapes.end(), is_invalid), shapes.end());
    return shapes;
}

TOPIC(NestedFileTypes, every_pair_of_constructors());

CASE_P(NestedFileTypes, ServeAsViewsAndBuffers, on_files().taints().full()) {
    expect_as_view(parameter());
    expect_as_buffer(parameter());
}

// Blocks of several copies of a type with gaps, and distributed arrays whose last block is short.
std::vector<Shape> shapes_with_long_blocks() {
    std::vector<Shape> shapes = constructors_around({{"vector", {{Combiner::vector, 2, 1, 1}}}});
    for (Shape& shape : shapes) {
        shape.layout.back().b = 3;
    }
    for (const int part : {0, 3, 4, 5, 7}) {
        shapes.push_back({text("darray_part_", part), {{Combiner::darray, 3, 2, part}}});
    }
    return shapes;
}

TOPIC(LongBlocks, shapes_with_long_blocks());

CASE_P(LongBlocks, ServeAsViewsAndBuffers, Needs().ranks(4).across("io").taints().full()) {
    expect_as_view(parameter());
    expect_as_buffer(parameter());
}

// A library that counts more pieces than it lists would often find zeros behind them by chance.
CASE(StructWithoutGaps, ServesInsideAVector, Needs().ranks(4).fully_across("io").taints()) {
    const Shape shape{
        "",
        {{Combiner::indexed_block, 1, 1, 1}, {Combiner::structure, 2, 1, 0}, {Combiner::vector, 30, 1, 1}}};
    mallopt(M_PERTURB, 1);
    expect_as_buffer(shape);
    expect_as_view(shape);
    mallopt(M_PERTURB, 0);
}

CASE(FileViews, MayDifferOnEachRankAndBeEmpty, on_files()) {
    const Layout layouts[] = {{{Combiner::contiguous, 0}}, {}, strided.layout, part_of_a_plane.layout};
    const Parts parts = each([](int rank) { return Part{0, rank == 0 ? 0 : 9}; });
    expect_to_follow_the_model(on_file_of(1000, {view(each([&](int rank) {
                                                     return Part{Offset{201} * rank, 0, layouts[rank]};
                                                 })),
                                                 writes(together, parts), reads(together, parts)}));
}

}  // namespace
}  // namespace harness::files
