#include "model.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <stdexcept>

namespace harness::files {
namespace {

constexpr Offset largest_content = 1 << 24;
constexpr Offset farthest = Offset{1} << 40;
constexpr int most_contenders = 4;

bool are_equal(const Layout& first, const Layout& second) {
    return std::equal(first.begin(), first.end(), second.begin(), second.end(), [](auto one, auto other) {
        return one.constructor == other.constructor && one.a == other.a && one.b == other.b &&
               one.c == other.c;
    });
}

}  // namespace

Offset Model::View::etypes_before(Offset place) const {
    if (cells.places.empty() || place <= displacement) {
        return 0;
    }
    const Offset started = (place - displacement + etype - 1) / etype;
    const Offset tiles = std::max<Offset>(started - cells.places.front(), 0) / cells.extent;
    const auto rest =
        std::lower_bound(cells.places.begin(), cells.places.end(), started - tiles * cells.extent);
    return tiles * cells.size() + (rest - cells.places.begin());
}

Model::Model(const Program& program)
    : element_(program.element), lead_(program.lead), has_threads_(program.has_threads) {
    demand(program.ranks >= 1 && program.ranks <= 16, "it needs 1 to 16 ranks");
    demand(lead_ >= 0 && lead_ <= farthest && program.size >= 0 && program.size <= largest_content,
           "the file's lead or size is out of range");
    Bytes& content = contents_.emplace_back(program.size);
    for (Offset place = 0; place < program.size; ++place) {
        content[place] = filling(0, place, element_);
    }
    views_.resize(program.ranks);
    shared_position_ = program.appends ? size() : 0;
    positions_.assign(program.ranks, shared_position_);

    describe("element", name_in(element_names, element_));
    describe("group", name_in(ranks_names, program.group));
    for (const Hint hint : program.hints) {
        describe("hint", name_in(hint_names, hint));
    }
    for (const auto& [key, value] : program.other_hints) {
        describe("hint", key);
    }
    for (const auto& [holds, word] : {std::pair{program.appends, "appended"},
                                      {program.is_slow, "slow_storage"},
                                      {lead_ > 0, "far"},
                                      {program.ranks > 2, "over_two_ranks"}}) {
        if (holds) {
            describe("shape", word);
        }
    }
    lasting_facts_ = facts_;
}

void Model::describe(const char* key, const std::string& word) {
    if (std::none_of(facts_.begin(), facts_.end(), [&](const Fact& fact) {
            return fact.value == word && std::strcmp(fact.key, key) == 0;
        })) {
        facts_.push_back({key, word});
    }
}

void Model::describe(const Layout& layout) {
    for (const Wrapping& wrapping : layout) {
        describe("constructor", name_in(combiner_names, wrapping.constructor));
    }
    if (layout.size() > 1) {
        describe("shape", "nested");
    }
    for (const TypeMap& level : levels_of(layout)) {
        if (level.lower != 0) {
            describe("shape", "lower_bound");
        }
        if (level.places.empty()) {
            describe("shape", "empty_type");
        }
    }
    for (const auto& [constructor, a, b, c] : layout) {
        if ((constructor == Combiner::indexed || constructor == Combiner::hindexed) && a > 2 && b == 0) {
            describe("shape", "empty_block");
        }
    }
}

bool Model::has_one_view() const {
    return std::all_of(views_.begin(), views_.end(), [&](const View& view) {
        return view.displacement == views_[0].displacement && are_equal(view.layout, views_[0].layout);
    });
}

// What depends on the order of the last writes is unknown from here on.
void Model::meet() {
    for (; contents_.size() > 1; contents_.pop_back()) {
        std::transform(contents_[0].begin(), contents_[0].end(), contents_.back().begin(),
                       contents_[0].begin(),
                       [](short one, short other) { return one == other ? one : short{unknown}; });
    }
    uses_.clear();
    size_at_meeting_ = size();
    has_written_ = false;
    facts_ = lasting_facts_;
}

Prediction Model::take(const Step& step) {
    demand(step.parts.size() == views_.size(), "a step lacks the part of some rank");
    demand(!step.is_joined || (may_join_ && step.transfers()), "this step cannot be joined to the last");
    demand(step.thread == Thread::first || (has_threads_ && step.transfers()),
           "a second thread needs a program with threads, and a read or write");
    if (step.is_joined) {
        describe("shape", "joined");
    } else {
        meet();
    }
    for (const Part& part : step.parts) {
        demand(std::abs(part.offset) <= farthest && part.count >= 0, "an offset or a count is out of range");
    }
    Prediction prediction{std::vector<Expected>(views_.size()), unknown, {}};
    describe("call", name_in(act_names, step.act));
    // Another rank may look at the shared pointer until the ranks meet.
    may_join_ = step.transfers() && step.pointer != Pointer::shared;
    if (step.transfers()) {
        transfer(step, prediction);
    } else if (step.act == Act::set_view) {
        set_views(step);
    } else if (step.act == Act::seek) {
        seek(step);
    } else if (step.act == Act::set_atomicity) {
        is_atomic_ = step.amount != 0;
    } else {
        resize(step);
    }
    ++steps_taken_;

    describe("representation", name_in(representation_names, representation_));
    if (is_atomic_) {
        describe("shape", "atomic");
    }
    for (std::size_t rank = 0; rank < views_.size(); ++rank) {
        const View& view = views_[rank];
        describe(view.layout);
        describe("view", view.cells.places.empty() ? "empty_view"
                         : view.layout.empty()     ? "plain_view"
                         : view.cells.is_dense()   ? "dense_view"
                                                   : "strided_view");
        if (view.displacement != 0) {
            describe("shape", "displaced");
        }
        if (!view.cells.places.empty() && positions_[rank] != unknown) {
            prediction.ranks[rank].position = positions_[rank];
            prediction.ranks[rank].byte_offset = view.place_of(positions_[rank] * view.etype);
        }
    }
    const bool moves_shared = step.pointer == Pointer::shared && (step.transfers() || step.act == Act::seek);
    prediction.shared_position = moves_shared ? shared_position_ : unknown;
    prediction.facts = facts_;
    return prediction;
}

void Model::set_views(const Step& step) {
    representation_ = step.representation;
    const int width = width_of(element_, representation_);
    for (std::size_t rank = 0; rank < views_.size(); ++rank) {
        const Part& part = step.parts[rank];
        demand(part.offset >= 0, "a view has a negative displacement");
        demand(width == width_of(element_) || is_portable(part.layout),
               "a view does not scale to external32");
        for (const TypeMap& level : levels_of(part.layout)) {
            demand(level.lower >= 0, "a view has a negative lower bound");
        }
        views_[rank] = {part.offset, width, part.layout, map_of(part.layout)};
        positions_[rank] = 0;
    }
    shared_position_ = 0;
}

void Model::seek(const Step& step) {
    demand(step.pointer != Pointer::explicit_offset, "a seek needs a pointer");
    describe("pointer", name_in(pointer_names, step.pointer));
    describe("whence", name_in(whence_names, step.whence));
    const bool is_shared = step.pointer == Pointer::shared;
    demand(!is_shared || has_one_view(), "the shared pointer needs the same view on every rank");
    for (int rank = 0; rank < static_cast<int>(views_.size()); ++rank) {
        demand(!views_[rank].cells.places.empty(), "an empty view has no positions");
        demand(!is_shared || step.parts[rank].offset == step.parts[0].offset,
               "the ranks seek to different places");
        if (step.whence == Whence::from_end && size() <= views_[rank].place_of(0)) {
            describe("shape", "past_end");
        }
        if (rank == 0 || !is_shared) {
            Offset& position = is_shared ? shared_position_ : positions_[rank];
            const Offset from[] = {0, position, end_for(rank)};
            demand(from[static_cast<int>(step.whence)] != unknown, "a short read has left the pointer open");
            position = from[static_cast<int>(step.whence)] + step.parts[rank].offset;
            demand(position >= 0, "a seek goes before the view");
        }
    }
}

void Model::resize(const Step& step) {
    demand(step.amount >= lead_ && step.amount - lead_ <= largest_content, "a size is out of range");
    demand(step.act == Act::set_size || lead_ == 0, "the lead would be allocated");
    const Offset size_after = step.act == Act::set_size ? step.amount : std::max(step.amount, size());
    contents_[0].resize(size_after - lead_, unknown);
}

// Gives the places in the file of the bytes of so many elements, and moves the pointer past them.
std::vector<Offset> Model::advance(const Step& step, int rank, Offset elements) {
    const View& view = views_[rank];
    Offset given = step.parts[rank].offset;
    Offset& position = step.pointer == Pointer::individual ? positions_[rank]
                       : step.pointer == Pointer::shared   ? shared_position_
                                                           : given;
    demand(position >= 0, "an offset is negative, or a short read has left the pointer open");
    demand(!view.cells.places.empty() || (elements == 0 && position == 0), "an empty view is accessed");
    std::vector<Offset> places(elements * width_of(element_, representation_));
    for (std::size_t byte = 0; byte < places.size(); ++byte) {
        places[byte] = view.place_of(position * view.etype + static_cast<Offset>(byte));
    }
    demand(places.empty() || (places.front() >= lead_ && places.back() - lead_ < largest_content),
           "an access is out of the model's range");
    position += static_cast<Offset>(places.size()) / view.etype;
    return places;
}

Model::Use& Model::use_of(Offset place) {
    uses_.resize(std::max<std::size_t>(uses_.size(), place - lead_ + 1));
    return uses_[place - lead_];
}

void Model::transfer(const Step& step, Prediction& prediction) {
    describe("pointer", name_in(pointer_names, step.pointer));
    describe("manner", name_in(manner_names, step.manner));
    if (step.pointer == Pointer::shared) {
        demand(has_one_view(), "the shared pointer needs the same view on every rank");
        demand(step.manner != Manner::nonblocking_collective, "there is no nonblocking ordered call");
    }
    const bool is_halved = step.thread == Thread::both;
    demand(!is_halved || (step.pointer == Pointer::explicit_offset && !step.is_collective()),
           "two threads at once need independent calls with explicit offsets");
    if (step.thread != Thread::first) {
        describe("shape", "second_thread");
    }
    const int width = width_of(element_);
    const int stored = width_of(element_, representation_);
    const bool swaps =
        representation_ == Representation::external32 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    std::vector<std::vector<Change>> changes(views_.size());
    for (int rank = 0; rank < static_cast<int>(views_.size()); ++rank) {
        const Part& part = step.parts[rank];
        const TypeMap cells = map_of(part.layout);
        const Offset elements = cells.size() * part.count;
        demand(cells.extent * part.count * width <= largest_content, "a buffer is too large");
        describe(part.layout);
        if (elements == 0 || !part.layout.empty()) {
            describe("shape", elements == 0 ? "no_data" : "derived_buffer");
        }
        if (is_halved && part.count == 1) {
            describe("shape", "no_data");
        }

        Expected& expected = prediction.ranks[rank];
        expected.etypes_of_an_item = cells.size() * stored / views_[rank].etype;
        expected.elements = elements;
        expected.buffer.resize((elements == 0 ? 0 : cells.place_of(elements - 1) + 1) * width + margin +
                               margin);
        for (std::size_t byte = 0; byte < expected.buffer.size(); ++byte) {
            expected.buffer[byte] = filling(seed_of(steps_taken_, rank), static_cast<Offset>(byte), element_);
        }
        const std::vector<Offset> places = advance(step, rank, elements);
        std::vector<Offset> in_buffer(places.size());
        for (Offset byte = 0; byte < elements * stored; ++byte) {
            in_buffer[byte] = margin + cells.place_of(byte / stored) * width +
                              (swaps ? stored - 1 - byte % stored : byte % stored);
        }
        if (step.act == Act::read) {
            read(step, rank, places, in_buffer, expected);
            continue;
        }
        for (std::size_t byte = 0; byte < places.size(); ++byte) {
            changes[rank].push_back({places[byte], expected.buffer[in_buffer[byte]]});
        }
    }
    if (step.act == Act::write) {
        write(changes, step.is_joined || step.pointer == Pointer::shared || is_halved);
    }
}

void Model::read(const Step& step, int rank, const std::vector<Offset>& places,
                 const std::vector<Offset>& in_buffer, Expected& expected) {
    const int stored = width_of(element_, representation_);
    const auto there = std::lower_bound(places.begin(), places.end(), size()) - places.begin();
    for (Offset byte = 0; byte < static_cast<Offset>(places.size()); ++byte) {
        Use& use = use_of(places[byte]);
        demand((use.writers & ~(1U << rank)) == 0, "a rank reads what another writes");
        demand(!has_written_ || places[byte] < size_at_meeting_ || use.writers != 0,
               "a read races with the size");
        if (use.writers != 0) {
            describe("shape", "own_write");
        }
        if (use.readers != 0) {
            describe("shape", "overlapping");
        }
        use.readers |= 1U << rank;
        const bool is_there = byte < there / stored * stored;
        const short value = is_there ? contents_[0][places[byte] - lead_] : short{unknown};
        expected.buffer[in_buffer[byte]] = value;
        // A long that was stored short is extended with its sign.
        if (value == unknown && stored < width_of(element_)) {
            std::fill_n(expected.buffer.begin() + in_buffer[byte] / 8 * 8 + stored, stored, unknown);
        }
    }
    if (there < static_cast<Offset>(places.size())) {
        describe("shape", "past_end");
        may_join_ = false;
        expected.elements = there % stored == 0 ? there / stored : unknown;
        if (step.pointer == Pointer::individual) {
            positions_[rank] = unknown;
        }
        const bool is_last = rank + 1 == static_cast<int>(views_.size());
        demand(step.pointer != Pointer::shared || is_last, "a short read leaves the next rank's place open");
        shared_position_ = step.pointer == Pointer::shared ? unknown : shared_position_;
    }
}

void Model::write(const std::vector<std::vector<Change>>& changes, bool is_joined) {
    has_written_ = true;
    bool overlap = false;
    Bytes before = contents_[0];
    for (std::size_t rank = 0; rank < changes.size(); ++rank) {
        for (const Change& change : changes[rank]) {
            Use& use = use_of(change.place);
            overlap = overlap || ((use.writers | use.readers) & ~(1U << rank)) != 0;
            if (((use.writers | use.readers) & 1U << rank) != 0) {
                describe("shape", "own_write");
            }
            use.writers |= 1U << rank;
            before.resize(std::max<std::size_t>(before.size(), change.place - lead_ + 1), unknown);
        }
    }
    if (overlap) {
        demand(is_atomic_ && !is_joined && changes.size() <= most_contenders, "writes of two ranks overlap");
        describe("shape", "overlapping");
        may_join_ = false;
    }
    std::vector<std::size_t> order(changes.size());
    std::iota(order.begin(), order.end(), 0);
    contents_.clear();
    do {
        Bytes after = before;
        for (const std::size_t rank : order) {
            for (const Change& change : changes[rank]) {
                after[change.place - lead_] = change.value;
            }
        }
        if (std::find(contents_.begin(), contents_.end(), after) == contents_.end()) {
            contents_.push_back(std::move(after));
        }
    } while (overlap && std::next_permutation(order.begin(), order.end()));
}

std::string violation_in(const Program& program) {
    std::size_t taken = 0;
    try {
        Model model(program);
        for (; taken < program.steps.size(); ++taken) {
            model.take(program.steps[taken]);
        }
    } catch (const std::invalid_argument& violation) {
        return "step " + std::to_string(taken + 1) + ": " + violation.what();
    }
    return "";
}

}  // namespace harness::files
