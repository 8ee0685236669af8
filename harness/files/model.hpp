// What the standard says of a file: each rank has a view and a pointer, and the file is an array of bytes.
#pragma once

#include "../facts.hpp"
#include "program.hpp"

namespace harness::files {

// The standard leaves it open: a hole in the file, the part of a buffer that a short read did not fill, or
// the pointer after such a read.
inline constexpr int unknown = -1;

using Bytes = std::vector<short>;

// After a step, on one rank.
struct Expected {
    Bytes buffer;  // with its margins
    Offset elements = unknown;
    Offset position = unknown;
    Offset byte_offset = unknown;  // of that position
    Offset etypes_of_an_item = 0;
};

struct Prediction {
    std::vector<Expected> ranks;
    Offset shared_position = unknown;
    Facts facts;  // of this step and those that it is joined to
};

class Model {
public:
    // Both throw invalid_argument for a program that the standard does not allow, or whose result it leaves
    // open. The model is of no use after that.
    explicit Model(const Program& program);
    Prediction take(const Step& step);

    // What the file may hold after its lead. Overlapping writes in atomic mode give one for each order.
    const std::vector<Bytes>& contents() const { return contents_; }
    Offset size() const { return lead_ + static_cast<Offset>(contents_.front().size()); }

    // In etypes.
    Offset end_for(int rank) const { return views_[rank].etypes_before(size()); }
    Offset start_for(int rank) const { return views_[rank].etypes_before(lead_); }
    Offset shared_position() const { return shared_position_; }

private:
    struct View {
        Offset displacement = 0;
        int etype = 1;  // its bytes in the file
        Layout layout;
        TypeMap cells;

        Offset place_of(Offset byte) const {
            return displacement + cells.place_of(byte / etype) * etype + byte % etype;
        }
        Offset etypes_before(Offset place) const;
    };

    struct Change {
        Offset place;
        short value;
    };

    // Who has used a byte since the ranks last met, as one bit for each rank.
    struct Use {
        unsigned writers = 0;
        unsigned readers = 0;
    };

    void meet();
    void set_views(const Step& step);
    void seek(const Step& step);
    void resize(const Step& step);
    void transfer(const Step& step, Prediction& prediction);
    std::vector<Offset> advance(const Step& step, int rank, Offset elements);
    void read(const Step& step, int rank, const std::vector<Offset>& places,
              const std::vector<Offset>& in_buffer, Expected& expected);
    void write(const std::vector<std::vector<Change>>& changes, bool is_joined);
    Use& use_of(Offset place);
    bool has_one_view() const;

    void describe(const char* key, const std::string& word);
    void describe(const Layout& layout);

    Element element_;
    Offset lead_;
    bool has_threads_;
    Facts lasting_facts_;
    Facts facts_;
    std::size_t steps_taken_ = 0;
    std::vector<Bytes> contents_;
    std::vector<View> views_;
    Representation representation_ = Representation::native;
    std::vector<Offset> positions_;
    Offset shared_position_ = 0;
    bool is_atomic_ = false;

    // Since the ranks last met.
    std::vector<Use> uses_;
    Offset size_at_meeting_ = 0;
    bool has_written_ = false;
    bool may_join_ = false;
};

// Why the program is not valid, or nothing.
std::string violation_in(const Program& program);

}  // namespace harness::files
